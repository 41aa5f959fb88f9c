// Runs a kernel's blocks one at a time, and reports what would go wrong if they ran at once.
//
// Each block runs on three copies of the kernel's memory. All bytes that the block may not rely on
// have another value in each copy. So every write of a computed value shows in at least one copy,
// and a result that depends on such a byte differs between them.
#ifndef ASSAY_DEVICE_BLOCK_RUNNER_H_
#define ASSAY_DEVICE_BLOCK_RUNNER_H_

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "assay/ir/annotations.h"
#include "assay/ir/tensor.h"

namespace assay::internal {

struct KernelBuffer {
  enum class Role { kInput, kOutput, kWorkspace, kTilingData };

  bool is_written() const { return role == Role::kOutput || role == Role::kWorkspace; }
  Dims stored_dims() const;
  size_t byte_size() const;
  // Returns a text such as "output 0".
  std::string name() const;

  Role role = Role::kInput;
  // This is the number of the port or of the workspace.
  int index = 0;
  DType dtype = DType::kUint8;
  // The shape is the logical one.
  Dims dims;
  Format format = Format::kND;
  // For an input, the kernel may rely on zeros in the padding. For an output, it has to write them.
  bool zero_padding = false;
  // It may be null if the buffer is empty.
  void* address = nullptr;
};

struct BlockRun {
  int index = 0;
  // This is set for each run of a block but the first.
  bool is_repeat = false;
  // The block works at these addresses, one for each buffer, and not at the buffers' own.
  std::span<void* const> addresses;
};

using BlockRunFunction = std::function<void(const BlockRun&)>;

// Fills the outputs and the workspaces, whose addresses the host can read and write. Throws
// BackendFailure, naming the block, at the first mistake of the kernel.
void RunBlocks(std::span<const KernelBuffer> buffers, int block_count,
               const BlockRunFunction& run_block);

}  // namespace assay::internal

#endif  // ASSAY_DEVICE_BLOCK_RUNNER_H_
