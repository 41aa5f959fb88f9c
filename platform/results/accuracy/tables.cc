#include "assay/results/accuracy/tables.h"

#include <algorithm>
#include <vector>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/accuracy/figures.h"

namespace assay {
namespace {

std::string FigureColumns(const std::vector<std::string>& figures) {
  constexpr size_t kWidths[] = {11, 9, 12, 8};
  std::string line;
  for (size_t i = 0; i < figures.size(); ++i) {
    line.append(kWidths[i] - std::min(kWidths[i], figures[i].size()), ' ');
    line += figures[i] + "  ";
  }
  return line;
}

std::string FigureHeads() {
  return FigureColumns({"worst error", "cosine", "signal/noise", "bound"});
}

std::string CellColumns(std::string part, std::string status, const std::string& cell) {
  part.resize(9, ' ');
  status.resize(14, ' ');
  return StrCat(part, status, cell, "\n");
}

}  // namespace

std::string CellTableHead() { return FigureHeads() + CellColumns("of", "status", "cell"); }

std::string CellTableLines(const Result& result) {
  const std::string cell =
      OneLine(Printable(result.cell.name)) + (result.simulated ? " (simulated)" : "");
  std::string lines;
  for (const Accuracy& row : SummaryOf(result.accuracy))
    lines +=
        FigureColumns(SpellFigures(row)) + CellColumns(row.value, ToString(result.status), cell);
  return lines;
}

std::string LayerTable(const Result& result) {
  std::vector<Accuracy> rows = result.accuracy;
  std::ranges::stable_partition(rows, &Accuracy::is_layer);
  std::string text = FigureHeads() + "value\n";
  bool is_marked = result.wrong_value.empty();
  for (const Accuracy& row : rows) {
    const bool is_wrong = !is_marked && row.value == result.wrong_value;
    is_marked |= is_wrong;
    text += StrCat(FigureColumns(SpellFigures(row)), DescribeRow(row),
                   is_wrong ? "  <- the first wrong value" : "", "\n");
  }
  return text;
}

}  // namespace assay
