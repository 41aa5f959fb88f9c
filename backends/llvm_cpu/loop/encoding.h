// How ONNX's element types map onto the loop IR's scalars. The narrow floats are stored as
// unsigned integers and computed as float32, and the conversions are ordinary expressions.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_ENCODING_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_ENCODING_H_

#include "assay/backends/llvm_cpu/loop/expr.h"
#include "assay/ir/dtype.h"

namespace assay::llvm_cpu {

// The scalar that holds an element in memory. Throws Unsupported for strings and complex numbers.
DType StorageType(DType dtype);
// The scalar in which arithmetic on such elements is done.
DType ComputeType(DType dtype);

// The attributes of Cast.
struct Rounding {
  enum Mode { kNearest, kUp, kDown };

  // Whether a float8 too large becomes the largest finite one.
  bool saturate = false;
  // For float8e8m0. The other types round to nearest, with ties to even.
  Mode mode = kNearest;
};

// From StorageType(dtype) to ComputeType(dtype), exactly.
Expr Decode(DType dtype, const Expr& stored);
// From any scalar to StorageType(dtype), rounding once.
Expr Encode(DType dtype, const Expr& value, Rounding rounding = {});

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_ENCODING_H_
