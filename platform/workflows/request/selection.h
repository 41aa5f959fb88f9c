// Turns a plan's backends, levels, axes, filters and shard into a matrix.
#ifndef ASSAY_WORKFLOWS_REQUEST_SELECTION_H_
#define ASSAY_WORKFLOWS_REQUEST_SELECTION_H_

#include <map>
#include <string>
#include <vector>

#include "assay/workflows/request/request.h"

namespace assay {

inline constexpr char kDefaultBackends[] = "llvm_cpu";
inline constexpr char kDefaultLevels[] = "0,3";

struct ModeSelection {
  Catalog catalog;
  Modes modes;
  // It reads like "llvm_cpu[0, 3] ascend[0]".
  std::string summary;
};

ModeSelection SelectModes(const Plan& plan, Session& session);

struct Selection {
  Catalog catalog;
  Shard shard;
  Matrix matrix;
  // This has all that chose the cells and dealt them, for a run's identity.
  std::map<std::string, std::string> choices;
};

// Takes the plan's cases. So many threads digest them meanwhile, if `digest_threads` is not 0.
// Throws if no cell is left, in any shard.
Selection SelectCells(Plan& plan, Session& session, int digest_threads = 0);

// Does the same with a session of its own, which checks no component but the backends.
Selection SelectCells(Plan& plan);

// Returns settings with which a session knows the plugins, and nothing else.
RunSettings OnlyPlugins(const RunSettings& settings);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_REQUEST_SELECTION_H_
