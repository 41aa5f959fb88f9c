#include "assay/checker/within_bounds.h"

#include <algorithm>
#include <cmath>

#include "assay/base/str_cat.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"

namespace assay {
namespace {

// A bound that lets a larger relative error pass says little.
constexpr double kLargestTrustedError = 0.05;
// The median width is taken among at most so many elements.
constexpr int64_t kMostWidths = 4096;

// Counts the elements that pass with a large error.
class LargeErrors {
 public:
  explicit LargeErrors(const Tensor& exact) : exact_(exact) {}

  void Add(double wanted, double number, double low, double high) {
    const double error = std::fabs(number - wanted);
    if (std::isfinite(wanted) && error <= kLargestTrustedError * std::fabs(wanted)) return;
    // A tie that falls the other way moves an integer by one step.
    if (IsInteger(exact_.dtype()) && high - low == 1) return;
    // A sum that cancels may be judged well, beside the tensor's larger elements.
    if (!larger_) larger_ = UpperQuartileSize(exact_);
    if (error <= kLargestTrustedError * *larger_) return;
    const bool is_open = low == -HUGE_VAL && high == HUGE_VAL;
    const bool says_nothing = !(high - low < 2 * std::max(std::fabs(wanted), *larger_));
    if (std::isnan(number)) {
      ++nans_;
    } else if (!is_open && (number == low || number == high || std::isinf(wanted))) {
      jumps_ += high - low >= std::max(std::fabs(wanted), *larger_) ? 1 : 0;
    } else {
      ++(says_nothing ? unbounded_ : loosely_bounded_);
    }
  }

  std::optional<Verdict> Doubt() const {
    if (std::optional<Verdict> doubt =
            DoubtAboutWideBounds(jumps_ + unbounded_, nans_, exact_.size()))
      return doubt;
    if (unbounded_ == 0 && loosely_bounded_ <= exact_.size() / 100) return std::nullopt;
    return Verdict{Verdict::kInconclusive,
                   StrCat("it is off by more than 5% in ", unbounded_ + loosely_bounded_,
                          " of its ", exact_.size(), " elements, but rounding alone can do that")};
  }

 private:
  const Tensor& exact_;
  std::optional<double> larger_;
  int64_t nans_ = 0;
  // These are at an end of their range, as after a tie in Floor or an overflow.
  int64_t jumps_ = 0;
  int64_t unbounded_ = 0;
  int64_t loosely_bounded_ = 0;
};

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

  Misses misses;
  LargeErrors large(exact);
  for (int64_t i = 0; i < exact.size(); ++i) {
    const long double wanted = NumberAt(exact, i);
    const long double number = NumberAt(given, i);
    if (SameNumber(wanted, number)) continue;
    const long double low = NumberAt(bounds.low, i);
    const long double high = NumberAt(bounds.high, i);
    const bool is_open = low == -HUGE_VALL && high == HUGE_VALL;
    if (is_open || (low <= number && number <= high)) {
      large.Add(static_cast<double>(wanted), static_cast<double>(number), static_cast<double>(low),
                static_cast<double>(high));
      continue;
    }
    const auto error = static_cast<double>(std::fabs(number - wanted));
    const auto allowed = static_cast<double>(number > wanted ? high - wanted : wanted - low);
    misses.Add({i, std::isnan(error) ? HUGE_VAL : error, std::isfinite(allowed) ? allowed : 0});
  }
  ValueJudgement judgement{.accuracy = {.bound = MedianWidth(bounds, ElementScale(exact))}};
  if (misses.count > 0) {
    judgement.fault = DescribeMisses(misses, exact, given) + "with what rounding explains";
  } else {
    judgement.doubt = large.Doubt();
  }
  return judgement;
}

}  // namespace assay
