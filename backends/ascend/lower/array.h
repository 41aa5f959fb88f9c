// What lowerings are written in: views, which cost nothing, and functions that launch operators.
// A negative axis counts from the end.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_ARRAY_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_ARRAY_H_

#include <vector>

#include "assay/backends/ascend/lower/builder.h"

namespace assay::ascend {

// Lists of sizes and axes.
Dims Sublist(const Dims& dims, int64_t begin, int64_t end = INT64_MAX);
Dims Joined(Dims first, const Dims& second);
Dims With(Dims dims, int64_t axis, int64_t size);
// begin, begin + 1, ..., end - 1.
Dims Sequential(int64_t begin, int64_t end);
// Throws if an axis is there twice.
Dims NormalizeAxes(Dims axes, int64_t rank);
Dims BroadcastDims(const Dims& a, const Dims& b);

// Views. Reshape copies if it has to.
Array Reshape(const Array& x, const Dims& dims);
Array Unsqueeze(const Array& x, int64_t axis);
Array Permute(const Array& x, const Dims& order);
Array MoveAxis(const Array& x, int64_t from, int64_t to);
Array BroadcastTo(const Array& x, const Dims& dims);
Array Narrow(const Array& x, int64_t axis, int64_t start, int64_t count, int64_t step = 1);
// Without that axis.
Array Select(const Array& x, int64_t axis, int64_t index);
// A vector, as a tensor of `rank` axes that extends along one of them.
Array Along(const Array& vector, int64_t axis, int64_t rank);

// Movement.
Array Contiguous(const Array& x);
// Contiguous, and tagged NC, NCL, NCHW or NCDHW.
Array ChannelsFirst(const Array& x);
Array Concat(const Arrays& parts, int64_t axis);
Array Stack(const Arrays& parts, int64_t axis);
Array Flip(const Array& x, int64_t axis);
// A negative amount crops.
Array Pad(const Array& x, const Dims& before, const Dims& after, const Tensor& value);
// ONNX's Gather, for indices that are known to lie in [0, size).
Array Take(const Array& x, int64_t axis, const Array& indices);
Array Take(const Array& x, int64_t axis, const Dims& indices);

// Values.
Tensor Scalar(double number, DType dtype = DType::kFloat64);
// The lowest or the highest value of a type, which for a float is infinite.
Tensor Extreme(DType dtype, bool highest);
Array Like(const Array& x, double number);
Array Full(Builder& builder, const Tensor& value, const Dims& dims);
Array Iota(Builder& builder, int64_t count);
// Specialises the plan on it.
Tensor Known(const Array& x);

// Types.
Array Cast(const Array& x, DType dtype);
// The 16-bit floats as float32, so that a formula of several steps rounds once.
Array Widen(const Array& x);
// Whether the chip runs `op` on x's type.
inline bool Takes(Aclnn op, const Array& x) { return x.builder->chip().Takes(op, x.dtype); }
// As a type that `op` takes and computes the same in. Throws Unsupported if there is none.
Array CastFor(Aclnn op, const Array& x);

// Launches op(x, attributes..., out), where `out` has the sizes `dims` and x's type.
Array Apply(Aclnn op, const Array& x, std::vector<Argument> attributes, const Dims& dims);
// Launches op(operands..., attributes..., out), element by element and with broadcasting.
Array Map(Aclnn op, const Arrays& operands, const std::vector<Argument>& attributes = {});
Array Where(const Array& condition, const Array& a, const Array& b);
Array Clamp(const Array& x, double lowest, double highest);

Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
// Integers round toward zero.
Array operator/(const Array& a, const Array& b);
// It has the sign of `a` if the quotient is truncated, and that of `b` if it is floored.
Array TruncatedRemainder(const Array& a, const Array& b);
Array FlooredRemainder(const Array& a, const Array& b);
inline Array operator+(const Array& a, double b) { return a + Like(a, b); }
inline Array operator*(const Array& a, double b) { return a * Like(a, b); }
inline Array operator/(const Array& a, double b) { return a / Like(a, b); }
inline Array Equal(const Array& a, const Array& b) { return Map(Aclnn::kEqTensor, {a, b}); }
inline Array Greater(const Array& a, const Array& b) { return Map(Aclnn::kGtTensor, {a, b}); }
inline Array Less(const Array& a, const Array& b) { return Greater(b, a); }
inline Array Not(const Array& x) { return Map(Aclnn::kLogicalNot, {x}); }
inline Array Abs(const Array& x) { return Map(Aclnn::kAbs, {x}); }
inline Array Exp(const Array& x) { return Map(Aclnn::kExp, {x}); }
inline Array Log(const Array& x) { return Map(Aclnn::kLog, {x}); }
inline Array Sqrt(const Array& x) { return Map(Aclnn::kSqrt, {x}); }
inline Array Pow(const Array& x, double y) { return Map(Aclnn::kPowTensorTensor, {x, Like(x, y)}); }

// `op` is kReduceSum, kMean, kAmax, kAmin or kProdDim. The axes stay, with size 1.
Array Reduce(Aclnn op, const Array& x, const Dims& axes);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_ARRAY_H_
