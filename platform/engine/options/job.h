// What a session asks of a worker, and what comes back.
#ifndef ASSAY_ENGINE_OPTIONS_JOB_H_
#define ASSAY_ENGINE_OPTIONS_JOB_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/options/settings.h"
#include "assay/ir/value.h"
#include "assay/matrix/result.h"

namespace assay {

struct Case;

// This marks the passes of --passes in a list that also has a backend's own.
inline constexpr std::string_view kHostPassPrefix = "passes:";
// A result has a property with this start for each of the run's passes that changed its graph.
inline constexpr std::string_view kChangedByProperty = "changed_by=";

// A worker keeps a process for each backend and level that it uses, but no more than these.
inline constexpr int kMostBackendProcesses = 16;

struct JobOptions {
  enum Returns { kVerdicts, kDataOfFailures, kAllData };

  // This says which results bring their tensors, and their case unless it came from memory.
  Returns returns = kVerdicts;
  // If it is false, each cell ends as a pass once its case has been faked and the oracle has run.
  bool runs_backend = true;
  // If it is false, neither the oracle nor a checker is asked, so a cell that runs passes.
  bool judges = true;
  // If it is true, a case that ONNX's checker rejects is an error.
  bool validates = false;
  // If it is true, each failure gets a rerun command and a folder below failures/.
  bool saves_failures = false;
  // This takes the place of every other timeout.
  std::optional<double> timeout;
  // These passes are left out, as Session::Passes() names them.
  std::vector<std::string> without_passes;
};

// The settings' inventor makes a case from the seed, or else a mutant of `base`.
struct Invention {
  uint64_t seed = 0;
  std::optional<CaseSource> base;
  // These take the place of the inventor's options of the same names.
  Options options;
};

// A job has cells of one case, so that the case is loaded once, and is faked and run on the oracle
// once for each variant.
struct CaseJob {
  // The case is read from here, unless one of the next two is set. Then only the name counts, and
  // the case runs as it is, without variants, faked weights or a suite's rules.
  CaseSource source;
  std::shared_ptr<const Case> in_memory;
  std::optional<Invention> invention;
  std::vector<Cell> cells;
  JobOptions options;
  // An axis that would only repeat the case runs at the first of these values that the run keeps.
  std::vector<AxisValue> first_values;

  // The session sets the last two. If the oracle ended an earlier try at the first cell, this says
  // how, and the oracle is not asked again for that variant.
  std::string oracle_failure;
  // If it is true, the worker still has the in-memory case from its previous job.
  bool reuses_case = false;
};

// A list has the values of each data set.
using ValueSets = std::vector<std::vector<Value>>;

struct DetailedResult {
  Result result;
  // If it is true, the case itself kept the cell from running, so the backend is not to blame.
  bool case_at_fault = false;
  // The rest is there as JobOptions::returns asks. The case has every input.
  std::shared_ptr<const Case> data;
  std::vector<std::optional<std::vector<Value>>> oracle_outputs;
  ValueSets outputs;
  // If the run's passes changed a small graph, this is the result in ONNX's text syntax.
  std::string rewritten;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_JOB_H_
