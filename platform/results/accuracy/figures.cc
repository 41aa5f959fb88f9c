#include "assay/results/accuracy/figures.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {
namespace {

void KeepWorst(const Accuracy& row, std::optional<Accuracy>& worst) {
  if (!worst) worst = row;
  worst->worst_error = std::max(worst->worst_error, row.worst_error);
  worst->cosine = std::min(worst->cosine, row.cosine);
  worst->signal_to_noise = std::min(worst->signal_to_noise, row.signal_to_noise);
  worst->bound = std::max(worst->bound, row.bound);
}

// Where the bound is zero or unknown, the error alone ranks the row.
std::pair<double, double> NearnessToBound(const Accuracy& row) {
  const double error = std::isnan(row.worst_error) ? INFINITY : row.worst_error;
  if (error == 0 || row.bound < 0) return {0, error};
  return {row.bound > 0 && std::isfinite(error) ? error / row.bound : INFINITY, error};
}

std::string SpellError(double error) {
  if (error == 0) return "0";
  char text[32];
  std::snprintf(text, sizeof(text), "%.1e", error);
  return text;
}

}  // namespace

std::vector<Accuracy> RowsToStore(const Result& result) {
  const std::vector<Accuracy>& rows = result.accuracy;
  if (rows.size() <= kMostStoredRows) return rows;
  std::vector<bool> is_dropped(rows.size());
  std::vector<Accuracy> rests;
  for (const bool is_layer : {false, true}) {
    std::vector<size_t> ranked;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].is_layer == is_layer && !rows[i].value.empty()) ranked.push_back(i);
    }
    if (ranked.size() <= kMostStoredRows) continue;
    std::ranges::stable_sort(ranked, std::greater(), [&](size_t i) {
      return std::pair(rows[i].value == result.wrong_value, NearnessToBound(rows[i]));
    });
    std::optional<Accuracy> rest;
    for (size_t rank = kMostStoredRows; rank < ranked.size(); ++rank) {
      is_dropped[ranked[rank]] = true;
      KeepWorst(rows[ranked[rank]], rest);
    }
    rest->value.clear();
    rest->op = Counted(static_cast<int64_t>(ranked.size() - kMostStoredRows),
                       is_layer ? "other layer" : "other output");
    rests.push_back(*rest);
  }
  std::vector<Accuracy> kept;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!is_dropped[i]) kept.push_back(rows[i]);
  }
  kept.insert(kept.end(), rests.begin(), rests.end());
  return kept;
}

std::vector<Accuracy> SummaryOf(const std::vector<Accuracy>& rows) {
  std::optional<Accuracy> worst[2];
  for (const Accuracy& row : rows) KeepWorst(row, worst[row.is_layer]);
  std::vector<Accuracy> summary;
  for (std::optional<Accuracy>& row : worst) {
    if (!row) continue;
    row->value = row->is_layer ? "layers" : "outputs";
    row->op.clear();
    summary.push_back(std::move(*row));
  }
  return summary;
}

std::vector<std::string> SpellFigures(const Accuracy& row) {
  return {SpellError(row.worst_error), Fixed(row.cosine, 6),
          row.signal_to_noise == INFINITY ? "exact" : Fixed(row.signal_to_noise, 1) + " dB",
          row.bound < 0 ? "-" : SpellError(row.bound)};
}

std::string DescribeRow(const Accuracy& row) {
  if (row.value.empty()) return OneLine(Printable("the worst of " + row.op));
  const std::string kind = !row.is_layer ? "output" : row.op.empty() ? "value" : row.op + " ->";
  return OneLine(Printable(StrCat(kind, " '", row.value, "'")));
}

}  // namespace assay
