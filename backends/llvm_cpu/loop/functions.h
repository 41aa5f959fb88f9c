// Common expressions that are made of the primitive ones.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_FUNCTIONS_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_FUNCTIONS_H_

#include <functional>
#include <vector>

#include "assay/backends/llvm_cpu/loop/expr.h"
#include "assay/ir/tensor.h"

namespace assay::llvm_cpu {

// A position in a tensor, with an int64 for each axis.
using Index = std::vector<Expr>;
using ElementFn = std::function<Expr(const Index&)>;

// The row-major offset of a position, and its inverse.
Expr Flatten(const Index& index, const Dims& dims);
Index Unflatten(Expr offset, const Dims& dims);

// A Counter for each axis, or 0 where the size is 1.
Index Counters(const Dims& dims);
// Whether a position lies within the sizes.
Expr Inside(const Index& index, const Dims& dims);

// Folds over every position, in row-major order.
Expr FoldAll(const Dims& dims, const Expr& initial,
             const std::function<Expr(const Index&, const Expr& accumulator)>& next);
// The terms are converted to `type`.
Expr Sum(DType type, const Dims& dims, const ElementFn& term);
// The sum of a(k) * b(k), in their own type. Only such a sum is tiled.
Expr SumOfProducts(DType type, const Dims& dims, const ElementFn& a, const ElementFn& b);

Expr Clamp(const Expr& x, const Expr& low, const Expr& high);
Expr Abs(const Expr& x);
Expr IsNan(const Expr& x);
Expr Exp(const Expr& x);
Expr Log(const Expr& x);
Expr Sqrt(const Expr& x);
Expr Floor(const Expr& x);
Expr Ceil(const Expr& x);
// Ties go to even.
Expr Round(const Expr& x);
Expr Sigmoid(const Expr& x);
Expr Softplus(const Expr& x);
// The remainder with the divisor's sign.
Expr FloorMod(const Expr& a, const Expr& b);
Expr ToIndex(const Expr& x);
Expr ToDouble(const Expr& x);

// The ends of a type's range, which for a float are the infinities.
Expr Lowest(DType type);
Expr Highest(DType type);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_FUNCTIONS_H_
