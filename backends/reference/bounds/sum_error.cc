#include "assay/backends/reference/bounds/sum_error.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "assay/backends/reference/precision.h"

namespace assay::reference {
namespace {

// With fewer terms, errors in step are no larger than those by chance.
constexpr double kFewestTermsInStep = 24;

// While a partial sum has the last place `step`, each addition loses what rounding its term to a
// multiple of `step` would. This returns the sum of those losses. The terms above and below the
// mean count apart, since a sorted sum meets them at different steps.
double LossAtStep(std::span<const double> terms, double mean, double step) {
  // Adding and subtracting this rounds a double to a whole number.
  constexpr double kShift = 0x1.8p52;
  const double inverse = 1 / step;
  double above = 0;
  double below = 0;
  for (const double term : terms) {
    const double steps = term * inverse;
    const double loss = ((steps + kShift) - kShift) - steps;
    above += term > mean ? loss : 0;
    below += term > mean ? 0 : loss;
  }
  return (std::fabs(above) + std::fabs(below)) * step;
}

}  // namespace

double RandomSumError(double terms, double peak, double roundoff) {
  return std::min(terms - 1, 1.5 * std::sqrt(terms)) * peak * roundoff;
}

double SumError(std::span<const double> terms, DType working) {
  double total = 0;
  double sum = 0;
  for (const double term : terms) {
    total += std::fabs(term);
    sum += term;
  }
  if (SumsAreExact(CommonUnit(terms), total, working)) return 0;
  const auto count = static_cast<double>(terms.size());
  const double peak = (total + std::fabs(sum)) / 2;
  const double roundoff = Roundoff(working);
  double error = RandomSumError(count, peak, roundoff);
  const double most = LargestErrorInStep(count, peak, roundoff);
  if (count < kFewestTermsInStep || working == DType::kFloat64) return std::max(error, most);
  // A backend may scale the terms first, so the steps between the powers of two are tried too.
  const double last_place = std::ldexp(Epsilon(working), std::ilogb(peak));
  for (int third = 0; error < most; ++third) {
    const double step = last_place * std::exp2(-third / 3.0);
    if (!(count * step > error)) break;
    error = std::max(error, std::min(1.5 * LossAtStep(terms, sum / count, step), most));
  }
  return error;
}

double CommonUnit(std::span<const double> numbers) {
  constexpr int kNone = 4096;
  int least = kNone;
  for (const double number : numbers) {
    if (number == 0) continue;
    const auto bits = std::bit_cast<uint64_t>(number);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1075;
    least = std::min(least, exponent + std::countr_zero(bits | uint64_t{1} << 52));
  }
  return least == kNone ? HUGE_VAL : std::ldexp(1.0, least);
}

bool SumsAreExact(double unit, double total, DType working) {
  return total == 0 || (unit >= SmallestNormal(working) && total * Epsilon(working) <= 2 * unit);
}

}  // namespace assay::reference
