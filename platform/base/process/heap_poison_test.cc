#include "assay/base/process/heap_poison.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

namespace assay {
namespace {

constexpr char kAnswer = 42;

TEST(HeapPoison, NoWayOfAllocatingReturnsWhatWasFreed) {
  PoisonNewMemory();
  // Large blocks then come from the heap too, as they do once glibc has seen a few.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const std::vector<std::function<void*(size_t)>> ways = {
      [](size_t size) { return std::malloc(size); },
      [](size_t size) { return std::aligned_alloc(64, size); },
      [](size_t size) { return memalign(64, size); },
      [](size_t size) { return valloc(size); },
      [](size_t size) { return std::realloc(std::malloc(1), size); },
      [](size_t size) {
        void* block = nullptr;
        return posix_memalign(&block, 64, size) == 0 ? block : nullptr;
      }};
  for (size_t way = 0; way < ways.size(); ++way) {
    for (const size_t size : {64, 960, 4096, 1 << 20, 5 << 20}) {
      for (int round = 0; round < 3; ++round) {
        char* const block = static_cast<char*>(ways[way](size));
        // The allocator's own pointers may hold that byte by chance.
        EXPECT_LT(std::count(block, block + size, kAnswer), 8) << "way " << way << ", " << size;
        std::memset(block, kAnswer, size);
        std::free(block);
      }
    }
  }
}

}  // namespace
}  // namespace assay
