#include "assay/backends/llvm_cpu/loop/functions.h"

#include <limits>

#include "assay/backends/llvm_cpu/loop/index_algebra.h"

namespace assay::llvm_cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

Expr Flatten(const Index& index, const Dims& dims) {
  Dims strides(dims.size(), 1);
  if (NumElements(dims) == 0) return 0;
  for (size_t axis = dims.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
  }
  return Affine(index, strides, 0);
}

Index Unflatten(Expr offset, const Dims& dims) {
  Index index(dims.size());
  for (size_t axis = dims.size(); axis > 1; --axis) {
    index[axis - 1] = offset % dims[axis - 1];
    offset = offset / dims[axis - 1];
  }
  if (!dims.empty()) index[0] = offset;
  return index;
}

Index Counters(const Dims& dims) {
  Index index;
  for (const int64_t size : dims) index.push_back(size == 1 ? Expr(0) : Counter(size));
  return index;
}

Expr Inside(const Index& index, const Dims& dims) {
  Expr inside = Bool(true);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    inside = inside && index[axis] >= 0 && index[axis] < dims[axis];
  }
  return inside;
}

Expr FoldAll(const Dims& dims, const Expr& initial,
             const std::function<Expr(const Index&, const Expr&)>& next) {
  Index index(dims.size());
  const std::function<Expr(size_t, const Expr&)> from = [&](size_t axis, const Expr& start) {
    if (axis == dims.size()) return next(index, start);
    return Fold(dims[axis], start, [&](const Expr& counter, const Expr& accumulator) {
      index[axis] = counter;
      return from(axis + 1, accumulator);
    });
  };
  return from(0, initial);
}

Expr Sum(DType type, const Dims& dims, const ElementFn& term) {
  return FoldAll(dims, Constant(type, 0),
                 [&](const Index& i, const Expr& sum) { return sum + Cast(type, term(i)); });
}

Expr SumOfProducts(DType type, const Dims& dims, const ElementFn& a, const ElementFn& b) {
  return FoldAll(dims, Constant(type, 0),
                 [&](const Index& i, const Expr& sum) { return MulAdd(a(i), b(i), sum); });
}

Expr Clamp(const Expr& x, const Expr& low, const Expr& high) { return Min(Max(x, low), high); }

Expr Abs(const Expr& x) { return IsFloat(x.type()) ? Call("fabs", {x}) : Select(x < 0, -x, x); }

Expr IsNan(const Expr& x) { return IsFloat(x.type()) ? x != x : Bool(false); }  // NOLINT(misc-*)

Expr Exp(const Expr& x) { return Call("exp", {x}); }
Expr Log(const Expr& x) { return Call("log", {x}); }
Expr Sqrt(const Expr& x) { return Call("sqrt", {x}); }
Expr Floor(const Expr& x) { return Call("floor", {x}); }
Expr Ceil(const Expr& x) { return Call("ceil", {x}); }
Expr Round(const Expr& x) { return Call("rint", {x}); }
Expr Sigmoid(const Expr& x) { return 1 / (1 + Exp(-x)); }
Expr Softplus(const Expr& x) { return Max(x, 0) + Call("log1p", {Exp(-Abs(x))}); }

Expr FloorMod(const Expr& a, const Expr& b) {
  const Expr remainder = a % b;
  return Select(remainder != 0 && ((remainder < 0) ^ (b < 0)), remainder + b, remainder);
}

Expr ToIndex(const Expr& x) { return Cast(DType::kInt64, x); }
Expr ToDouble(const Expr& x) { return Cast(DType::kFloat64, x); }

Expr Lowest(DType type) {
  if (IsFloat(type)) return Constant(type, -kInfinity);
  return IntConstant(type, IsSignedInteger(type) ? int64_t{-1} << (Bits(type) - 1) : 0);
}

Expr Highest(DType type) {
  return IsFloat(type) ? Constant(type, kInfinity) : IntConstant(type, ~Lowest(type)->integer);
}

}  // namespace assay::llvm_cpu
