#include "assay/base/process/interrupt.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/triage/triage_cells.h"

namespace assay {
namespace {

int TriageCase(const Request& request) {
  CatchInterrupts();
  return TriageOneCase(request) ? kExitOk : kExitFailures;
}

}  // namespace

Command TriageCommand() {
  return {"triage",
          "CASE",
          "Finds a failure's first wrong node, smallest case and guilty passes",
          "For a wrong result, an error, a crash or a hang. It takes the first cell of the\n"
          "case that fails, from the highest level down, and writes triage.json, summary.md,\n"
          "reduced/ and reduced_test.cc. Exits with 0 if it triaged a failure, 1 if the case\n"
          "does not fail or rounding explains its failure, and 2 if the request was refused or no\n"
          "cell reached a verdict.\n",
          WithCellFlags("triage",
                        {"backends", "opt", "axes", "also", "filter", "jobs", "triage_seconds"},
                        {"memory_budget", "out"}),
          TriageCase};
}

}  // namespace assay
