// From operands, a suite file and the flags that commands share to plugins and a matrix.
#ifndef ASSAY_TOOLS_ASSAY_SELECTION_H_
#define ASSAY_TOOLS_ASSAY_SELECTION_H_

#include <map>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/engine/workers/scheduler.h"
#include "assay/matrix/matrix.h"
#include "assay/matrix/suite/suite.h"
#include "assay/tools/assay/command.h"

namespace assay {

inline constexpr char kCaseHelp[] =
    "A CASE is a folder in ONNX's backend-test layout, a folder to search for such\n"
    "folders and for loose models, a model's file, a suite file (.toml), or\n"
    "one of ONNX's own suites: onnx:node, onnx:pytorch, onnx:simple, onnx:models. Each\n"
    "case gives one cell, <case>__<backend>_O<level>, for each backend and level, with\n"
    "_<value> for each further axis. Flags override a suite file.\n";

// The flags that choose cells.
std::vector<std::string> SelectionFlags();

// With just the plugins filled in.
RunSettings PluginSettings();

// What is asked for, before any plugin has had its say.
struct Request {
  // Empty if there is no suite file, but for its cases: those are all the operands'.
  Suite suite;
  std::vector<CaseSource> cases;
  // With the flags' in place of the suite's.
  std::vector<AxisSpec> axes;
  std::vector<std::string> filters;
  Shard shard;
  // For DigestOfCase(); 0 if the digests are not wanted.
  int digest_threads = 0;
};

// With the flags' in place of the suite's.
std::vector<AxisSpec> AxesOf(const Suite& suite);

// The operands' cases, with a suite file standing for its own.
std::vector<CaseSource> CasesOf(const Invocation& invocation);

// Gives each flag that was left out the suite's value. Throws if there is no case, or if an
// argument names nothing.
Request ReadRequest(const Invocation& invocation);

// Whether a case is among the results in an output folder, which a new run there would remove.
bool HoldsACase(const std::string& out, const std::vector<CaseSource>& cases);

struct ModeSelection {
  Catalog catalog;
  Modes modes;
  // "llvm_cpu[0, 3] ascend[0]".
  std::string summary;
};

ModeSelection SelectModes(std::vector<AxisSpec> axes, Scheduler& scheduler);

struct Selection {
  Catalog catalog;
  Shard shard;
  Matrix matrix;
  // All that chose the cells and dealt them, for a run's identity.
  std::map<std::string, std::string> choices;
};

// Throws if no cell is left, in any shard.
Selection SelectCells(Request request, Scheduler& scheduler);

// Calls `parse`, and puts the flag's name before any error.
template <typename Parse>
auto ParseFlag(const char* flag, const std::string& value, Parse parse) {
  try {
    return parse(value);
  } catch (const Error& error) {
    throw error.In("--", flag);
  }
}

// Throws if there is none.
std::vector<ComponentSpec> ParseSomeComponents(const std::string& text);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_SELECTION_H_
