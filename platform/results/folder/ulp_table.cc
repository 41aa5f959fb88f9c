#include "assay/results/folder/ulp_table.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/folder/findings.h"
#include "assay/results/folder/folder_entries.h"

namespace assay {

void UlpTable::Add(const Key& key, const Row& more) {
  Row& row = rows_[key];
  const int64_t outputs = row.outputs + more.outputs;
  if (more.worst > row.worst || (more.worst == row.worst && more.worst_graph < row.worst_graph))
    row = more;
  row.outputs = outputs;
}

void UlpTable::AddFolder(const std::string& folder) {
  const std::string path = StrCat(folder, "/", kUlpsFile);
  if (!std::filesystem::exists(path)) return;
  for (const std::string& line : Split(ReadFile(path), '\n')) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() != 7 || !fields[3].starts_with('O')) continue;
    Add({fields[0], fields[1], fields[2], ParseNumber<int>(fields[3].substr(1)).value_or(0)},
        {ParseNumber<uint32_t>(fields[4]).value_or(0), ParseNumber<double>(fields[5]).value_or(-1),
         GraphNumberOf(fields[6])});
  }
}

std::vector<std::vector<std::string>> UlpTable::Lines(size_t most) const {
  constexpr double kLongestInFull = 1e6;
  std::vector<std::vector<std::string>> lines = {
      {"operator", "dtype", "backend", "level", "outputs", "worst_ulps", "in"}};
  std::vector<std::pair<Key, Row>> rows(rows_.begin(), rows_.end());
  if (rows.size() > most) {
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return -row.second.worst; });
    rows.resize(most);
  }
  for (const auto& [key, row] : rows) {
    const auto& [op, dtype, backend, level] = key;
    char ulps[32];
    std::snprintf(ulps, sizeof(ulps), row.worst < kLongestInFull ? "%.1f" : "%.1e", row.worst);
    lines.push_back({op, dtype, backend, StrCat("O", level), StrCat(row.outputs), ulps,
                     StrCat("graph_", row.worst_graph)});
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
