// The values that a correct backend may have for each element of a tensor.
#ifndef ASSAY_BACKENDS_REFERENCE_BOUNDS_RANGE_H_
#define ASSAY_BACKENDS_REFERENCE_BOUNDS_RANGE_H_

#include <cmath>
#include <utility>

#include "assay/backends/reference/array.h"

namespace assay::reference {

// An element that must be NaN has NaN at both ends. One that may be anything, NaN included, is
// *open*, and runs from minus to plus infinity.
struct Range {
  // This makes a point, which allows only the exact values.
  explicit Range(const Array& only) : exact(only), low(only), high(only) {}
  Range(Array middle, Array least, Array most);

  DType dtype() const { return exact.dtype(); }
  bool is_point() const { return low.SharesElementsWith(high); }

  Array exact;
  Array low;
  Array high;
  // A node of this graph has rounded on the way here, so a compiler may regroup the two.
  bool is_computed = false;
};

bool IsFinite(const Range& range);
bool HasOpenElement(const Range& range);

// For each float, this returns how far the farther end is from the exact value.
Array RadiusOf(const Range& range);
// For each float, this returns the largest absolute value in its range.
Array MagnitudeOf(const Range& range);
Range Around(const Array& exact, const Array& radius);

// Returns the range with the ends that `move(index, low, high)` leaves, for floats.
template <typename Move>
Range WithEnds(const Range& range, const Move& move) {
  Array low = range.low.Clone();
  Array high = range.high.Clone();
  const std::span<double> lows = low.mutable_reals();
  const std::span<double> highs = high.mutable_reals();
  for (size_t i = 0; i < lows.size(); ++i) move(i, lows[i], highs[i]);
  Range moved(range.exact, std::move(low), std::move(high));
  moved.is_computed = range.is_computed;
  return moved;
}

// Moves each finite end outwards by `error(end)`.
template <typename ErrorOf>
Range Widened(const Range& range, const ErrorOf& error) {
  return WithEnds(range, [&](size_t, double& low, double& high) {
    if (std::isfinite(low)) low -= error(low);
    if (std::isfinite(high)) high += error(high);
  });
}

// Also allows what each number becomes in this type.
Range WithRounding(const Range& range, DType dtype);

// Grows a range until it holds each array that it is given.
class RangeBuilder {
 public:
  explicit RangeBuilder(const Array& exact)
      : exact_(exact), low_(exact.Clone()), high_(exact.Clone()) {}

  // An element that is NaN in one array and not in another becomes open, unless `skips_nan`.
  void Add(const Array& other, bool skips_nan = false);
  Range Build() const { return {exact_, low_, high_}; }

 private:
  Array exact_;
  Array low_;
  Array high_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_BOUNDS_RANGE_H_
