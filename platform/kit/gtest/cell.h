// Public: runs one cell in a test exactly as `assay run` does, on a worker, so that a crash or a
// hang is a result too. Only plugins in libraries take part, and no stub of the test's own.
#ifndef ASSAY_GTEST_CELL_H_
#define ASSAY_GTEST_CELL_H_

#include <string>
#include <vector>

#include "assay/gtest/execution.h"
#include "assay/onnx/model.h"

namespace assay {

struct CellSetup {
  std::string backend;
  Options backend_options;
  int level = 0;
  // These are the flags of `assay run` that say how a cell runs, under names such as "checkers",
  // "stubs", "plugins" and "skip_passes".
  Options options;
};

struct CellResult {
  // It is "pass", "fail", "crash" or another status of docs/running.md.
  std::string status;
  std::string message;
};

// One compiled model runs on each data set in turn. Inputs that a set leaves out are faked. It
// throws if the setup names something that does not exist.
CellResult RunCell(const Model& model, const std::vector<NamedValues>& data_sets,
                   const CellSetup& setup);

// Does the same for a case folder, which it finds as ReadCaseBeside() does.
CellResult RunCellBeside(const std::string& source, const std::string& folder,
                         const CellSetup& setup);

}  // namespace assay

#endif  // ASSAY_GTEST_CELL_H_
