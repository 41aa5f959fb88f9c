// Files as editors, version control and other systems leave them.
#ifndef ASSAY_MATRIX_USER_FILES_H_
#define ASSAY_MATRIX_USER_FILES_H_

#include <string>
#include <string_view>

namespace assay {

// Of ASCII letters only.
std::string Lowercase(std::string_view text);

// Throws if the bytes are Git LFS's stand-in for a file.
void RefuseLfsPointer(std::string_view bytes);

// Without a byte order mark, and with "\n" for "\r\n". Throws for UTF-16 and for an LFS pointer.
std::string AsText(std::string_view bytes);
// Each error names the file.
std::string ReadTextFile(const std::string& path);

}  // namespace assay

#endif  // ASSAY_MATRIX_USER_FILES_H_
