// What a run asks of whoever runs its cells, be that a worker or this process.
#ifndef ASSAY_ENGINE_OPTIONS_JOB_H_
#define ASSAY_ENGINE_OPTIONS_JOB_H_

#include <cstdint>
#include <string>
#include <vector>

#include "assay/cases/case_source.h"
#include "assay/matrix/selector.h"

namespace assay {

inline constexpr double kDefaultTimeoutSeconds = 300;

// The same for the whole run.
struct RunSettings {
  std::vector<std::string> plugin_folders;
  std::vector<std::string> plugins;
  // For a cell without a seed of its own.
  uint64_t seed = 0;
  ComponentSpec faker;
  // The faker of whole graphs, when fuzzing.
  ComponentSpec inventor;
  ComponentSpec oracle;
  std::vector<ComponentSpec> stubs;
  std::vector<ComponentSpec> checkers;
  // Applied to each model before a backend gets it, but not before the oracle does.
  std::vector<ComponentSpec> passes;
  // The backends' own.
  std::vector<std::string> skip_passes;
  // Exclusions, tolerances and timeouts.
  std::vector<Override> overrides;
  // Those that chose the cells of all shards.
  std::vector<std::string> filters;
  // For each backend.
  int threads = 1;
  // Whether the cells run one after another, in the order in which `filters` name them.
  bool in_order = false;
  // For each process, in MiB; 0 for none.
  uint32_t memory_limit = 0;
  // As ChooseDevices() takes them.
  std::string devices;
  bool require_hardware = false;
  std::string out;

  // For the command that runs a cell again: the program, the CASE arguments and the other flags.
  std::string rerun_program;
  std::vector<std::string> rerun_cases;
  std::vector<std::string> rerun_flags;
  // If not empty, the command is Bazel's, on this test.
  std::string rerun_target;
};

// Cells of one case, so that it is loaded once, and faked and judged by the oracle once for each
// variant.
struct CaseJob {
  CaseSource source;
  std::vector<Cell> cells;
  // Where an axis would only repeat the case, it runs at the first of these that the run keeps.
  std::vector<AxisValue> first_values;
  // If not empty, how the oracle ended an earlier try at the first cell. It is not asked again for
  // that variant.
  std::string oracle_failure;
  // If not empty, the first cell took its worker with it, and its case is only to be saved in this
  // failure folder.
  std::string unsaved_failure;
};

// The mode's backend, with the options of its `option.<key>` axes too.
ComponentSpec BackendOf(const Mode& mode);

// A worker keeps a process for each backend and level that it uses, but no more than these.
inline constexpr int kMostBackendProcesses = 16;

// What is being done, so that a crash or a hang is blamed on the right thing. A worker is in
// kAwaitBackend while the backend's own process goes through kCompile, kRun and kRelease.
enum class Phase {
  kLoad,
  kFake,
  kOracle,
  kPasses,
  kAwaitBackend,
  kCompile,
  kRun,
  kRelease,
  kCheck,
  kSave
};

// The phases before these are shared by several cells.
inline bool BelongsToCell(Phase phase) { return phase >= Phase::kAwaitBackend; }
inline bool BelongsToBackend(Phase phase) {
  return phase >= Phase::kCompile && phase <= Phase::kRelease;
}

// "compiling", "running the oracle".
std::string ToString(Phase phase);

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_JOB_H_
