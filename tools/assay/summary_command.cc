#include <cstdio>

#include "assay/base/error.h"
#include "assay/results/summary/run_summary.h"
#include "assay/tools/assay/command.h"

namespace assay {
namespace {

int PrintSummary(const Request& request) {
  if (request.operands.size() != 1) throw InvalidInput("name one output folder, such as assay-out");
  std::fputs(SummaryOfRun(request.operands[0]).c_str(), stdout);
  return kExitOk;
}

}  // namespace

Command SummaryCommand() {
  return {"summary",
          "DIR",
          "Prints a short summary of a run in Markdown",
          "DIR is an output folder. The summary suits a pull request's comment or a CI job's\n"
          "page. It exits with 0 however the run went.\n",
          {},
          PrintSummary};
}

}  // namespace assay
