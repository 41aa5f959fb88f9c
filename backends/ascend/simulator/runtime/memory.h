// Device memory, whose bytes lie apart from its addresses, and pinned host memory.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_MEMORY_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "assay/backends/ascend/simulator/runtime/ledger.h"
#include "assay/backends/ascend/simulator/runtime/strided_bytes.h"

namespace assay::ascend::sim {

struct History;

struct Block : Resource {
  ~Block() override;

  size_t size = 0;
  // The addresses that are its own: its size, and then a gap in which overruns are caught.
  size_t span = 0;
  int32_t device = 0;
  bool freed = false;
  std::byte* bytes = nullptr;
  // The accesses that a later one could still race with.
  std::shared_ptr<History> history;
};

// Some bytes that a call was given, which may be used after the call has returned.
struct Region {
  bool on_device() const { return block && block->kind == Kind::kDeviceMemory; }
  // From the start to the end of the block.
  size_t Room() const;
  bool Overlaps(const Region& other) const;
  // Throws if the block has been freed since.
  std::byte* Bytes() const;

  std::string_view name;
  uintptr_t address = 0;
  size_t size = 0;
  // Null for ordinary host memory, about which nothing is known.
  std::shared_ptr<Block> block;
};

// Throws unless the bytes lie in one live block, or in none. The name must outlive the region.
Region Locate(std::string_view name, const void* address, size_t size);
// For a kernel's argument: the block must be on this device, and the address aligned.
Region LocateOnDevice(std::string_view name, const void* address, size_t size, int32_t device);

// What a call does to a region.
struct Access {
  Region region;
  // Whether it writes there, perhaps as well as reading.
  bool writes = false;
  // The bytes that it touches, counted from the region's start.
  StridedBytes bytes;
};

// Each covers the whole region.
inline Access Reads(const Region& region) { return {region, false, {.run = region.size}}; }
inline Access Writes(const Region& region) { return {region, true, {.run = region.size}}; }

void Poison(std::byte* bytes, size_t size);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_MEMORY_H_
