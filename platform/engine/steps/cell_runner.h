// Runs one cell of a prepared case, and judges it.
#ifndef ASSAY_ENGINE_STEPS_CELL_RUNNER_H_
#define ASSAY_ENGINE_STEPS_CELL_RUNNER_H_

#include <memory>
#include <vector>

#include "assay/engine/options/failure.h"
#include "assay/engine/steps/executor.h"
#include "assay/engine/steps/prepared_case.h"

namespace assay {

struct CellRun {
  Outcome outcome{Status::kPass};
  // It is empty if the cell never reached its backend.
  Execution execution;
  // It means the same as in a Result.
  std::string judged_by;
  // The cell fails only if these have run in the same process before it.
  std::vector<CellOfCase> earlier_cells;
  // This time went into waiting, starting processes and repeating a failure. It is no cell's.
  double overhead_seconds = 0;
  // This is the case with the inputs that the backend fed itself, or null if none of them differs.
  std::shared_ptr<PreparedCase> as_fed;
};

// These let a checker use the backend further, and mean the same as in Evidence.
struct FurtherRuns {
  decltype(Evidence::run_again) run_again;
  decltype(Evidence::run_graph) run_graph;
};

// Has every checker judge every data set that ran. Returns the failures, or else the first doubt,
// or else the first note.
Outcome JudgeExecution(PreparedCase& prepared, const Execution& execution,
                       const FurtherRuns& further, const RunContext& context);

// Runs the cell and, if it fails, finds out whether an earlier cell is the cause. A timeout of 0 is
// none. `is_trial` keeps a cell that no command could run again out of the others' processes.
CellRun RunAndDiagnoseCell(PreparedCase& prepared, const CellOfCase& cell, double timeout_seconds,
                           bool is_trial, const RunContext& context);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CELL_RUNNER_H_
