// The memory that generated code writes. None of it is zeroed.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_MEMORY_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_MEMORY_H_

#include <cstdint>
#include <memory>

namespace assay::llvm_cpu {

// Aligned to 64 bytes, and in huge pages if it is large and the system has them.
std::shared_ptr<void> AllocateBlock(int64_t bytes);

// Hands out again the blocks that their users have let go of, since each page of a new one would
// fault. A block may outlive the recycler, and any thread may release it.
class Recycler {
 public:
  Recycler();

  std::shared_ptr<void> Allocate(int64_t bytes);

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_MEMORY_H_
