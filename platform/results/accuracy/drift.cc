#include "assay/results/accuracy/drift.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "assay/base/str_cat.h"
#include "assay/results/accuracy/figures.h"

namespace assay {
namespace {

constexpr double kBfloat16Epsilon = 0x1p-7;
constexpr double kFloat16Epsilon = 0x1p-10;

uint64_t KeyOf(const Accuracy& row) { return std::hash<std::string>()(row.value) + row.is_layer; }

// Returns one unit in the last place of the coarsest float among the inputs and outputs. A model
// without any may still compute in float32.
double LastPlaceOf(const CaseFacts& facts) {
  const auto has = [&](const char* dtype) { return std::ranges::count(facts.dtypes, dtype) > 0; };
  if (has("bfloat16")) return kBfloat16Epsilon;
  if (has("float16")) return kFloat16Epsilon;
  return has("float64") && !has("float32") ? 0x1p-52 : 0x1p-23;
}

// A layer may have a narrower type than the model's inputs and outputs, which only its bound shows.
// An error beyond the bound that passed is one step of an integer, taken at a tie.
double LastPlaceOf(const Accuracy& row, double of_model) {
  if (!row.is_layer || row.bound < 0) return of_model;
  if (row.worst_error > row.bound && row.bound < of_model) return row.worst_error;
  for (const double epsilon : {kBfloat16Epsilon, kFloat16Epsilon}) {
    if (row.bound >= epsilon / 4) return std::max(of_model, epsilon);
  }
  return of_model;
}

// Returns by what factor the error grew. It is 1 unless the noise as a whole grew too, since the
// worst of many elements is partly luck.
double Growth(const Accuracy& from, const Accuracy& to, double last_place, double factor) {
  if (!(from.signal_to_noise - to.signal_to_noise >= 10 * std::log10(factor))) return 1;
  return to.worst_error / std::max(from.worst_error, LastPlaceOf(to, last_place));
}

// A last bit can flip one of a quantiser's ties, which moves the outputs by a whole step.
bool OnlyLayersCanTell(const Result& result) {
  return std::ranges::any_of(result.accuracy, &Accuracy::is_layer) &&
         std::ranges::any_of(result.facts.operators,
                             [](const std::string& op) { return op.ends_with("QuantizeLinear"); });
}

std::string DescribeMove(const Accuracy& before, const Accuracy& now) {
  const std::vector<std::string> from = SpellFigures(before);
  const std::vector<std::string> to = SpellFigures(now);
  return StrCat(DescribeRow(now), ": error ", from[0], " -> ", to[0], ", signal/noise ", from[2],
                " -> ", to[2]);
}

}  // namespace

AccuracyBaseline::AccuracyBaseline(const Result& result) {
  rows_.reserve(result.accuracy.size());
  for (const Accuracy& row : result.accuracy) {
    if (row.value.empty()) continue;
    rows_.push_back({KeyOf(row), static_cast<float>(std::min(row.worst_error, 1e38)),
                     static_cast<float>(row.signal_to_noise)});
  }
  std::ranges::sort(rows_, {}, &Row::key);
}

std::optional<Accuracy> AccuracyBaseline::Find(const Accuracy& row) const {
  const uint64_t key = KeyOf(row);
  const auto found = std::ranges::lower_bound(rows_, key, {}, &Row::key);
  if (found == rows_.end() || found->key != key) return std::nullopt;
  return Accuracy{.is_layer = row.is_layer,
                  .worst_error = found->worst_error,
                  .signal_to_noise = found->signal_to_noise,
                  .bound = row.bound};
}

std::optional<Drift> AccuracyBaseline::DriftTo(const Result& now, double factor) const {
  const double last_place = LastPlaceOf(now.facts);
  for (const bool is_worse : {true, false}) {
    std::string output;
    std::string layer;
    double most = factor;
    for (const Accuracy& row : now.accuracy) {
      const std::optional<Accuracy> before = Find(row);
      if (!before) continue;
      const double growth = is_worse ? Growth(*before, row, last_place, factor)
                                     : Growth(row, *before, last_place, factor);
      if (row.is_layer && growth > factor && layer.empty()) {
        layer = "first at " + DescribeMove(*before, row);
      } else if (!row.is_layer && growth > most) {
        most = growth;
        output = DescribeMove(*before, row);
      }
    }
    if (layer.empty() && (output.empty() || OnlyLayersCanTell(now))) continue;
    return Drift{is_worse, StrCat(output, output.empty() || layer.empty() ? "" : "; ", layer)};
  }
  return std::nullopt;
}

}  // namespace assay
