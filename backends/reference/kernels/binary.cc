// Element-wise operators of two or more inputs.
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

template <typename Function>
Array ZipNumbers(const Array& a, const Array& b, DType result, const Function& f) {
  RequireSameType(a, b);
  return WithNumberType(a.dtype(), [&]<typename T>(T) { return Zip<T>(a, b, result, f); });
}

// Before opset 7, `axis` says where in the first operand the second one's shape begins.
Array SecondOperand(const Call& call) {
  if (!call.Flag("broadcast") || !call.HasAttribute("axis")) return call[1];
  return AlignedAt(call[1], Axis(call.Int("axis"), call[0].rank()), call[0].rank());
}

template <Array (*Operation)(const Array&, const Array&)>
Results Binary(const Call& call) {
  return Operation(call[0], SecondOperand(call));
}

template <Array (*Operation)(const Array&, const Array&)>
Results Variadic(const Call& call) {
  Array y = call[0];
  for (size_t i = 1; i < call.inputs().size(); ++i) y = Operation(y, call[i]);
  return y;
}

Results Mean(const Call& call) {
  const Array sum = Variadic<Add>(call).data[0].array();
  return Divide(sum, Array::Scalar(sum.dtype(), call.inputs().size()));
}

template <typename Relation>
Results Compare(const Call& call) {
  return ZipNumbers(call[0], SecondOperand(call), DType::kBool, Relation());
}

Results Equal(const Call& call) {
  if (call[0].dtype() != DType::kString) return Compare<std::equal_to<>>(call);
  return Zip<std::string>(call[0], call[1], DType::kBool, std::equal_to<>());
}

// Also the logical operators, since a bool is 0 or 1.
template <typename Operation>
Results Bitwise(const Call& call) {
  RequireSameType(call[0], call[1]);
  return Zip<uint64_t>(call[0], SecondOperand(call), call[0].dtype(), Operation());
}

Results BitShift(const Call& call) {
  const bool left = call.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return Zip<uint64_t>(call[0], call[1], call[0].dtype(), [&](uint64_t x, uint64_t bits) {
    if (bits >= 64) return uint64_t{0};
    return left ? x << bits : x >> bits;
  });
}

// With the sign of the dividend.
template <typename T>
T Remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    Require(b != 0, "integer division by zero");
    return std::is_signed_v<T> && b == T(-1) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

Results Mod(const Call& call) {
  const bool sign_of_dividend = call.Flag("fmod");
  return ZipNumbers(call[0], call[1], call[0].dtype(), [&]<typename T>(T a, T b) {
    const T rest = Remainder(a, b);
    return sign_of_dividend || rest == 0 || (rest > 0) == (b > 0) ? rest : rest + b;
  });
}

uint64_t WrappingPower(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0; exponent >>= 1, base *= base) {
    if (exponent & 1) power *= base;
  }
  return power;
}

// The exponent may have another type than the base.
Results Pow(const Call& call) {
  const Array second = SecondOperand(call);
  if (IsFloat(call[0].dtype()) && IsFloat(second.dtype())) {
    return Zip<double>(call[0], second, call[0].dtype(),
                       [](double x, double y) { return std::pow(x, y); });
  }
  Array z(call[0].dtype(), BroadcastDims(call[0].dims(), second.dims()));
  const Array x = BroadcastTo(call[0], z.dims());
  const Array y = BroadcastTo(second, z.dims());
  const bool integers = IsInteger(x.dtype()) && IsInteger(y.dtype());
  for (int64_t i = 0; i < z.size(); ++i) {
    if (integers && y.Number(i) >= 0) {
      z.mutable_as<uint64_t>()[i] = WrappingPower(x.ints()[i], y.ints()[i]);
    } else {
      Require(!integers || x.ints()[i] != 0, "integer division by zero");
      z.SetNumber(i, std::pow(x.Number(i), y.Number(i)));
    }
  }
  return z;
}

Results PRelu(const Call& call) {
  const Array& x = call[0];
  Array slope = call[1];
  // Before there was broadcasting, a list of slopes had one for each channel.
  if (call.opset() < 7 && slope.rank() == 1 && x.rank() > 1 && slope.size() == x.dim(1)) {
    slope = AlignedAt(slope, 1, x.rank());
  }
  return ZipNumbers(x, BroadcastTo(slope, x.dims()), x.dtype(), []<typename T>(T value, T factor) {
    return value >= T() ? value : kTimes(value, factor);
  });
}

// Where min is above max, every element becomes max.
Results Clip(const Call& call) {
  Array y = call[0];
  if (call.HasAttribute("min")) y = Maximum(y, Array::Scalar(y.dtype(), call.Float("min")));
  if (call.HasAttribute("max")) y = Minimum(y, Array::Scalar(y.dtype(), call.Float("max")));
  if (call.Has(1)) y = Maximum(y, call[1].Reshaped({}));
  if (call.Has(2)) y = Minimum(y, call[2].Reshaped({}));
  return y;
}

Results Where(const Call& call) {
  RequireSameType(call[1], call[2]);
  const Dims dims = BroadcastDims(call[0].dims(), BroadcastDims(call[1].dims(), call[2].dims()));
  const Array condition = BroadcastTo(call[0], dims);
  const Array x = BroadcastTo(call[1], dims);
  Array y = BroadcastTo(call[2], dims).Clone();
  for (int64_t i = 0; i < y.size(); ++i) {
    if (condition.ints()[i]) y.Copy(i, x, i);
  }
  return y;
}

constexpr Kernel kBinaryKernels[] = {
    {"Add", Binary<Add>},
    {"And", Bitwise<std::bit_and<>>},
    {"BitShift", BitShift},
    {"BitwiseAnd", Bitwise<std::bit_and<>>},
    {"BitwiseOr", Bitwise<std::bit_or<>>},
    {"BitwiseXor", Bitwise<std::bit_xor<>>},
    {"Clip", Clip},
    {"Div", Binary<Divide>},
    {"Equal", Equal},
    {"Greater", Compare<std::greater<>>},
    {"GreaterOrEqual", Compare<std::greater_equal<>>},
    {"Less", Compare<std::less<>>},
    {"LessOrEqual", Compare<std::less_equal<>>},
    {"Max", Variadic<Maximum>},
    {"Mean", Mean},
    {"Min", Variadic<Minimum>},
    {"Mod", Mod},
    {"Mul", Binary<Multiply>},
    {"Or", Bitwise<std::bit_or<>>},
    {"PRelu", PRelu},
    {"Pow", Pow},
    {"Sub", Binary<Subtract>},
    {"Sum", Variadic<Add>},
    {"Where", Where},
    {"Xor", Bitwise<std::bit_xor<>>},
};

}  // namespace

Array Add(const Array& a, const Array& b) { return ZipNumbers(a, b, a.dtype(), kPlus); }
Array Subtract(const Array& a, const Array& b) { return ZipNumbers(a, b, a.dtype(), kMinus); }
Array Multiply(const Array& a, const Array& b) { return ZipNumbers(a, b, a.dtype(), kTimes); }
Array Maximum(const Array& a, const Array& b) { return ZipNumbers(a, b, a.dtype(), kMax); }
Array Minimum(const Array& a, const Array& b) { return ZipNumbers(a, b, a.dtype(), kMin); }

// Integers are truncated, and the lowest one divided by -1 wraps around.
Array Divide(const Array& a, const Array& b) {
  return ZipNumbers(a, b, a.dtype(), []<typename T>(T dividend, T divisor) {
    if constexpr (std::is_integral_v<T>) {
      Require(divisor != 0, "integer division by zero");
      if (std::is_signed_v<T> && divisor == T(-1)) return kNegative(dividend);
    }
    return dividend / divisor;
  });
}

std::span<const Kernel> BinaryKernels() { return kBinaryKernels; }

}  // namespace assay::reference
