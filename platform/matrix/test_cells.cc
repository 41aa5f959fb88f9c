#include "assay/matrix/test_cells.h"

#include "assay/base/text.h"
#include "assay/matrix/axes.h"

namespace assay {
namespace {

std::string PrefixOf(const CaseSource& program) {
  return program.named_alone ? "" : program.name + "/";
}

}  // namespace

std::string CellNameOfTest(const CaseSource& program, const ProgramTest& test) {
  return CellNamePart(PrefixOf(program) + test.name);
}

Cell CellOfTest(const CaseSource& program, const ProgramTest& test) {
  Cell cell{CellNameOfTest(program, test), {{std::string(kNoBackend)}}};
  for (const auto& [axis, mode] : test.modes) {
    if (axis == kBackendAxis) {
      cell.mode.backend.name = mode;
    } else if (axis == "level") {
      cell.mode.level = ParseNumber<int>(mode.substr(1)).value_or(0);
    } else {
      // Results store the level under the name "opt", which a project's own axis must not take.
      cell.mode.axes.push_back({axis == kLevelAxis ? axis + "_" : axis, mode});
    }
  }
  return cell;
}

std::string CaseNameOfTest(const CaseSource& program, const ProgramTest& test) {
  return PrefixOf(program) +
         test.name.substr(0, test.modes.empty() ? std::string::npos : test.name.find("__"));
}

}  // namespace assay
