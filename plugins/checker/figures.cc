#include "assay/checker/figures.h"

#include "assay/checker/compare.h"

namespace assay {

ElementScale::ElementScale(const Tensor& expected) : typical_(TypicalSize(expected)) {
  if (typical_ == 0) typical_ = 1;
}

double ElementScale::RelativeError(double expected, double actual) const {
  if (SameNumber(expected, actual)) return 0;
  if (!std::isfinite(expected) || !std::isfinite(actual)) return HUGE_VAL;
  return std::fabs(actual - expected) / (*this)(expected);
}

Accuracy MeasureAccuracy(const Value& expected, const Value& actual) {
  if (expected == actual) return {.signal_to_noise = HUGE_VAL};
  Accuracy worst{.worst_error = HUGE_VAL, .cosine = 0, .signal_to_noise = -HUGE_VAL};
  if (!SameForm(expected, actual)) return worst;
  Accuracy accuracy;
  // A long double holds the square of any double.
  long double signal = 0;
  long double noise = 0;
  long double product = 0;
  long double power = 0;
  const std::vector<Tensor> wanted = TensorsOf(expected);
  const std::vector<Tensor> given = TensorsOf(actual);
  for (size_t item = 0; item < wanted.size(); ++item) {
    if (wanted[item].dtype() == DType::kString) {
      if (wanted[item] != given[item]) return worst;
      continue;
    }
    const ElementScale scale(wanted[item]);
    for (int64_t i = 0; i < wanted[item].size(); ++i) {
      const long double x = NumberAt(wanted[item], i);
      const long double y = NumberAt(given[item], i);
      if (!std::isfinite(x) || !std::isfinite(y)) {
        if (!SameNumber(x, y)) return worst;
        continue;
      }
      accuracy.worst_error = std::max(accuracy.worst_error, static_cast<double>(std::fabs(y - x)) /
                                                                scale(static_cast<double>(x)));
      signal += x * x;
      noise += (y - x) * (y - x);
      product += x * y;
      power += y * y;
    }
  }
  if (noise > 0)
    accuracy.cosine =
        signal > 0 && power > 0 ? static_cast<double>(product / std::sqrt(signal * power)) : 0;
  accuracy.signal_to_noise =
      noise > 0 ? static_cast<double>(10 * std::log10(signal / noise)) : HUGE_VAL;
  return accuracy;
}

}  // namespace assay
