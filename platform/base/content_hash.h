// This hash tells whether the contents of a file have changed. It is not secure against forgery.
// Results store digests that are made from it, so its values must never change.
#ifndef ASSAY_BASE_CONTENT_HASH_H_
#define ASSAY_BASE_CONTENT_HASH_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

uint64_t ContentHash(std::string_view bytes);

inline constexpr size_t kPieceOverlap = 16;

// Equals ContentHash() of the file's bytes. Returns nothing unless it is a regular file that can be
// read. `look` sees the file in pieces, which overlap by kPieceOverlap bytes.
std::optional<uint64_t> ContentHashOfFile(
    const std::string& path, const std::function<void(std::string_view)>& look = nullptr);

}  // namespace assay

#endif  // ASSAY_BASE_CONTENT_HASH_H_
