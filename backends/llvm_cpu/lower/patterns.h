// The general lowerings, which many operators are instances of.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOWER_PATTERNS_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOWER_PATTERNS_H_

#include <functional>

#include "assay/backends/llvm_cpu/lower/op.h"

namespace assay::llvm_cpu {

// An index map: each element is the one of `x` that `source` names, bit for bit.
Array Rearrange(Op& op, const Array& x, const Dims& dims,
                const std::function<Index(const Index&)>& source);

// Axis i of the result is axis `order[i]` of `x`.
Array Permute(Op& op, const Array& x, const Dims& order);

// Puts `x` at `origin` of a tensor that is otherwise `stored_filler`.
Array Embed(Op& op, const Array& x, const Dims& dims, const Dims& origin,
            const Expr& stored_filler);

// The elements that one output of a reduction is made of.
struct Lane {
  Dims extents;
  // From a position within `extents` to one in the input.
  std::function<Index(const Index&)> at;
};

// Gives each of `axes` the size 1.
Array Reduce(Op& op, DType dtype, const Dims& dims, const Dims& axes,
             const std::function<Expr(const Lane&)>& reduce);

// The mean of a lane of terms, in doubles.
Expr MeanOf(const Lane& lane, const ElementFn& term);
// In doubles, or for integers in their own type.
Expr SumOf(const Lane& lane, const ElementFn& term);
Expr MaxOf(const Lane& lane, const Array& x);

// numpy's matmul, and ONNX's Conv with the node's attributes. Each sums in the operands' compute
// type, and stores what `finish` makes of a sum and its position.
using Finish = std::function<Expr(const Expr& sum, const Index& position)>;
Array MatMul(Op& op, DType dtype, Array a, Array b, const Finish& finish);
Array Convolve(Op& op, DType dtype, const Array& x, const Array& weights, const Finish& finish);

// Whether `a` sorts before `b`, in an order that has NaN after everything else.
Expr Precedes(const Expr& a, const Expr& b);

// For each row, the numbers from 0 up to `length` in a stable order. `precedes` is a strict weak
// order on them.
using Order = std::function<Expr(const Expr& row, const Expr& a, const Expr& b)>;
Array ArgSort(Op& op, int64_t rows, int64_t length, const Order& precedes);

// The numbers from 0 up to `length` that are kept, and how many they are.
struct Kept {
  Array positions;
  Array count;
};
Kept Filter(Op& op, int64_t length, const std::function<Expr(const Expr&)>& keep);

// The weight of a sample at a distance, in linear and in cubic interpolation.
Expr TriangleWeight(const Expr& distance);
Expr CubicWeight(const Expr& distance, double a);

// Mirrors a position into an axis, about its end elements.
Expr Reflect(const Expr& position, int64_t size);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOWER_PATTERNS_H_
