// Memory that shows what a custom operator's kernel failed to write, or wrote outside.
#ifndef ASSAY_PLATFORM_EXTENSION_OP_KERNEL_MEMORY_H_
#define ASSAY_PLATFORM_EXTENSION_OP_KERNEL_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/ir/tensor.h"

namespace assay::internal {

// Its elements lie between two guards, and start as a NaN or another unlikely value.
class GuardedTensor {
 public:
  GuardedTensor(DType dtype, const Dims& dims);

  const Tensor& tensor() const { return tensor_; }

  // Returns text such as "4 bytes past its end", or nothing if the guards are whole.
  std::optional<std::string> FindStrayWrite() const;
  // Returns the indices of the elements that still have their first value. In a narrow type that
  // value may well be a result, and there are then none.
  std::vector<int64_t> FindUnwritten() const;

 private:
  Tensor with_guards_;
  Tensor tensor_;
};

// Returns whether an element has the value with which a GuardedTensor of its type starts.
bool HoldsPoison(const Tensor& tensor);

}  // namespace assay::internal

#endif  // ASSAY_PLATFORM_EXTENSION_OP_KERNEL_MEMORY_H_
