// Measures how near a value is to the expected one.
#ifndef ASSAY_CHECKER_FIGURES_H_
#define ASSAY_CHECKER_FIGURES_H_

#include <algorithm>
#include <cmath>

#include "assay/ir/value.h"
#include "assay/plugin/accuracy.h"

namespace assay {

// An element's error is relative to this size, so that an element near zero does not make any noise
// look large.
class ElementScale {
 public:
  explicit ElementScale(const Tensor& expected);

  double operator()(double expected) const { return std::max(std::fabs(expected), typical_); }
  // The error is infinite if the two differ and one of them is not finite.
  double RelativeError(double expected, double actual) const;

 private:
  double typical_;
};

// Fills in the worst error, the cosine and the signal-to-noise ratio. Values of different forms, or
// different strings, get the worst figures that there are.
Accuracy MeasureAccuracy(const Value& expected, const Value& actual);

}  // namespace assay

#endif  // ASSAY_CHECKER_FIGURES_H_
