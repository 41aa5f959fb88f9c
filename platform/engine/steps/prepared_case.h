// The work on a variant of a case that all of its cells share.
#ifndef ASSAY_ENGINE_STEPS_PREPARED_CASE_H_
#define ASSAY_ENGINE_STEPS_PREPARED_CASE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "assay/engine/steps/context.h"
#include "assay/engine/steps/variant.h"

namespace assay {

// An outcome ends a cell, or all the cells of a case.
struct Outcome {
  Status status;
  std::string message;
  // It means the same as in a Result.
  bool open_by_nature = false;
  // These two come from the checkers' verdicts.
  std::vector<Accuracy> accuracy;
  std::string wrong_value;
};

struct PreparedCase {
  explicit PreparedCase(Case ready)
      : data(std::move(ready)), model(data.model), oracle_outputs(data.data_sets.size()) {}

  Case data;
  // The backends get this model: the case's own, after any passes.
  Model model;
  // These passes have changed it.
  std::vector<std::string> changed_by;
  // A data set has none if it stores its outputs, or if the oracle gave none.
  std::vector<std::optional<std::vector<Value>>> oracle_outputs;
  // If the oracle gave no outputs, this says why.
  std::string no_oracle;
  // These are the oracle's outputs for the data sets on whose stored outputs a cell has failed.
  std::map<size_t, std::optional<std::vector<Value>>> second_opinions;
  // The first runs of RoundedOutputs() are kept by data set, sample and arithmetic.
  std::map<std::tuple<size_t, int, std::string>, std::vector<Value>> rounded_outputs;
  size_t rounded_bytes = 0;
  // This is a hash of the faked inputs, or empty if there are none.
  std::string faked_inputs;
  // If it is set, the faked inputs prove too little, and a cell that does not fail ends so.
  std::optional<Outcome> doubt;
  // If it is set, no cell can run, and this is why.
  std::optional<Outcome> obstacle;
  // It is true once it is known that nothing in the case is faked.
  bool ignores_seed = false;
};

// Returns the seed of all that is faked for this variant of the case.
uint64_t SeedOf(const CaseSource& source, const Mode& mode, const RunSettings& settings);

// Returns all the inputs of a data set: those that it has, and faked ones for the rest.
std::vector<Value> FakeInputs(const Model& model, const std::vector<std::optional<Value>>& given,
                              uint64_t seed, int attempt, const RunContext& context);

// The next three steps make a case ready, in this order. If `fakes_model` is false, the faker is
// not offered the model.
PreparedCase FakeWhatIsLacking(const CaseSource& source, const Variant& variant, const Mode& mode,
                               const RunContext& context, bool fakes_model = true);
// It asks only for the outputs that are missing. The oracle's own outputs become the fed inputs.
void AskOracle(const CaseSource& source, PreparedCase& prepared, const RunContext& context);
// If faked inputs made an output all NaN or one constant, this puts better data sets in their
// place.
void ImproveFakedInputs(const CaseSource& source, const Variant& variant, const Mode& mode,
                        PreparedCase& prepared, const RunContext& context);

// Returns what went wrong, if anything. The passes report to `watcher`, if there is one, but the
// oracle that folds their constants does not.
std::optional<Outcome> ApplyPasses(PreparedCase& prepared, const RunContext& context,
                                   Host* watcher = nullptr);

// Returns another graph after the same passes. Throws what they throw.
Model AfterPasses(const Graph& graph, const RunContext& context);

std::vector<Value> OracleOutputs(const Model& model, std::span<const Value> inputs,
                                 const RunContext& context);

// Asks the oracle at most once for each data set.
const std::optional<std::vector<Value>>& SecondOpinion(PreparedCase& prepared, size_t set_index,
                                                       const RunContext& context);

// Returns a function for Evidence::run_rounded, or null if the oracle cannot round.
std::function<std::vector<Value>(int, const std::string&)> RoundedOutputs(
    PreparedCase& prepared, size_t set_index, const RunContext& context);

// The set must have every input.
std::vector<Value> InputsOf(const DataSet& set);

size_t BytesOf(const std::vector<Value>& values);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_PREPARED_CASE_H_
