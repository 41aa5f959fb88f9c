#include "assay/gtest/heap_perturbation.h"

#include <malloc.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace assay {
namespace {

// In every type of float it is a huge number, which no tolerance lets pass.
constexpr int kFillByte = 0x7b;

std::mutex perturbation_mutex;
int perturbation_scopes = 0;

// M_PERTURB leaves out the small blocks that glibc caches for each thread, a few of each size.
void FillCachedBlocks() {
  constexpr size_t kSmallest = 24;
  constexpr size_t kLargest = 1032;
  constexpr size_t kStep = 16;
  for (size_t size = kSmallest; size <= kLargest; size += kStep) {
    // The compiler would otherwise drop writes to a block that is then freed.
    std::array<void* volatile, 16> blocks;
    for (void* volatile& block : blocks) {
      block = std::malloc(size);
      if (block != nullptr) std::memset(block, kFillByte, size);
    }
    for (void* block : blocks) std::free(block);
  }
}

}  // namespace

ScopedHeapPerturbation::ScopedHeapPerturbation() {
  const std::lock_guard lock(perturbation_mutex);
  ++perturbation_scopes;
  // A new block gets the complement of this byte.
  mallopt(M_PERTURB, kFillByte ^ 0xff);
  FillCachedBlocks();
}

ScopedHeapPerturbation::~ScopedHeapPerturbation() {
  const std::lock_guard lock(perturbation_mutex);
  if (--perturbation_scopes == 0) mallopt(M_PERTURB, 0);
}

}  // namespace assay
