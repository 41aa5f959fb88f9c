#include "assay/workflows/fuzz/ulps.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"

namespace assay {

double WorstUlps(const Tensor& actual, const Tensor& expected) {
  const DType dtype = expected.dtype();
  const double smallest = DecodeFloat(dtype, 1);
  double worst = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double got = actual.GetDouble(i);
    const double wanted = expected.GetDouble(i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (!std::isfinite(got) || !std::isfinite(wanted)) return INFINITY;
    const double spacing = wanted == 0 ? 0 : std::ldexp(Epsilon(dtype), std::ilogb(wanted));
    worst = std::max(worst, std::abs(got - wanted) / std::max(spacing, smallest));
  }
  return worst;
}

void UlpTable::Add(const Trial& trial, int64_t graph_number) {
  const Result& result = trial.result;
  for (size_t i = 0; i < std::min(trial.actual.size(), trial.expected.size()); ++i) {
    const Type type = TypeOf(trial.expected[i]);
    if (!type.is_tensor() || !IsFloat(type.dtype) || TypeOf(trial.actual[i]) != type) continue;
    Row& row = rows_[{StrJoin(result.facts.operators, "+"), ToString(type.dtype),
                      result.cell.mode.backend.name + (result.simulated ? " (simulated)" : ""),
                      result.cell.mode.level}];
    ++row.outputs;
    const double ulps = WorstUlps(trial.actual[i].tensor(), trial.expected[i].tensor());
    if (ulps < row.worst || (ulps == row.worst && graph_number > row.worst_graph)) continue;
    row.worst = ulps;
    row.worst_graph = graph_number;
  }
}

std::vector<std::vector<std::string>> UlpTable::Lines(size_t most) const {
  constexpr double kLongestInFull = 1e6;
  std::vector<std::vector<std::string>> lines = {
      {"operator", "dtype", "backend", "level", "outputs", "worst_ulps", "in"}};
  std::vector<std::pair<decltype(rows_)::key_type, Row>> rows(rows_.begin(), rows_.end());
  if (rows.size() > most) {
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return -row.second.worst; });
    rows.resize(most);
  }
  for (const auto& [key, row] : rows) {
    const auto& [op, dtype, backend, level] = key;
    char ulps[32];
    std::snprintf(ulps, sizeof(ulps), row.worst < kLongestInFull ? "%.1f" : "%.1e", row.worst);
    lines.push_back({Printable(OneLine(op)), dtype, backend, StrCat("O", level),
                     StrCat(row.outputs), ulps, StrCat("graph_", row.worst_graph)});
  }
  return lines;
}

std::string UlpTable::ToTsv() const {
  std::string text;
  for (const std::vector<std::string>& line : Lines(rows_.size()))
    text += StrJoin(line, "\t") + "\n";
  return text;
}

std::string UlpTable::ToText() const {
  constexpr size_t kMostRows = 24;
  std::vector<std::vector<std::string>> lines = Lines(kMostRows);
  for (size_t column = 0; column + 1 < lines[0].size(); ++column) {
    size_t width = 0;
    for (const std::vector<std::string>& line : lines) width = std::max(width, line[column].size());
    for (std::vector<std::string>& line : lines) line[column].resize(width, ' ');
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) text += StrJoin(line, "  ") + "\n";
  if (rows_.size() > kMostRows)
    text += StrCat("and ", rows_.size() - kMostRows, " rows that are no worse\n");
  return text;
}

}  // namespace assay
