// From the flags that commands share to plugins and a matrix.
#ifndef ASSAY_TOOLS_ASSAY_SELECTION_H_
#define ASSAY_TOOLS_ASSAY_SELECTION_H_

#include <memory>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/matrix/matrix.h"
#include "assay/sched/scheduler.h"
#include "assay/tools/assay/command.h"

namespace assay {

inline constexpr char kCaseHelp[] =
    "A CASE is a folder in ONNX's backend-test layout, a folder to search for such\n"
    "folders and for loose models, a .onnx or .onnxtxt file, or one of ONNX's own\n"
    "suites: onnx:node, onnx:pytorch, onnx:simple, onnx:models. Each case gives one\n"
    "cell, <case>__<backend>_O<level>, for each backend and level.\n";

// The flags that choose cells.
std::vector<std::string> SelectionFlags();

// With just the plugins filled in.
RunSettings PluginSettings();

struct Selection {
  Catalog catalog;
  Shard shard;
  Matrix matrix;
};

// Throws if there is no case, or if an argument names nothing.
std::vector<CaseSource> SelectCases(const Invocation& invocation);
// Throws if no cell is left, in any shard.
Selection SelectCells(std::vector<CaseSource> cases, Scheduler& scheduler);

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
