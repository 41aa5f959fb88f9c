// Identifies a file by its contents.
#ifndef ASSAY_ENGINE_CODE_FILE_DIGEST_H_
#define ASSAY_ENGINE_CODE_FILE_DIGEST_H_

#include <cstdint>
#include <string>

namespace assay {

// Returns 0 if the path is not a readable file. A compiler's libraries can take longer to read than
// a small run takes, so the digest of a large file stays in the user's cache until the file
// changes.
uint64_t DigestOfFile(const std::string& path);

// Returns text that changes whenever the file is written or replaced, or "" if it does not exist.
std::string StampOfFile(const std::string& path);

}  // namespace assay

#endif  // ASSAY_ENGINE_CODE_FILE_DIGEST_H_
