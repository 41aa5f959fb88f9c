// Memory between two guards, which shows where it has been written.
#ifndef ASSAY_DEVICE_GUARDED_COPY_H_
#define ASSAY_DEVICE_GUARDED_COPY_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace assay::internal {

class GuardedCopy {
 public:
  // Changes are found and undone in pieces of this many bytes.
  static constexpr size_t kChunkBytes = 4096;

  // The memory and both guards start as `fill`. Beyond each guard lie addresses that fault, so a
  // wild write ends the process and does not damage its heap.
  GuardedCopy(size_t size, size_t guard_size, std::byte fill);

  std::byte* data() const { return data_; }
  // From now on, a change is a difference from what the memory holds now.
  void KeepContents();

  size_t chunk_count() const { return (size_ + kChunkBytes - 1) / kChunkBytes; }
  bool ChunkHasChanged(size_t chunk) const;
  // The bytes lie in one chunk.
  bool HasChanged(size_t offset, size_t size) const;
  void RestoreChunk(size_t chunk);

  // Returns a text such as "4 bytes past the end", or nothing if the guards are whole.
  std::optional<std::string> FindStrayWrite() const;

 private:
  const std::byte* Expected(size_t offset) const;
  size_t SizeOfChunk(size_t chunk) const;

  size_t size_;
  size_t guard_size_;
  std::shared_ptr<void> mapping_;
  std::byte* data_;
  std::vector<std::byte> filled_chunk_;
  // This is empty unless KeepContents() was called.
  std::vector<std::byte> contents_;
};

}  // namespace assay::internal

#endif  // ASSAY_DEVICE_GUARDED_COPY_H_
