// Runs one cell of a prepared case.
#ifndef ASSAY_RUN_CELL_RUNNER_H_
#define ASSAY_RUN_CELL_RUNNER_H_

#include <vector>

#include "assay/run/prepared_case.h"

namespace assay {

struct CellRun {
  Outcome outcome{Status::kPass};
  double compile_seconds = 0;
  double run_seconds = 0;
  // For each data set that ran.
  std::vector<std::vector<Value>> actual;
  Attachments attachments;
  // Null if it got none.
  const Device* device = nullptr;
  // As in a Result.
  std::string judged_by;
};

CellRun RunCell(PreparedCase& prepared, const Mode& mode, const RunContext& context);

}  // namespace assay

#endif  // ASSAY_RUN_CELL_RUNNER_H_
