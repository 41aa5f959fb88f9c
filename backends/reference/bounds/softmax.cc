// The formula for Softmax and LogSoftmax.
#include <algorithm>
#include <numeric>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/bounds/sum_error.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// An exponential may scale a score and the largest one before it subtracts them, if they are no
// farther from zero than this. No kernel may do so with a mask such as -1e9.
constexpr double kLargestOffset = 64;

// These are the ends of the ranges of one row.
struct RowEnds {
  std::span<double> low;
  std::span<double> high;
};

// An online softmax rescales its sum at each new maximum. Returns how often that happens to the
// average term, weighted by its size.
double MeanRescalings(std::span<const double> terms) {
  double largest = 0;
  double sum = 0;
  double rescaled = 0;
  for (const double term : terms) {
    if (term > largest) rescaled += sum;
    largest = std::max(largest, term);
    sum += term;
  }
  return rescaled / sum;
}

// However wide the range of each probability is, those of a row add up to 1.
bool AddsUpToOne(std::span<const double> row, const NodeRanges& node) {
  const auto count = static_cast<double>(row.size());
  const double allowed = 8 * Roundoff(node.held_type()) +
                         (4 * count + 256) * node.working_roundoff() +
                         count * SmallestNormal(node.held_type());
  return std::fabs(std::accumulate(row.begin(), row.end(), 0.0) - 1) <= allowed;
}

// Turns the ends of the scores into those of the logarithms of their softmax.
void TakeLogarithmicEnds(std::span<const double> scores, RowEnds ends, const NodeRanges& node) {
  const double roundoff = node.working_roundoff();
  const double narrow = node.narrow_roundoff();
  const double largest = std::ranges::max(scores);
  const double top = std::ranges::max(ends.high);
  Require(std::isfinite(largest) && std::isfinite(top) &&
              std::isfinite(std::ranges::max(ends.low)) &&
              std::ranges::none_of(scores, [](double score) { return std::isnan(score); }),
          "a row has no finite maximum");
  std::vector<double> terms(scores.size());
  double sum = 0;
  double low_sum = 0;
  double high_sum = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    sum += terms[i] = std::exp(scores[i] - largest);
    ends.low[i] -= top;
    ends.high[i] -= top;
    if (std::isfinite(scores[i])) {
      const double gap = largest - scores[i];
      const double sizes = std::fabs(scores[i]) + std::fabs(largest);
      const double error = roundoff * (2 * gap + std::min(sizes, kLargestOffset)) + narrow * gap;
      ends.low[i] -= error;
      ends.high[i] += error;
    }
    low_sum += std::exp(ends.low[i]);
    high_sum += std::exp(ends.high[i]);
  }
  // The library's error counts above and below the line, and again in a last rescaling.
  const double own = SumError(terms, node.working_type()) / sum +
                     (3 * operators::kLibraryError + 3 * MeanRescalings(terms)) * roundoff +
                     2 * narrow;
  // A result is least when its own score is least and all the others are greatest.
  const auto logarithm = [](double score, double others) {
    if (score == -HUGE_VAL) return score;
    return others <= 0 ? 0 : std::min(score - std::log(std::exp(score) + others), 0.0);
  };
  // The sum of the others is taken as a difference, which may cancel.
  high_sum *= 1 + 0x1p-50;
  low_sum *= 1 - 0x1p-50;
  for (size_t i = 0; i < scores.size(); ++i) {
    const double low = logarithm(ends.low[i], high_sum - std::exp(ends.high[i]));
    ends.high[i] = logarithm(ends.high[i], low_sum - std::exp(ends.low[i])) + own;
    ends.low[i] = low - own;
  }
}

}  // namespace

Ranges SoftmaxRanges(const NodeRanges& node) {
  if (node.result().size() == 0) return {Range(node.result())};
  const Ints axes = AxesOfRows(node);
  const Rows scores(node[0].exact, axes);
  const Rows lows(node[0].low, axes);
  const Rows highs(node[0].high, axes);
  Array low(node.result().dtype(), {scores.count(), scores.length()});
  Array high = low.Clone();
  std::optional<Rows> answer;
  if (const Tensor* own = node.answer(0); own && node.node.op == "Softmax" && !node[0].is_point() &&
                                          Type::Of(*own) == node.exact[0].type())
    answer.emplace(Array::Widen(*own), axes);
  for (int64_t row = 0; row < scores.count(); ++row) {
    const RowEnds ends{low.mutable_reals().subspan(row * scores.length(), scores.length()),
                       high.mutable_reals().subspan(row * scores.length(), scores.length())};
    // No error in the scores explains a wrong sum.
    const bool is_strict = answer && !AddsUpToOne(answer->row<double>(row), node);
    std::ranges::copy((is_strict ? scores : lows).row<double>(row), ends.low.begin());
    std::ranges::copy((is_strict ? scores : highs).row<double>(row), ends.high.begin());
    TakeLogarithmicEnds(scores.row<double>(row), ends, node);
  }
  const Range logarithms(node.result(), scores.Restore(low), scores.Restore(high));
  if (node.node.op == "LogSoftmax") {
    const double share = 4 * node.working_roundoff() + node.narrow_roundoff();
    return {Widened(logarithms, [&](double end) { return share * std::fabs(end); })};
  }
  const double underflow = std::max(2 * node.tiny(), DecodeFloat(node.held_type(), 1) / 2);
  return {WithEnds(logarithms, [&](size_t, double& least, double& most) {
    least = std::max(std::exp(least) - underflow, 0.0);
    most = most == -HUGE_VAL ? 0 : std::exp(most) + underflow;
  })};
}

}  // namespace assay::reference
