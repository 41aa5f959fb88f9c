#include <cstdio>
#include <utility>

#include "assay/base/subprocess.h"
#include "assay/tools/assay/selection.h"

namespace assay {
namespace {

int List(const Invocation& invocation) {
  std::vector<CaseSource> cases = SelectCases(invocation);
  const auto scheduler = MakeWorkerScheduler(PluginSettings(), {ExecutablePath()});
  const Matrix matrix = SelectCells(std::move(cases), *scheduler).matrix;
  for (const CaseSource& source : matrix.cases()) {
    for (const Cell& cell : matrix.CellsOf(source)) std::puts(cell.name.c_str());
  }
  return kExitOk;
}

}  // namespace

Command ListCommand() {
  return {"list",    "CASE...",        "Prints the name of each cell that `run` would run",
          kCaseHelp, SelectionFlags(), List};
}

}  // namespace assay
