#include "assay/device/guarded_copy.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::internal {
namespace {

// No processor that Linux runs on has larger pages by default.
constexpr size_t kPageBytes = size_t{64} << 10;

size_t WholePages(size_t size) { return (size + kPageBytes - 1) / kPageBytes * kPageBytes; }

}  // namespace

GuardedCopy::GuardedCopy(size_t size, size_t guard_size, std::byte fill)
    : size_(size), guard_size_(WholePages(guard_size)), filled_chunk_(kChunkBytes, fill) {
  const size_t fence = 4 * guard_size_;
  const size_t usable = size + 2 * guard_size_;
  const size_t total = WholePages(usable) + 2 * fence;
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start != MAP_FAILED) mapping_.reset(start, [total](void* mapped) { munmap(mapped, total); });
  if (!mapping_ ||
      mprotect(static_cast<std::byte*>(start) + fence, usable, PROT_READ | PROT_WRITE) != 0)
    throw Unavailable("no memory for a guarded copy of ", size, " bytes");
  data_ = static_cast<std::byte*>(start) + fence + guard_size_;
  std::memset(data_ - guard_size_, std::to_integer<int>(fill), usable);
}

void GuardedCopy::KeepContents() { contents_.assign(data_, data_ + size_); }

const std::byte* GuardedCopy::Expected(size_t offset) const {
  return contents_.empty() ? filled_chunk_.data() : contents_.data() + offset;
}

size_t GuardedCopy::SizeOfChunk(size_t chunk) const {
  return std::min(kChunkBytes, size_ - chunk * kChunkBytes);
}

bool GuardedCopy::HasChanged(size_t offset, size_t size) const {
  return std::memcmp(data_ + offset, Expected(offset), size) != 0;
}

bool GuardedCopy::ChunkHasChanged(size_t chunk) const {
  return HasChanged(chunk * kChunkBytes, SizeOfChunk(chunk));
}

void GuardedCopy::RestoreChunk(size_t chunk) {
  const size_t offset = chunk * kChunkBytes;
  std::memcpy(data_ + offset, Expected(offset), SizeOfChunk(chunk));
}

std::optional<std::string> GuardedCopy::FindStrayWrite() const {
  const auto is_whole = [&](const std::byte* guard) {
    for (size_t at = 0; at < guard_size_; at += kChunkBytes) {
      if (std::memcmp(guard + at, filled_chunk_.data(), kChunkBytes) != 0) return false;
    }
    return true;
  };
  if (is_whole(data_ + size_) && is_whole(data_ - guard_size_)) return std::nullopt;
  for (auto distance = static_cast<int64_t>(guard_size_);; --distance) {
    if (data_[size_ + distance - 1] != filled_chunk_[0])
      return Counted(distance, "byte") + " past the end";
    if (data_[-distance] != filled_chunk_[0])
      return Counted(distance, "byte") + " before the start";
  }
}

}  // namespace assay::internal
