// Runs one cell of a prepared case.
#ifndef ASSAY_ENGINE_STEPS_CELL_RUNNER_H_
#define ASSAY_ENGINE_STEPS_CELL_RUNNER_H_

#include <vector>

#include "assay/engine/options/failure.h"
#include "assay/engine/steps/executor.h"
#include "assay/engine/steps/prepared_case.h"

namespace assay {

struct CellRun {
  Outcome outcome{Status::kPass};
  // It is empty if the cell never reached its backend.
  Execution execution;
  // As in a Result.
  std::string judged_by;
  // The cell fails only if these have run in the same process before it.
  std::vector<CellOfCase> earlier_cells;
  // The time that went into waiting, starting processes and repeating a failure. It is no cell's.
  double overhead_seconds = 0;
};

// Runs the cell once. A timeout of 0 is none.
CellRun RunCell(PreparedCase& prepared, const Mode& mode, double timeout_seconds,
                const RunContext& context);

// The same, but if it fails, also finds out whether an earlier cell is the cause.
CellRun RunAndDiagnoseCell(PreparedCase& prepared, const CellOfCase& cell, double timeout_seconds,
                           const RunContext& context);

// Fills in all that the result has to say of the run, except its whole time.
void CopyToResult(const CellRun& run, Result& result);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CELL_RUNNER_H_
