// The work on a variant of a case that all of its cells share.
#ifndef ASSAY_ENGINE_STEPS_PREPARED_CASE_H_
#define ASSAY_ENGINE_STEPS_PREPARED_CASE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "assay/engine/steps/base_host.h"
#include "assay/engine/steps/device_pool.h"
#include "assay/engine/steps/variant.h"

namespace assay {

class ExecutorPool;

// What every step of a case has at hand.
struct RunContext {
  const RunSettings& settings;
  Registry& registry;
  DevicePool& devices;
  RunListener& listener;
  Host& host;
  // It is null where no cell runs.
  ExecutorPool* executors = nullptr;

  HeldDevice HoldDevice(const ComponentSpec& backend) const {
    return devices.Hold(backend, settings, registry, listener);
  }
};

// Ends a cell, or all the cells of a case, early.
struct Outcome {
  Status status;
  std::string message;
  // As in a Result.
  bool open_by_nature = false;
};

struct PreparedCase {
  // With every input present.
  Case data;
  // What the backends get: the case's model, after any passes.
  Model model;
  // By data set. Absent if the set stores its outputs, or if the oracle gave none.
  std::vector<std::optional<std::vector<Value>>> oracle_outputs;
  // Why the oracle gave none.
  std::string no_oracle;
  // By data set, once a cell has failed on its stored outputs: the oracle's, if it has any.
  std::map<size_t, std::optional<std::vector<Value>>> second_opinions;
  // By data set, sample and arithmetic: the first of RoundedOutputs(), up to a total size.
  std::map<std::tuple<size_t, int, std::string>, std::vector<Value>> rounded_outputs;
  size_t rounded_bytes = 0;
  std::string faked_inputs;
  // If set, the faked inputs prove too little, and a cell that does not fail ends so.
  std::optional<Outcome> doubt;
  // If set, no cell can run, and this is why.
  std::optional<Outcome> obstacle;
  // Whether it is known that nothing in it is faked.
  bool ignores_seed = false;
};

// The four steps of PrepareCase(). The last returns what went wrong, if anything.
PreparedCase FakeWhatIsLacking(const CaseSource& source, const Variant& variant, const Mode& mode,
                               const RunContext& context);
void AskOracle(const CaseSource& source, PreparedCase& prepared, const RunContext& context);
// If faked inputs made an output all NaN or one constant, puts better data sets in their place.
void ImproveFakedInputs(const CaseSource& source, const Variant& variant, const Mode& mode,
                        PreparedCase& prepared, const RunContext& context);
// The passes report to `watcher`, if there is one, but the oracle that folds their constants does
// not.
std::optional<Outcome> ApplyPasses(PreparedCase& prepared, const RunContext& context,
                                   Host* watcher = nullptr);

PreparedCase PrepareCase(const CaseJob& job, const Variant& variant, const Mode& mode,
                         const RunContext& context);

std::optional<Tolerance> ToleranceUnder(const OverrideValues& overridden,
                                        std::optional<Tolerance> own);

std::vector<Value> RunAtLowestLevel(const ComponentSpec& backend, const Model& model,
                                    std::span<const Value> inputs, const RunContext& context);

// Asks the oracle at most once for each data set.
const std::optional<std::vector<Value>>& SecondOpinion(PreparedCase& prepared, size_t set_index,
                                                       const RunContext& context);

// For Evidence::run_rounded. Null if the oracle cannot round.
std::function<std::vector<Value>(int, const std::string&)> RoundedOutputs(
    PreparedCase& prepared, size_t set_index, const RunContext& context);

// The set has every input.
std::vector<Value> InputsOf(const DataSet& set);
// Copies, so that a backend that writes to its inputs spoils no other cell.
std::vector<Value> CloneInputs(const DataSet& set);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_PREPARED_CASE_H_
