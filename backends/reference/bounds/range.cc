#include "assay/backends/reference/bounds/range.h"

#include <algorithm>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/require.h"

namespace assay::reference {

Range::Range(Array middle, Array least, Array most)
    : exact(std::move(middle)), low(std::move(least)), high(std::move(most)) {
  if (low.stored() == high.stored() && low.stored() == exact.stored()) low = high = exact;
}

bool IsFinite(const Range& range) {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  return std::ranges::all_of(range.low.reals(), is_finite) &&
         (range.is_point() || std::ranges::all_of(range.high.reals(), is_finite));
}

bool HasOpenElement(const Range& range) {
  if (range.is_point() || !IsFloat(range.dtype())) return false;
  const auto lows = range.low.reals();
  const auto highs = range.high.reals();
  for (size_t i = 0; i < lows.size(); ++i) {
    if (lows[i] == -HUGE_VAL && highs[i] == HUGE_VAL) return true;
  }
  return false;
}

Array RadiusOf(const Range& range) {
  Array radius(range.dtype(), range.exact.dims());
  if (range.is_point()) return radius;
  const auto exact = range.exact.reals();
  const auto lows = range.low.reals();
  const auto highs = range.high.reals();
  const auto radii = radius.mutable_reals();
  for (size_t i = 0; i < radii.size(); ++i)
    radii[i] = std::max(exact[i] - lows[i], highs[i] - exact[i]);
  return radius;
}

Array MagnitudeOf(const Range& range) {
  if (range.is_point()) return range.low.Absolute();
  return Zip<double>(range.low, range.high, range.dtype(), [](double low, double high) {
    return std::max(std::fabs(low), std::fabs(high));
  });
}

Range Around(const Array& exact, const Array& radius) {
  const auto radii = radius.reals();
  return WithEnds(Range(exact), [&](size_t i, double& low, double& high) {
    const bool is_open = !std::isfinite(radii[i]);
    low = is_open ? -HUGE_VAL : low - radii[i];
    high = is_open ? HUGE_VAL : high + radii[i];
  });
}

Range WithRounding(const Range& range, DType dtype) {
  if (dtype == DType::kFloat64) return range;
  const Array low = range.low.As(dtype).Rounded();
  const Array high = range.is_point() ? low : range.high.As(dtype).Rounded();
  const auto lows = low.reals();
  const auto highs = high.reals();
  return WithEnds(range, [&](size_t i, double& least, double& most) {
    least = std::min(least, lows[i]);
    most = std::max(most, highs[i]);
  });
}

void RangeBuilder::Add(const Array& other, bool skips_nan) {
  Require(other.dims() == exact_.dims(), "rounding changes a shape");
  WithNumberType(exact_.dtype(), [&]<typename T>(T) {
    const auto numbers = other.as<T>();
    const auto lows = low_.mutable_as<T>();
    const auto highs = high_.mutable_as<T>();
    for (size_t i = 0; i < numbers.size(); ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(numbers[i]) != std::isnan(lows[i]) && !skips_nan) {
          lows[i] = -HUGE_VAL;
          highs[i] = HUGE_VAL;
        }
      }
      lows[i] = std::min(lows[i], numbers[i]);
      highs[i] = std::max(highs[i], numbers[i]);
    }
  });
}

}  // namespace assay::reference
