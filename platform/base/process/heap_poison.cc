#include "assay/base/process/heap_poison.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace assay {
namespace {

constinit std::atomic<bool> poisoning = false;

}  // namespace

void PoisonNewMemory() { poisoning = true; }

}  // namespace assay

// AddressSanitizer has its own allocator, which fills new blocks and is slow to reuse freed ones.
#ifndef __SANITIZE_ADDRESS__
namespace assay {
namespace {

// In every type of float it is a huge number, which no tolerance lets pass. A NaN could be the
// right answer.
constexpr int kPoisonByte = 0x7b;
// Only so much at each end of a block is filled. The pages in between become new ones, of zeros.
constexpr size_t kFilledAtEachEnd = 1 << 18;
constexpr size_t kSmallestInHugePages = 4 << 20;

// Spares the block's first `begin` bytes. The spare bytes at its end are filled too, since
// realloc() may hand those out.
void* Poisoned(void* block, size_t begin = 0) {
  if (!poisoning.load(std::memory_order_relaxed)) return block;
  const size_t end = malloc_usable_size(block);
  if (begin >= end) return block;
  char* first = static_cast<char*>(block) + begin;
  char* const last = static_cast<char*>(block) + end;
  if (end - begin > 4 * kFilledAtEachEnd) {
    const auto page_of = [](char* address) {
      return address - reinterpret_cast<uintptr_t>(address) % getpagesize();
    };
    char* const from = page_of(first + kFilledAtEachEnd);
    char* const to = page_of(last - kFilledAtEachEnd);
    if (madvise(from, to - from, MADV_DONTNEED) == 0) {
      std::memset(first, kPoisonByte, from - first);
      first = to;
      // A compiler copies a large model's weights into such blocks, and would fault at each page.
      if (end - begin >= kSmallestInHugePages) madvise(from, to - from, MADV_HUGEPAGE);
    }
  }
  std::memset(first, kPoisonByte, last - first);
  return block;
}

// The allocator's own functions, be that glibc's or one from LD_PRELOAD.
struct Allocator {
  void* (*malloc)(size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  void* (*valloc)(size_t);
  int (*posix_memalign)(void**, size_t, size_t);
};

template <typename Function>
void Find(const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// All are found at the first allocation, before the process has a second thread. A later dlsym()
// would free the record of an error that dlerror() may just be formatting.
const Allocator& Real() {
  static constinit Allocator real{};
  if (real.malloc != nullptr) return real;
  Find("malloc", real.malloc);
  Find("realloc", real.realloc);
  Find("memalign", real.memalign);
  Find("aligned_alloc", real.aligned_alloc);
  Find("valloc", real.valloc);
  Find("posix_memalign", real.posix_memalign);
  return real;
}

}  // namespace
}  // namespace assay

// A definition in the program takes the place of the C library's, for every library in the process.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* malloc(size_t size) noexcept { return assay::Poisoned(assay::Real().malloc(size)); }

void* realloc(void* block, size_t size) noexcept {
  const size_t kept = malloc_usable_size(block);
  return assay::Poisoned(assay::Real().realloc(block, size), kept);
}

void* memalign(size_t alignment, size_t size) noexcept {
  return assay::Poisoned(assay::Real().memalign(alignment, size));
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return assay::Poisoned(assay::Real().aligned_alloc(alignment, size));
}

void* valloc(size_t size) noexcept { return assay::Poisoned(assay::Real().valloc(size)); }

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  const int error = assay::Real().posix_memalign(block, alignment, size);
  if (error == 0) assay::Poisoned(*block);
  return error;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif
