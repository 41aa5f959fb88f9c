#include "assay/checker/similar_thresholds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"

namespace assay {
namespace {

double OptionWithin(const Options& options, const char* key, double fallback, double lowest,
                    double highest) {
  const double number = options.GetDouble(key, fallback);
  if (!(number >= lowest && number <= highest))
    throw InvalidInput("option ", key, " must be from ", lowest, " to ", highest);
  return number;
}

// It has as many decimals as it takes to show that the figure is below its threshold.
std::string Below(double figure, int decimals, double threshold, const char* unit = "") {
  while (decimals < 17 && ParseNumber<double>(Fixed(figure, decimals)) >= threshold) ++decimals;
  return StrCat(Fixed(figure, decimals), unit, " is below ", threshold, unit);
}

// Returns how many of the actual row's k largest are among the original's. Any element that ties
// with the original's k-th is one of those.
int64_t CountShared(std::span<const double> original, std::span<const double> actual, int64_t k) {
  std::vector<double> sorted(original.begin(), original.end());
  std::ranges::nth_element(sorted, sorted.begin() + k - 1, std::greater());
  std::vector<size_t> places(actual.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::nth_element(places, places.begin() + k - 1, [&](size_t a, size_t b) {
    return actual[a] != actual[b] ? actual[a] > actual[b] : a < b;
  });
  return std::count_if(places.begin(), places.begin() + k,
                       [&](size_t place) { return original[place] >= sorted[k - 1]; });
}

}  // namespace

// Noise of 17 dB gives a cosine of 0.99, so the two defaults differ only on a wrong scale.
SimilarityThresholds::SimilarityThresholds(const Options& options)
    : cosine_(OptionWithin(options, "cosine", 0.99, -1, 1)),
      decibels_(OptionWithin(options, "snr", 17, -300, 300)),
      top_k_(options.GetInt("top_k", 5)),
      is_top_k_stated_(options.Has("top_k")),
      agreement_(OptionWithin(options, "agreement", 0.8, 0, 1)) {
  if (top_k_ < 0) throw InvalidInput("option top_k must be 0 or more");
}

Accuracy SimilarityThresholds::Measure(const Tensor& original, const Tensor& actual) const {
  const auto widened = [](const Tensor& tensor) {
    return Tensor::FromDoubles(DType::kFloat64, tensor.dims(), tensor.ToDoubles());
  };
  Accuracy figures = original.dtype() == actual.dtype()
                         ? MeasureAccuracy(original, actual)
                         : MeasureAccuracy(widened(original), widened(actual));
  figures.bound = std::pow(10, -decibels_ / 20);
  return figures;
}

std::string SimilarityThresholds::OfNumbers(const Tensor& original, const Tensor& actual,
                                            const Accuracy& figures) const {
  const std::vector<double> wanted = original.ToDoubles();
  const std::vector<double> got = actual.ToDoubles();
  for (size_t i = 0; i < got.size(); ++i) {
    if (wanted[i] == got[i] || std::isnan(wanted[i])) continue;
    if (std::isfinite(wanted[i]) && std::isfinite(got[i])) continue;
    const auto index = static_cast<int64_t>(i);
    return StrCat("it has ", ElementToString(actual, index), " at ",
                  Coordinates(index, actual.dims()), ", where the original has ",
                  ElementToString(original, index));
  }
  std::vector<std::string> shortfalls;
  if (!(figures.cosine >= cosine_))
    shortfalls.push_back("cosine " + Below(figures.cosine, 4, cosine_));
  if (!(figures.signal_to_noise >= decibels_))
    shortfalls.push_back("signal-to-noise " + Below(figures.signal_to_noise, 1, decibels_, " dB"));
  return StrJoin(shortfalls, ", ");
}

std::string SimilarityThresholds::OfRanking(const Tensor& original, const Tensor& actual) const {
  // The last axis of an image holds no scores.
  constexpr int kHighestRankOfScores = 3;
  if (original.rank() == 0 || original.size() == 0 ||
      (!is_top_k_stated_ && original.rank() > kHighestRankOfScores))
    return "";
  const int64_t width = original.dims().back();
  // Any two rows would agree on most of a larger part.
  const int64_t k = std::min(top_k_, is_top_k_stated_ ? width : width / 2);
  if (k == 0) return "";
  const std::vector<double> wanted = original.ToDoubles();
  const std::vector<double> got = actual.ToDoubles();
  int64_t shared = 0;
  for (int64_t at = 0; at < original.size(); at += width)
    shared +=
        CountShared(std::span(wanted).subspan(at, width), std::span(got).subspan(at, width), k);
  const int64_t rows = original.size() / width;
  const double agreement = static_cast<double>(shared) / static_cast<double>(rows * k);
  return agreement >= agreement_
             ? ""
             : StrCat("top-", k, " agreement ", Below(agreement, 2, agreement_));
}

std::string SimilarityThresholds::OfLabels(const Tensor& original, const Tensor& actual) const {
  if (original.size() == 0) return "";
  int64_t equal = 0;
  for (int64_t i = 0; i < original.size(); ++i) {
    equal += original.dtype() == DType::kString
                 ? original.elements<std::string>()[i] == actual.elements<std::string>()[i]
                 : original.GetInt(i) == actual.GetInt(i);
  }
  const double agreement = static_cast<double>(equal) / static_cast<double>(original.size());
  return agreement >= agreement_ ? "" : "agreement " + Below(agreement, 2, agreement_);
}

}  // namespace assay
