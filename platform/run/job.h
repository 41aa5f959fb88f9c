// What a run asks of whoever runs its cells, be that a worker or this process.
#ifndef ASSAY_RUN_JOB_H_
#define ASSAY_RUN_JOB_H_

#include <cstdint>
#include <string>
#include <vector>

#include "assay/matrix/case_source.h"
#include "assay/matrix/cell.h"

namespace assay {

// The same for the whole run.
struct RunSettings {
  std::vector<std::string> plugin_folders;
  std::vector<std::string> plugins;
  uint64_t seed = 0;
  ComponentSpec faker;
  ComponentSpec oracle;
  std::vector<ComponentSpec> stubs;
  std::vector<ComponentSpec> checkers;
  // Applied to each model before a backend gets it, but not before the oracle does.
  std::vector<ComponentSpec> passes;
  // For each backend.
  int threads = 1;
  std::string out;

  // For the command that runs a cell again: the program, the CASE arguments and the other flags.
  std::string rerun_program;
  std::vector<std::string> rerun_cases;
  std::vector<std::string> rerun_flags;
};

// One case with its cells, so that it is loaded, faked and judged by the oracle once.
struct CaseJob {
  CaseSource source;
  std::vector<Cell> cells;
  // If not empty, how the oracle ended an earlier try. It is not asked again.
  std::string oracle_failure;
  // If not empty, the folder of a cell that took its worker with it before it could save the case.
  std::string unsaved_failure;
};

// What is being done, so that a crash or a hang is blamed on the right thing.
enum class Phase { kLoad, kFake, kOracle, kPasses, kCompile, kRun, kCheck, kSave };

// "compiling", "running the oracle".
std::string ToString(Phase phase);

}  // namespace assay

#endif  // ASSAY_RUN_JOB_H_
