// Quantisation, and the operators on quantised numbers.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/cast.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"

namespace assay::reference {
namespace {

// No quantised type has more than 32 bits, so this is exact. A missing zero point is zero.
Array RealOrZero(const Call& call, size_t input) {
  return call.Has(input) ? call[input].As(DType::kFloat64) : Array(DType::kFloat64, Dims());
}

// Readies a scale or a zero point, for the whole tensor or for each slice along `axis`, to be
// broadcast. One of higher rank is ready as it is.
Array Along(const Array& parameter, int64_t axis, const Array& x) {
  if (parameter.size() == 1) return parameter.Reshaped({});
  if (parameter.rank() > 1) return parameter;
  RequireDims(parameter, {x.dim(axis)}, "a scale or zero point");
  return AlignedAt(parameter, Axis(axis, x.rank()), x.rank());
}

// QuantizeLinear's and DequantizeLinear's scale or zero point, for each element of x.
Array Spread(const Call& call, size_t input) {
  const Array& x = call[0];
  const Array parameter = RealOrZero(call, input);
  const int64_t block = call.Int("block_size", 0);
  if (block <= 0 || parameter.size() == 1) {
    return BroadcastTo(Along(parameter, call.Int("axis", 1), x), x.dims());
  }
  const int axis = Axis(call.Int("axis"), x.rank());
  RequireDims(parameter, WithDim(x.dims(), axis, CeilDiv(x.dim(axis), block)),
              "a scale or zero point");
  Ints blocks = Iota(x.dim(axis));
  for (int64_t& i : blocks) i /= block;
  return TakeAlong(parameter, axis, blocks);
}

// saturate(round(quotient) + zero_point). An integer type gets NaN as its zero point.
Array Saturate(const Call& call, const Array& quotient, const Array& zero_point, DType to) {
  const auto low = static_cast<double>(Lowest(to));
  const auto high = static_cast<double>(Highest(to));
  const Array y = Zip<double>(quotient, zero_point, DType::kFloat64, [&](double x, double zero) {
    if (IsFloat(to)) return CastToFloat(call, x + zero, to);
    return std::isnan(x) ? zero : std::clamp(std::nearbyint(x) + zero, low, high);
  });
  return y.As(to);
}

// The specification names the precision of this division.
Array DivideIn(const Call& call, DType precision, const Array& x, const Array& scale) {
  return call.UsuallyRounded(
      Divide(call.UsuallyRounded(x.As(precision)), call.UsuallyRounded(scale.As(precision))));
}

void RequireZeroPointLikeScale(const Call& call) {
  if (call.Has(2) && call[2].size() > 1) RequireDims(call[2], call[1].dims(), "the zero point");
}

Results QuantizeLinear(const Call& call) {
  RequireZeroPointLikeScale(call);
  const DType scale_type = call[1].dtype();
  const bool has_arithmetic = IsFloat(scale_type) && scale_type != DType::kFloat8E8M0;
  const DType precision =
      call.ElementType("precision", has_arithmetic ? scale_type : DType::kFloat64);
  const DType to = call.Has(2) ? call[2].dtype() : call.ElementType("output_dtype", DType::kUint8);
  return Saturate(call, DivideIn(call, precision, call.UsuallyRounded(call[0]), Spread(call, 1)),
                  Spread(call, 2), to);
}

Results DequantizeLinear(const Call& call) {
  RequireZeroPointLikeScale(call);
  const Array y = Multiply(Subtract(RealOrZero(call, 0), Spread(call, 2)), Spread(call, 1));
  return y.As(call.ElementType("output_dtype", call[1].dtype()));
}

// The formula gives all zeros a scale of zero, and so this does. Their zero point is 0.
Results DynamicQuantizeLinear(const Call& call) {
  const Array x = call.UsuallyRounded(call[0]);
  double low = 0;
  double high = 0;
  for (const double number : x.reals()) {
    low = std::min(low, number);
    high = std::max(high, number);
  }
  const DType dtype = x.dtype();
  const Array scale =
      DivideIn(call, dtype, Array::Scalar(dtype, high - low), Array::Scalar(dtype, 255));
  const Array zero_point = Saturate(call, DivideIn(call, dtype, Array::Scalar(dtype, -low), scale),
                                    Array(dtype, Dims()), DType::kUint8);
  return {Saturate(call, DivideIn(call, dtype, x, scale), zero_point.As(dtype), DType::kUint8),
          scale, zero_point};
}

Array Centered(const Call& call, size_t input, size_t zero_point, int64_t axis) {
  const Array x = RealOrZero(call, input);
  return Subtract(x, BroadcastTo(Along(RealOrZero(call, zero_point), axis, x), x.dims()));
}

// Sums of products of 8-bit numbers stay far below 2^53, so doubles hold them exactly.
Results MatMulInteger(const Call& call) {
  return MatrixProduct(Centered(call, 0, 2, -2), Centered(call, 1, 3, -1)).As(DType::kInt32);
}

Results ConvInteger(const Call& call) {
  return Convolve(call, Centered(call, 0, 2, 1), Centered(call, 1, 3, 0)).As(DType::kInt32);
}

// From the sums of QLinearMatMul or QLinearConv. The axes are those of the sums along which the
// first and the second operand's scales may vary.
Array Requantize(const Call& call, const Array& sums, int64_t first_axis, int64_t second_axis) {
  const auto parameter = [&](size_t input, int64_t axis) {
    return Along(RealOrZero(call, input), axis, sums);
  };
  const Array y = Multiply(sums, Multiply(parameter(1, first_axis), parameter(4, second_axis)));
  return Saturate(call, Divide(y, parameter(6, first_axis)), parameter(7, first_axis),
                  call[7].dtype());
}

Results QLinearMatMul(const Call& call) {
  return Requantize(call, MatrixProduct(Centered(call, 0, 2, -2), Centered(call, 3, 5, -1)),
                    call[3].rank() == 1 ? -1 : -2, -1);
}

Results QLinearConv(const Call& call) {
  for (const size_t input : {1, 2, 4, 5, 6, 7}) {
    Require(call[input].rank() <= 1 || call[input].size() == 1, "a scale or a zero point is ",
            call[input], " instead of a scalar or a vector");
  }
  Array sums = Convolve(call, Centered(call, 0, 2, 1), Centered(call, 3, 5, 0));
  if (call.Has(8)) {
    const Array bias = RealOrZero(call, 8);
    sums = AddChannelBias(sums, &bias);
  }
  return Requantize(call, sums, 1, 1);
}

constexpr Kernel kQuantizeKernels[] = {
    {"ConvInteger", ConvInteger},
    {"DequantizeLinear", DequantizeLinear},
    {"DynamicQuantizeLinear", DynamicQuantizeLinear},
    {"MatMulInteger", MatMulInteger},
    {"QLinearConv", QLinearConv},
    {"QLinearMatMul", QLinearMatMul},
    {"QuantizeLinear", QuantizeLinear},
};

}  // namespace

std::span<const Kernel> QuantizeKernels() { return kQuantizeKernels; }

}  // namespace assay::reference
