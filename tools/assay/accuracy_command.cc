#include <algorithm>
#include <cstdio>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/filter.h"
#include "assay/results/accuracy/tables.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/command.h"

namespace assay {
namespace {

int PrintAccuracy(const Request& request) {
  const std::vector<std::string>& operands = request.operands;
  if (operands.empty() || operands.size() > 2)
    throw InvalidInput("name an output folder, such as assay-out, and at most one filter");
  const std::string& folder = operands[0];
  const std::string filter = operands.size() == 2 ? operands[1] : "*";
  if (!ReadRun(folder).complete)
    std::fprintf(stderr, "assay: the run in %s is unfinished\n", Printable(folder).c_str());

  std::vector<std::pair<std::string, std::string>> lines_by_cell;
  std::string layers;
  int64_t without_figures = 0;
  ReadResults(folder, [&](const Result& result) {
    if (!FilterAccepts(filter, result.cell.name)) return;
    if (result.accuracy.empty()) {
      ++without_figures;
      return;
    }
    if (lines_by_cell.empty()) layers = LayerTable(result);
    lines_by_cell.emplace_back(result.cell.name, CellTableLines(result));
  });
  if (lines_by_cell.empty() && without_figures == 0)
    throw InvalidInput("no cell in ", folder, " matches ", ShellQuote(filter));
  if (lines_by_cell.empty()) {
    throw InvalidInput("there are no figures for ", Counted(without_figures, "cell"),
                       ": a cell has them only if a checker compared its values");
  }

  std::ranges::sort(lines_by_cell);
  std::fputs(CellTableHead().c_str(), stdout);
  for (const auto& [cell, lines] : lines_by_cell) std::fputs(lines.c_str(), stdout);
  if (lines_by_cell.size() == 1) std::fputs(("\n" + layers).c_str(), stdout);
  if (without_figures > 0)
    std::printf("\nthere are no figures for %s\n", Counted(without_figures, "more cell").c_str());
  return kExitOk;
}

}  // namespace

Command AccuracyCommand() {
  return {"accuracy",
          "DIR [FILTER]",
          "Prints how accurate each cell was, and each layer of one",
          "DIR is an output folder, and FILTER chooses cells as `run --filter` does. Each judged\n"
          "cell has its worst error, cosine, signal-to-noise ratio and bound. The bound is the\n"
          "size of bug that would have passed. If just one cell is chosen, a table of its layers\n"
          "and outputs follows.\n",
          {},
          PrintAccuracy};
}

}  // namespace assay
