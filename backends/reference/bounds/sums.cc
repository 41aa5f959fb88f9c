// The formula for sums and means.
#include <algorithm>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/bounds/sum_error.h"
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// Returns the range of the absolute value to a power.
Range PowerOfSize(const Range& range, double power) {
  const auto raised = [&](double number) { return std::pow(std::fabs(number), power); };
  const DType dtype = range.dtype();
  return {Map<double>(range.exact, dtype, raised),
          Zip<double>(range.low, range.high, dtype,
                      [&](double low, double high) {
                        return low < 0 && high > 0 ? 0 : std::min(raised(low), raised(high));
                      }),
          Map<double>(MagnitudeOf(range), dtype, raised)};
}

// Returns how far each result may be from the sum of the terms that the backend has.
Array SummingError(const NodeRanges& node, const Ranges& terms, const Array& sums,
                   const Array& totals) {
  const operators::ErrorBound& bound = node.bound;
  const DType working =
      bound.has_narrow_sums && node.narrow_roundoff() > 0 ? node.held_type() : node.working_type();
  const double roundoff = Roundoff(working);
  const double divisor = bound.takes_mean ? bound.terms : 1;
  double unit = HUGE_VAL;
  for (const std::optional<Range>& term : terms) {
    if (term && IsFloat(term->dtype()))
      unit = term->is_point() ? std::min(unit, CommonUnit(term->exact.reals())) : 0;
  }
  std::optional<Rows> rows;
  if (!bound.axes.empty()) rows.emplace(terms[0].value().exact, AxesOfRows(node));
  const bool is_one_row_each = rows && rows->count() == sums.size();

  Array error(sums.dtype(), sums.dims());
  for (int64_t i = 0; i < error.size(); ++i) {
    const double total = totals.reals()[i];
    Require(total * divisor <= LargestFinite(working), "a partial sum may overflow");
    // A mean may be taken of terms that have been divided, which are then no longer exact.
    if (!bound.takes_mean && SumsAreExact(unit, total, working)) continue;
    const double peak = (total + std::fabs(sums.reals()[i])) / 2;
    const double in_step = is_one_row_each ? SumError(rows->row<double>(i), working) / divisor
                                           : LargestErrorInStep(bound.terms, peak, roundoff);
    double& own = error.mutable_reals()[i];
    own = std::max(RandomSumError(bound.terms, peak, roundoff), in_step);
    if (bound.takes_mean || bound.power > 1) own += 2 * roundoff * total;
    if (bound.power > 1) own += node.narrow_roundoff() * total;
    if (total > 0 && bound.terms + bound.power > 1) own += bound.terms * node.tiny();
  }
  return error;
}

}  // namespace

Ranges SumRanges(const NodeRanges& node) {
  const operators::ErrorBound& bound = node.bound;
  Node summing = node.node;
  if (bound.power > 0) summing.op = "ReduceSum";
  Ranges terms = node.inputs;
  for (std::optional<Range>& term : terms) {
    if (!term) continue;
    Require(IsFloat(term->dtype()) ? IsFinite(*term) : term->is_point(), "a term is not finite");
    if (IsFloat(term->dtype()) && bound.power > 0) term = PowerOfSize(*term, bound.power);
  }
  const auto sum_of = [&](const auto& pick) {
    Data data;
    for (const std::optional<Range>& term : terms)
      data.push_back(!term ? Datum() : IsFloat(term->dtype()) ? pick(*term) : term->exact);
    return RunUnrounded(summing, data)[0].array();
  };
  const Range sums(sum_of([](const Range& term) { return term.exact; }),
                   sum_of([](const Range& term) { return term.low; }),
                   sum_of([](const Range& term) { return term.high; }));
  Require(IsFinite(sums), "a sum is not finite");
  const Array error = SummingError(node, terms, sums.exact, sum_of(MagnitudeOf));

  const bool has_last_step = bound.takes_mean || bound.root > 1;
  const double relative =
      has_last_step ? 2 * node.narrow_roundoff() + 4 * node.working_roundoff() : 0;
  const double absolute = 2 * node.working_roundoff() * bound.even_at_zero;
  Range range = WithEnds(sums, [&](size_t i, double& low, double& high) {
    low -= error.reals()[i] + absolute;
    high += error.reals()[i] + absolute;
    if (bound.root > 1) {
      low = std::pow(std::max(low, 0.0), 1 / bound.root);
      high = std::pow(high, 1 / bound.root);
    }
    low -= relative * std::fabs(low);
    high += relative * std::fabs(high);
  });
  return {Range(node.result(), range.low, range.high)};
}

}  // namespace assay::reference
