#include "assay/checker/within_bounds.h"

#include <algorithm>
#include <cmath>

#include "assay/checker/compare.h"
#include "assay/checker/figures.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// A wide bound casts no doubt on an element that is within this many units in the last place.
constexpr double kTrustedPlaces = 16;
// The median width is taken among at most so many elements.
constexpr int64_t kMostWidths = 4096;

double MedianWidth(const reference::Bounds& bounds, const ElementScale& scale) {
  std::vector<double> widths;
  double sum = 0;
  const int64_t stride = bounds.exact.size() / kMostWidths * 2 + 1;
  for (int64_t i = 0; i < bounds.exact.size(); i += stride) {
    const double exact = bounds.exact.GetDouble(i);
    if (!std::isfinite(exact) || (exact == 0 && bounds.high.GetDouble(i) == 0)) continue;
    sum += widths.emplace_back(std::max(scale.RelativeError(exact, bounds.low.GetDouble(i)),
                                        scale.RelativeError(exact, bounds.high.GetDouble(i))));
  }
  if (sum == 0) return 0;
  const auto middle = widths.begin() + std::ssize(widths) / 2;
  std::ranges::nth_element(widths, middle);
  return *middle;
}

}  // namespace

ValueJudgement HoldToBounds(const reference::Bounds& bounds, const Value& actual) {
  const Tensor& exact = bounds.exact;
  const bool is_number =
      IsFloat(exact.dtype()) || IsInteger(exact.dtype()) || exact.dtype() == DType::kBool;
  if (!is_number || !SameForm(exact, actual)) {
    return {.fault = FindMismatch(exact, actual, [](const Tensor&) { return Tolerance{0, 0}; }),
            .accuracy = {.bound = 0}};
  }
  const Tensor& given = actual.tensor();
  if (given == exact && bounds.low.data() == bounds.high.data()) return {.accuracy = {.bound = 0}};

  const ElementScale scale(exact);
  const double trusted = IsFloat(exact.dtype()) ? kTrustedPlaces * Epsilon(exact.dtype()) : 0;
  Misses misses;
  int64_t unjudged = 0;
  int64_t nans = 0;
  std::optional<double> larger;
  for (int64_t i = 0; i < exact.size(); ++i) {
    const long double wanted = NumberAt(exact, i);
    const long double number = NumberAt(given, i);
    if (SameNumber(wanted, number)) continue;
    const long double low = NumberAt(bounds.low, i);
    const long double high = NumberAt(bounds.high, i);
    const bool is_open = low == -HUGE_VALL && high == HUGE_VALL;
    const auto error = static_cast<double>(std::fabs(number - wanted));
    const auto allowed = static_cast<double>(number > wanted ? high - wanted : wanted - low);
    if (!is_open && !(low <= number && number <= high)) {
      misses.Add({i, std::isnan(error) ? HUGE_VAL : error, std::isfinite(allowed) ? allowed : 0});
      continue;
    }
    const double size = scale(static_cast<double>(wanted));
    nans += std::isnan(number) ? 1 : 0;
    // A tie that falls the other way moves an integer by one step.
    const bool is_one_step = IsInteger(exact.dtype()) && high - low == 1;
    if (is_one_step || allowed < size || (error <= trusted * size && allowed < HUGE_VAL)) continue;
    // A sum that cancels may be judged well, beside the tensor's larger elements.
    if (!larger) larger = UpperQuartileSize(exact);
    unjudged += allowed < *larger ? 0 : 1;
  }
  ValueJudgement judgement{.accuracy = {.bound = MedianWidth(bounds, scale)}};
  if (misses.count > 0) {
    judgement.fault = DescribeMisses(misses, exact, given) + "with what rounding explains";
  } else {
    judgement.doubt = DoubtAboutWideBounds(unjudged, nans, exact.size());
  }
  return judgement;
}

}  // namespace assay
