// Files as editors, version control and other systems leave them.
#ifndef ASSAY_CASES_USER_FILES_H_
#define ASSAY_CASES_USER_FILES_H_

#include <initializer_list>
#include <string>
#include <string_view>

#include "assay/base/error.h"

namespace assay {

// Returns what `work` returns. An Error from it gets the context, such as a path, at its start.
template <typename Work>
auto InContext(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.In(context);
  }
}

// Changes ASCII letters only.
std::string Lowercase(std::string_view text);

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words);
// Whether one of the name's runs of letters is among the words, which are in lower case.
bool HasAWordOf(std::string_view name, std::initializer_list<std::string_view> words);

// Drops white space, quotes, colons and the zero bytes of UTF-16, so that keys are easy to find.
std::string WithoutQuotesAndSpace(std::string_view text);

bool IsLfsPointer(std::string_view bytes);
void RefuseLfsPointer(std::string_view bytes);

// Drops a byte order mark, and turns "\r\n" into "\n". Throws for UTF-16 and for an LFS pointer.
std::string AsText(std::string_view bytes);
// Each error names the file.
std::string ReadTextFile(const std::string& path);

// Returns up to `size` bytes, and none if the file cannot be read.
std::string StartOfFile(const std::string& path, size_t size);

// Shows a file's bytes, and reads only those that are looked at.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace assay

#endif  // ASSAY_CASES_USER_FILES_H_
