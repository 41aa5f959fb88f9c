// Copying parts of tensors, for control flow and sequences. Nothing here computes.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SLICES_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SLICES_H_

#include <cstdint>

#include "assay/ir/value.h"

namespace assay::llvm_cpu {

// The same bytes, shared.
Tensor ViewAs(const Tensor& tensor, DType dtype, const Dims& dims);

// A negative axis counts from the end, of the result if it has a new axis.
Tensor SliceAlong(const Tensor& tensor, int64_t axis, int64_t start, int64_t length);
Tensor Concatenate(const TensorList& parts, int64_t axis);
// These two remove and add an axis.
TensorList Unstack(const Tensor& tensor, int64_t axis);
Tensor Stack(TensorList parts, int64_t axis);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SLICES_H_
