// Operators that fold, search or scan along axes.
#include <algorithm>
#include <cmath>

#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

Array Dropping(const Op& op, const Array& y, const Dims& axes) {
  if (op.Int("keepdims") != 0) return y;
  Dims dims;
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) dims.push_back(y.dims[axis]);
  }
  return Reshape(y, dims);
}

Array Sum(const Array& x, const Dims& axes) { return Reduce(kReduceSum, x, axes); }

Array LogSumExp(const Array& x, const Dims& axes) {
  const Array most = Reduce(kAmax, x, axes);
  const Array shift = Where(Less(Abs(most), Like(x, INFINITY)), most, Like(x, 0));
  return Log(Sum(Exp(x - shift), axes)) + shift;
}

// Squares overflow float32 long before their root does.
Array Norm(const Array& x, const Dims& axes) {
  const Array wide = Cast(x, DType::kFloat64);
  return Cast(Sqrt(Sum(wide * wide, axes)), x.dtype);
}

// Float64 gives only an estimate. What that misses is small, so it is exact although the sum wraps.
Array MeanOfLongIntegers(const Array& x, const Dims& axes) {
  const double most = std::nextafter(Extreme(x.dtype, /*highest=*/true).GetDouble(0), 0);
  const Array real = Clamp(Reduce(kMean, Cast(x, DType::kFloat64), axes), -most, most);
  const Array estimate = Cast(Cast(real, x.dtype), DType::kInt64);
  const int64_t terms = x.size() / estimate.size();
  const Array count = Like(estimate, static_cast<double>(terms));
  const Array missed = Sum(Cast(x, DType::kInt64), axes) - estimate * count;
  const Array rest = FlooredRemainder(missed, count);
  Array floored = estimate + (missed - rest) / count;
  if (!IsSignedInteger(x.dtype)) return floored;
  const Array zero = Like(floored, 0);
  return Where(Map(kLogicalAnd, {Less(floored, zero), Greater(rest, zero)}), floored + 1, floored);
}

Array Fold(const Op& op, const Array& x, const Dims& axes) {
  if (op.Is("ReduceMax")) return Reduce(kAmax, x, axes);
  if (op.Is("ReduceMin")) return Reduce(kAmin, x, axes);
  if (op.Is("ReduceProd")) return Reduce(kProdDim, x, axes);
  if (op.Is("ReduceSum")) return Sum(x, axes);
  if (op.Is("ReduceSumSquare")) return Sum(x * x, axes);
  if (op.Is("ReduceL1"))
    return Sum(IsFloat(x.dtype) || IsSignedInteger(x.dtype) ? Abs(x) : x, axes);
  if (op.Is("ReduceMean") && IsInteger(x.dtype) && Bits(x.dtype) == 64 && x.size() > 0)
    return MeanOfLongIntegers(x, axes);
  const Array real = IsFloat(x.dtype) ? x : Cast(x, DType::kFloat64);
  if (op.Is("ReduceMean")) return Reduce(kMean, real, axes);
  if (op.Is("ReduceL2")) return Norm(real, axes);
  return op.Is("ReduceLogSum") ? Log(Sum(real, axes)) : LogSumExp(real, axes);
}

Items Reduction(const Op& op) {
  const Array& x = op.In(0);
  Dims axes = NormalizeAxes(op.KnownInts(1, "axes"), x.rank());
  if (axes.empty() && op.Int("noop_with_empty_axes", 0) == 0) axes = Sequential(0, x.rank());
  return {Dropping(op, Cast(Fold(op, x, axes), x.dtype), axes)};
}

// The first of equal elements wins.
Array Search(Aclnn search, const Array& x, int64_t axis) {
  // On the 310P, aclnnArgMin takes no integers with eight axes.
  if (x.rank() >= 8) {
    const Dims lines = {NumElements(Sublist(x.dims, 0, axis)), x.dims[axis],
                        NumElements(Sublist(x.dims, axis + 1))};
    return Reshape(Search(search, Reshape(x, lines), 1), With(x.dims, axis, 1));
  }
  Array y = x.builder->Uninitialized(DType::kInt64, With(x.dims, axis, 1));
  Require(x.size() > 0 || y.size() == 0, "it searches an empty axis");
  x.builder->Launch(search, {CastFor(search, x), axis, true, Out(y)});
  return y;
}

Items ArgExtreme(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis = NormalizeAxis(op.Int("axis"), x.rank());
  const bool last = op.Int("select_last_index", 0) != 0;
  const Array y = Search(op.Is("ArgMax") ? kArgMax : kArgMin, last ? Flip(x, axis) : x, axis);
  return {Dropping(op, last ? Like(y, static_cast<double>(x.dims[axis] - 1)) - y : y, {axis})};
}

Items TopK(const Op& op) {
  const Array x = CastFor(kTopk, op.In(0));
  const int64_t axis = NormalizeAxis(op.Int("axis"), x.rank());
  const int64_t k = op.Has(1) ? op.KnownInt(1) : op.Int("k");
  Require(k >= 0 && k <= x.dims[axis], "k is ", k, " on an axis of ", x.dims[axis]);
  const Array values = op.builder.Uninitialized(x.dtype, With(x.dims, axis, k));
  const Array indices = op.builder.Uninitialized(DType::kInt64, values.dims);
  op.builder.Launch(kTopk,
                    {x, k, axis, op.Int("largest", 1) != 0, true, Out(values), Out(indices)});
  return {Cast(values, op.In(0).dtype), indices};
}

Items CumSum(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis = NormalizeAxis(op.KnownInt(1), x.rank());
  return {Apply(kCumsumV2, x, {axis, op.Int("exclusive") != 0, op.Int("reverse") != 0}, x.dims)};
}

// Each round doubles the number of factors in every product.
Items CumProd(const Op& op) {
  Array y = op.In(0);
  const int64_t axis = NormalizeAxis(op.KnownInt(1), y.rank());
  const auto shifted = [&](int64_t distance) {
    const int64_t ahead = op.Int("reverse") != 0 ? -distance : distance;
    const Dims none(y.rank());
    return Pad(y, With(none, axis, ahead), With(none, axis, -ahead), Scalar(1, y.dtype));
  };
  if (op.Int("exclusive") != 0) y = shifted(1);
  for (int64_t distance = 1; distance < y.dims[axis]; distance *= 2) y = y * shifted(distance);
  return {y};
}

Items Softmax(const Op& op) {
  Array x = op.In(0);
  int64_t axis = NormalizeAxis(op.Int("axis"), x.rank());
  // Until opset 13, the axes from this one on count as one.
  if (op.node.opset < 13) {
    x = Reshape(x, {NumElements(Sublist(x.dims, 0, axis)), NumElements(Sublist(x.dims, axis))});
    axis = 1;
  }
  if (x.size() == 0) return {op.In(0)};
  if (!op.Is("Hardmax"))
    return {Reshape(Apply(op.Is("Softmax") ? kSoftmax : kLogSoftmax, x, {axis}, x.dims),
                    op.In(0).dims)};
  const Array places = Along(Iota(op.builder, x.dims[axis]), axis, x.rank());
  return {Reshape(Cast(Equal(Search(kArgMax, x, axis), places), x.dtype), op.In(0).dims)};
}

Items LpNormalization(const Op& op) {
  const Array& x = op.In(0);
  const Dims axes = {op.Int("axis")};
  Require(op.Int("p") == 1 || op.Int("p") == 2, "p is ", op.Int("p"));
  const Array norm = op.Int("p") == 1 ? Sum(Abs(x), axes) : Norm(x, axes);
  return {Where(Equal(norm, Like(x, 0)), Like(x, 0), x / norm)};
}

// clang-format off
constexpr Lowering kReductionLowerings[] = {
    {"ReduceMax", Reduction}, {"ReduceMin", Reduction}, {"ReduceSum", Reduction},
    {"ReduceMean", Reduction}, {"ReduceProd", Reduction, kWiden}, {"ReduceL1", Reduction},
    {"ReduceL2", Reduction, kWiden}, {"ReduceSumSquare", Reduction, kWiden},
    {"ReduceLogSum", Reduction, kWiden}, {"ReduceLogSumExp", Reduction, kWiden},
    {"ArgMax", ArgExtreme}, {"ArgMin", ArgExtreme}, {"TopK", TopK}, {"CumSum", CumSum},
    {"CumProd", CumProd, kWiden}, {"Softmax", Softmax}, {"LogSoftmax", Softmax},
    {"Hardmax", Softmax}, {"LpNormalization", LpNormalization, kWiden}};
// clang-format on

}  // namespace

std::span<const Lowering> ReductionLowerings() { return kReductionLowerings; }

}  // namespace assay::ascend
