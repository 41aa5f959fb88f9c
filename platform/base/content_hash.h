// Hashes that tell whether the contents of a file have changed. They are not secure against
// forgery.
#ifndef ASSAY_BASE_CONTENT_HASH_H_
#define ASSAY_BASE_CONTENT_HASH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

uint64_t ContentHash(std::string_view bytes);

// Equals ContentHash() of the file's bytes. Returns nothing unless it is a regular file that can be
// read.
std::optional<uint64_t> ContentHashOfFile(const std::string& path);

}  // namespace assay

#endif  // ASSAY_BASE_CONTENT_HASH_H_
