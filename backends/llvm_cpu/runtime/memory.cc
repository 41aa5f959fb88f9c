#include "assay/backends/llvm_cpu/runtime/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "assay/base/error.h"

namespace assay::llvm_cpu {

std::shared_ptr<void> AllocateBlock(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes >= kHugePage ? kHugePage : 64;
  const int64_t size = (std::max<int64_t>(bytes, 1) + alignment - 1) / alignment * alignment;
  std::shared_ptr<void> block(std::aligned_alloc(alignment, size), std::free);
  if (!block) throw Unavailable("out of memory for ", bytes, " bytes");
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(block.get(), size, MADV_HUGEPAGE);
#endif
  return block;
}

struct Recycler::Shelf {
  using Block = std::pair<int64_t, std::shared_ptr<void>>;

  Block Take(int64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(blocks, bytes, &Block::first);
    if (found == blocks.end()) return {bytes, AllocateBlock(bytes)};
    Block block = std::move(*found);
    blocks.erase(found);
    return block;
  }

  void Put(Block block) {
    constexpr size_t kMostBlocks = 16;
    const std::scoped_lock lock(mutex);
    if (blocks.size() == kMostBlocks) blocks.erase(blocks.begin());
    blocks.push_back(std::move(block));
  }

  std::mutex mutex;
  // With their sizes, the oldest first.
  std::vector<Block> blocks;
};

Recycler::Recycler() : shelf_(std::make_shared<Shelf>()) {}

std::shared_ptr<void> Recycler::Allocate(int64_t bytes) {
  // malloc keeps smaller ones itself.
  constexpr int64_t kFewestBytes = 64 << 10;
  if (bytes < kFewestBytes) return AllocateBlock(bytes);
  Shelf::Block block = shelf_->Take(bytes);
  void* const data = block.second.get();
  return {data, [block = std::move(block), home = std::weak_ptr(shelf_)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->Put(std::move(block));
          }};
}

}  // namespace assay::llvm_cpu
