// Arithmetic on the three kinds of stored number: double, int64_t and uint64_t.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_ARITHMETIC_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_ARITHMETIC_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "assay/backends/reference/call.h"

namespace assay::reference {

// Calls `visit` with a zero of the C++ type in which `dtype` is computed.
template <typename Visitor>
auto WithNumberType(DType dtype, const Visitor& visit) {
  if (IsFloat(dtype)) return visit(double{});
  if (dtype == DType::kUint64) return visit(uint64_t{});
  return visit(int64_t{});
}

// Integers wrap around, which is defined only for unsigned ones.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

inline constexpr auto kPlus = []<typename T>(T a, T b) -> T { return Wrapping<T>(a) + b; };
inline constexpr auto kMinus = []<typename T>(T a, T b) -> T { return Wrapping<T>(a) - b; };
inline constexpr auto kTimes = []<typename T>(T a, T b) -> T { return Wrapping<T>(a) * b; };
inline constexpr auto kNegative = []<typename T>(T x) -> T { return -Wrapping<T>(x); };

inline constexpr auto kAbs = []<typename T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return x > 0 ? x : kNegative(x);
  } else {
    return std::fabs(x);
  }
};

template <typename T>
bool IsNan(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
  return false;
}

// NaN wins, as in NumPy.
inline constexpr auto kMax = []<typename T>(T a, T b) { return IsNan(b) || b > a ? b : a; };
inline constexpr auto kMin = []<typename T>(T a, T b) { return IsNan(b) || b < a ? b : a; };

// The order for sorting, in which NaN comes last.
template <typename T>
bool Precedes(T a, T b) {
  return !IsNan(a) && (IsNan(b) || a < b);
}

// The ends of a type's range.
inline long double Lowest(DType dtype) {
  if (IsFloat(dtype)) return -HUGE_VALL;
  return IsSignedInteger(dtype) ? -std::ldexp(1.0L, Bits(dtype) - 1) : 0;
}

inline long double Highest(DType dtype) {
  if (IsFloat(dtype)) return HUGE_VALL;
  return dtype == DType::kBool ? 1 : Lowest(dtype) + (std::ldexp(1.0L, Bits(dtype)) - 1);
}

// Rounds towards minus or plus infinity. The divisor is positive.
inline int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0); }
inline int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0); }
// From 0 to b - 1.
inline int64_t Modulo(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

// y = f(x) for each element, stored as T in x and as f's result in y.
template <typename T, typename Function>
Array Map(const Array& x, DType result, const Function& f) {
  using Out = decltype(f(T()));
  Array y(result, x.dims());
  const auto in = x.as<T>();
  const auto out = y.mutable_as<std::conditional_t<std::is_same_v<Out, bool>, int64_t, Out>>();
  for (size_t i = 0; i < in.size(); ++i) out[i] = f(in[i]);
  return y;
}

// y = f(a, b), with broadcasting.
template <typename T, typename Function>
Array Zip(const Array& a, const Array& b, DType result, const Function& f) {
  using Out = decltype(f(T(), T()));
  Array y(result, BroadcastDims(a.dims(), b.dims()));
  const Array wide_a = BroadcastTo(a, y.dims());
  const Array wide_b = BroadcastTo(b, y.dims());
  const auto left = wide_a.as<T>();
  const auto right = wide_b.as<T>();
  const auto out = y.mutable_as<std::conditional_t<std::is_same_v<Out, bool>, int64_t, Out>>();
  for (size_t i = 0; i < out.size(); ++i) out[i] = f(left[i], right[i]);
  return y;
}

// With broadcasting, on two arrays of one numeric type.
Array Add(const Array& a, const Array& b);
Array Subtract(const Array& a, const Array& b);
Array Multiply(const Array& a, const Array& b);
Array Divide(const Array& a, const Array& b);
Array Maximum(const Array& a, const Array& b);
Array Minimum(const Array& a, const Array& b);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_ARITHMETIC_H_
