#include "assay/backends/ascend/lower/array.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace assay::ascend {
namespace {

using enum Aclnn;
using enum DType;

// From this rank on, CANN does not broadcast every type.
constexpr size_t kLowestFlattenedRank = 6;

// Their results have the same bits whether or not an integer has a sign.
bool IgnoresSign(Aclnn op) {
  constexpr Aclnn kOps[] = {kAdd,      kSub, kMul,  kEqTensor, kReduceSum, kProdDim,
                            kCumsumV2, kCat, kFlip, kGatherV2, kScatter};
  return std::ranges::count(kOps, op) > 0;
}

bool IsComparison(Aclnn op) { return op == kEqTensor || op == kGtTensor || op == kGeTensor; }

// Launches op(operands..., attributes..., out).
Array Elementwise(Aclnn op, const Arrays& operands, const std::vector<Argument>& attributes,
                  DType result) {
  Dims dims;
  for (const Array& operand : operands) dims = BroadcastDims(dims, operand.dims);
  // Some operators refuse a scalar too, and aclnnLog can time out if the last axes are short.
  const bool flatten = dims.empty() || dims.size() >= kLowestFlattenedRank || op == kLog;
  const Dims launched = flatten ? Dims{NumElements(dims)} : dims;
  std::vector<Argument> arguments;
  for (const Array& operand : operands)
    arguments.emplace_back(flatten ? Reshape(BroadcastTo(operand, dims), launched) : operand);
  arguments.insert(arguments.end(), attributes.begin(), attributes.end());
  const Array y = operands[0].builder->Uninitialized(result, launched);
  arguments.push_back(Out(y));
  y.builder->Launch(op, std::move(arguments));
  return Reshape(y, dims);
}

void RequireSameType(const Array& a, const Array& b) {
  Require(a.dtype == b.dtype, "it mixes ", a.dtype, " and ", b.dtype);
}

// Both are int64. This is the one division of integers that CANN does not do in float32.
Array FlooredQuotient(const Array& a, const Array& b) {
  constexpr int kFloor = 2;
  return Map(kDivMod, {a, b}, {kFloor});
}

Array TruncatedQuotient(const Array& a, const Array& b) {
  const Array floored = FlooredQuotient(a, b);
  const Array is_right =
      Map(kLogicalOr, {Map(kGeTensor, {floored, Like(a, 0)}), Equal(floored * b, a)});
  return Where(is_right, floored, floored + 1);
}

// Replaces the bits of an int64 that float64 would drop by one, so that it is rounded only once.
Array FittedToFloat64(const Array& x) {
  const Array step = Like(x, 0x1p12);
  const Array start = FlooredQuotient(x, step) * step;
  const Array is_long = Map(kLogicalOr, {Greater(x, Like(x, 0x1p53)), Less(x, Like(x, -0x1p53))});
  return Where(Map(kLogicalAnd, {is_long, Greater(x, start)}), start + 0x1p11, x);
}

Array IntegerRemainder(Array (*quotient)(const Array&, const Array&), const Array& a,
                       const Array& b) {
  RequireSameType(a, b);
  const Array dividend = CastFor(kDivMod, a);
  const Array divisor = CastFor(kDivMod, b);
  return Cast(dividend - quotient(dividend, divisor) * divisor, a.dtype);
}

Tensor ReductionOfNothing(Aclnn op, DType dtype) {
  if (op == kAmax || op == kAmin) return Extreme(dtype, op == kAmin);
  return Scalar(op == kProdDim ? 1 : op == kMean ? NAN : 0, dtype);
}

}  // namespace

Tensor Scalar(double number, DType dtype) { return Tensor::FromDoubles(dtype, {}, {number}); }

Tensor Extreme(DType dtype, bool highest) {
  if (IsFloat(dtype)) return Scalar(highest ? INFINITY : -INFINITY, dtype);
  if (!IsSignedInteger(dtype)) return Tensor::FromInts(dtype, {}, {highest ? -1 : 0});
  const int64_t most = INT64_MAX >> (64 - Bits(dtype));
  return Tensor::FromInts(dtype, {}, {highest ? most : -most - 1});
}

Array Like(const Array& x, double number) { return x.builder->Constant(Scalar(number, x.dtype)); }

Array Full(Builder& builder, const Tensor& value, const Dims& dims) {
  return BroadcastTo(builder.Constant(value.Reshaped({})), dims);
}

Array Iota(Builder& builder, int64_t count) {
  Array y = builder.Uninitialized(kInt64, {count});
  builder.Launch(kArange, {Scalar(0, kInt64), Tensor::FromInts(kInt64, {}, {count}),
                           Scalar(1, kInt64), Out(y)});
  return y;
}

Tensor Known(const Array& x) { return x.builder->Read(Contiguous(x)); }

Array Cast(const Array& x, DType dtype) {
  DeviceType(dtype);
  if (x.dtype == dtype) return x;
  // aclnnCast does not promise to wrap around. The low bytes come first, and a view of them does.
  if (IsInteger(x.dtype) && IsInteger(dtype) && Bits(dtype) <= Bits(x.dtype)) {
    const int ratio = Bits(x.dtype) / Bits(dtype);
    Array y = x;
    y.dtype = dtype;
    y.offset *= ratio;
    for (int64_t& stride : y.strides) stride *= ratio;
    return y;
  }
  if (!x.builder->chip().casts_long_integers) {
    if (x.dtype == kFloat32 && dtype == kInt64) return Cast(Cast(x, kFloat64), dtype);
    if (x.dtype == kInt64 && dtype == kFloat32)
      return Cast(Cast(FittedToFloat64(x), kFloat64), dtype);
  }
  return Elementwise(kCast, {x.dtype == kBool ? Contiguous(x) : x}, {dtype}, dtype);
}

Array Widen(const Array& x) {
  return x.dtype == kFloat16 || x.dtype == kBFloat16 ? Cast(x, kFloat32) : x;
}

Array CastFor(Aclnn op, const Array& x) {
  const Chip& chip = x.builder->chip();
  if (chip.Takes(op, x.dtype)) return x;
  for (const DType wider : {kFloat32, kFloat64}) {
    if (IsFloat(x.dtype) && Bits(wider) > Bits(x.dtype) && chip.Takes(op, wider))
      return Cast(x, wider);
  }
  for (const DType wider : {kInt16, kInt32, kInt64}) {
    const bool holds =
        Bits(wider) > Bits(x.dtype) || (Bits(wider) == Bits(x.dtype) && IgnoresSign(op));
    if (IsInteger(x.dtype) && holds && chip.Takes(op, wider)) return Cast(x, wider);
  }
  throw Unsupported(InfoOf(op).name, " on ", x.dtype);
}

Array Apply(Aclnn op, const Array& x, std::vector<Argument> attributes, const Dims& dims) {
  const Array operand = CastFor(op, x);
  const Array y = x.builder->Uninitialized(operand.dtype, dims);
  attributes.insert(attributes.begin(), operand);
  attributes.push_back(Out(y));
  x.builder->Launch(op, std::move(attributes));
  return Cast(y, x.dtype);
}

Array Map(Aclnn op, const Arrays& operands, const std::vector<Argument>& attributes) {
  Arrays taken;
  for (const Array& operand : operands) {
    RequireSameType(operands[0], operand);
    taken.push_back(CastFor(op, operand));
  }
  if (IsComparison(op)) return Elementwise(op, taken, attributes, kBool);
  return Cast(Elementwise(op, taken, attributes, taken[0].dtype), operands[0].dtype);
}

Array Where(const Array& condition, const Array& a, const Array& b) {
  Require(condition.dtype == kBool, "the condition is ", condition.dtype);
  RequireSameType(a, b);
  return Elementwise(kSWhere, {condition, a, b}, {}, a.dtype);
}

Array Clamp(const Array& x, double lowest, double highest) {
  const DType bound = IsFloat(x.dtype) ? kFloat64 : kInt64;
  return Map(kClamp, {x}, {Scalar(lowest, bound), Scalar(highest, bound)});
}

Array operator+(const Array& a, const Array& b) { return Map(kAdd, {a, b}, {Scalar(1, kInt64)}); }
Array operator-(const Array& a, const Array& b) { return Map(kSub, {a, b}, {Scalar(1, kInt64)}); }
Array operator*(const Array& a, const Array& b) { return Map(kMul, {a, b}); }

Array operator/(const Array& a, const Array& b) {
  if (IsFloat(a.dtype)) return Map(kDiv, {a, b});
  RequireSameType(a, b);
  return Cast(TruncatedQuotient(CastFor(kDivMod, a), CastFor(kDivMod, b)), a.dtype);
}

Array TruncatedRemainder(const Array& a, const Array& b) {
  return IsFloat(a.dtype) ? Map(kFmodTensor, {a, b}) : IntegerRemainder(TruncatedQuotient, a, b);
}

Array FlooredRemainder(const Array& a, const Array& b) {
  return IsFloat(a.dtype) ? Map(kRemainderTensorTensor, {a, b})
                          : IntegerRemainder(FlooredQuotient, a, b);
}

Array Reduce(Aclnn op, const Array& x, const Dims& axes) {
  Dims dims = x.dims;
  Dims long_axes;
  for (const int64_t axis : NormalizeAxes(axes, x.rank())) {
    if (std::exchange(dims[axis], 1) != 1) long_axes.push_back(axis);
  }
  // To CANN, no axes means all of them.
  if (long_axes.empty()) return x;
  if (x.size() == 0) return Full(*x.builder, ReductionOfNothing(op, x.dtype), dims);
  if (op == kAmax || op == kAmin) return Apply(op, x, {long_axes, true}, dims);
  Array y = CastFor(op, x);
  if (op != kProdDim) return Cast(Apply(op, y, {long_axes, true, y.dtype}, dims), x.dtype);
  for (const int64_t axis : long_axes)
    y = Apply(op, y, {axis, true, y.dtype}, With(y.dims, axis, 1));
  return Cast(y, x.dtype);
}

}  // namespace assay::ascend
