#include "assay/engine/steps/fed_sets.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/engine/inputs/decoding_steps.h"

namespace assay {
namespace {

void InsertSteps(uint64_t seed, const CellSpec& spec, PreparedCase& prepared) {
  const Graph& graph = prepared.data.model.graph();
  const std::vector<FedInput> fed = ResolveFeedRules(spec.feeds, graph);
  const std::vector<DataSet>& prompts = prepared.data.data_sets;
  if (std::ssize(prompts) * spec.steps > kMostMadeDataSets)
    throw InvalidInput("--steps: that makes more than ", kMostMadeDataSets, " data sets");
  std::vector<DataSet> sets;
  decltype(prepared.oracle_outputs) oracle_outputs;
  Rng rng(seed);
  for (size_t i = 0; i < prompts.size(); ++i) {
    sets.push_back(prompts[i]);
    oracle_outputs.push_back(prepared.oracle_outputs[i]);
    // The case's own steps come first.
    if (i + 1 < prompts.size() && !prompts[i + 1].fed.empty()) continue;
    const Prompt prompt{InputsOf(prompts[i]),
                        prompts[i].outputs ? *prompts[i].outputs : oracle_outputs.back().value()};
    for (const std::vector<Value>& inputs : DecodingSteps(graph, fed, prompt, spec.steps, rng)) {
      sets.push_back({.inputs = {inputs.begin(), inputs.end()}, .fed = fed});
      oracle_outputs.emplace_back();
    }
  }
  for (size_t i = 0; i < sets.size(); ++i) sets[i].name = StrCat(kDataSetPrefix, i);
  prepared.data.data_sets = std::move(sets);
  prepared.oracle_outputs = std::move(oracle_outputs);
  prepared.faked_inputs = StrCat(DeriveSeed(seed, prepared.faked_inputs));
  prepared.ignores_seed = false;
}

// A step that takes itself for a new prompt would pass a backend that never reads its cache.
bool FirstStepReadsWhatIsFed(const PreparedCase& prepared, const RunContext& context) {
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  const size_t step =
      std::ranges::find_if(sets, [](const DataSet& set) { return !set.fed.empty(); }) -
      sets.begin();
  std::vector<Value> inputs = InputsOf(sets.at(step));
  for (const auto& [input, output] : sets[step].fed) {
    const Type type = TypeOf(inputs[input]);
    if (!inputs[input].is_tensor() || !IsFloat(type.dtype)) return true;
    inputs[input] =
        Tensor::FromDoubles(type.dtype, type.dims(), std::vector(NumElements(type.dims()), 0.5));
    if (inputs[input] == sets[step].inputs[input]) return true;
  }
  try {
    return OracleOutputs(prepared.data.model, inputs, context) != prepared.oracle_outputs[step];
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

void AddDecodingSteps(const CaseSource& source, const Mode& mode, PreparedCase& prepared,
                      const RunContext& context) {
  const CellSpec& spec = context.settings.spec;
  if (prepared.obstacle) return;
  if (prepared.no_oracle.empty()) {
    context.listener.OnPhase(Phase::kFake);
    try {
      InsertSteps(DeriveSeed(SeedOf(source, mode, context.settings), "steps"), spec, prepared);
    } catch (const Error& error) {
      prepared.obstacle = {Status::kError, error.what()};
      return;
    }
    AskOracle(source, prepared, context);
  }
  if (prepared.no_oracle.empty()) {
    if (!prepared.obstacle && !prepared.doubt && !FirstStepReadsWhatIsFed(prepared, context)) {
      prepared.doubt = {Status::kInconclusive,
                        "the steps of --steps do not depend on what is fed to them, so they test "
                        "no cache; store steps whose other inputs go on from the prompt"};
    }
    return;
  }
  prepared.obstacle = {Status::kInconclusive,
                       "nothing can judge the steps of --steps, since " + prepared.no_oracle};
}

std::optional<PreparedCase> WithInputsAsFed(const PreparedCase& prepared,
                                            const ValueSets& output_sets) {
  std::optional<PreparedCase> as_fed;
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  for (size_t i = 1; i < sets.size() && i <= output_sets.size(); ++i) {
    const std::vector<Value>& before = output_sets[i - 1];
    for (const auto& [input, output] : sets[i].fed) {
      const Value& stand_in = sets[i].inputs[input].value();
      if (output >= before.size() || TypeOf(before[output]) != TypeOf(stand_in) ||
          before[output] == stand_in)
        continue;
      if (!as_fed) as_fed.emplace(prepared).rounded_outputs.clear();
      as_fed->data.data_sets[i].inputs[input] = before[output];
      as_fed->oracle_outputs[i].reset();
    }
  }
  return as_fed;
}

void AskOracleAboutFedSets(PreparedCase& as_fed, const RunContext& context) {
  const std::vector<DataSet>& sets = as_fed.data.data_sets;
  for (size_t i = 0; i < sets.size() && as_fed.no_oracle.empty(); ++i) {
    if (sets[i].fed.empty() || as_fed.oracle_outputs[i]) continue;
    // Each set gets the whole timeout. A death here is no reason to go on without the oracle.
    context.listener.OnPhase(Phase::kCheck);
    try {
      as_fed.oracle_outputs[i] = OracleOutputs(as_fed.data.model, InputsOf(sets[i]), context);
    } catch (const Error& error) {
      as_fed.no_oracle = StrCat("the oracle refused what the backend fed it: ", error.what());
    }
  }
}

}  // namespace assay
