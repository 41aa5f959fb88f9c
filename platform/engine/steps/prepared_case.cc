#include "assay/engine/steps/prepared_case.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/limits.h"
#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/input_search.h"
#include "assay/ir/edges.h"
#include "assay/onnx/full_check.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/shared_weights.h"
#include "assay/onnx/value_io.h"
#include "assay/plugin/rounded_runs.h"

namespace assay {
namespace {

// Returns whether the faker gave another.
bool FakeModel(const CaseSource& source, uint64_t seed, PreparedCase& prepared,
               const RunContext& context) {
  const ComponentSpec& faker = context.settings.spec.faker;
  const auto fake = context.registry.GetFaker(faker.name).model;
  if (!fake) return false;
  Case& data = prepared.data;
  const std::optional<Model> model =
      fake({data.model, data.data_sets[0].inputs, seed, source.has_placeholder_weights()},
           faker.options);
  if (!model) return false;
  if (model->graph().inputs != data.model.graph().inputs ||
      model->graph().outputs != data.model.graph().outputs) {
    throw InternalError("its model has other inputs or outputs than the case's");
  }
  // The new weights then reach each backend's process without a copy.
  prepared.model = data.model = WithCopiedWeights(*model);
  for (DataSet& set : data.data_sets) set.outputs.reset();
  return true;
}

bool LacksInputs(const DataSet& set) {
  return !std::ranges::all_of(set.inputs, &std::optional<Value>::has_value);
}

// Adds those of the inputs that the stored set lacks to the hash of the faked inputs.
void HashFakedInputs(const Graph& graph, const DataSet& stored, const std::vector<Value>& inputs,
                     PreparedCase& prepared) {
  uint64_t hash = DeriveSeed(0, prepared.faked_inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = graph.inputs[i];
    if (!stored.inputs[i])
      hash = DeriveSeed(hash, SerializeValue(inputs[i], name, graph.TypeOf(name)));
  }
  prepared.faked_inputs = StrCat(hash);
}

// Returns all the inputs of one of the variant's data sets. The faker sees those of the recipes.
std::vector<Value> CompleteInputs(const Model& model, const Variant& variant, DataSet set,
                                  uint64_t seed, int attempt, const RunContext& context) {
  const std::vector<std::string>& names = model.graph().inputs;
  const MissingInputs missing =
      variant.missing.contains(set.name) ? variant.missing.at(set.name) : MissingInputs();
  const auto follow_recipes = [&](bool with_own_dims) {
    for (size_t i = 0; i < names.size(); ++i) {
      const auto recipe = missing.recipes.find(names[i]);
      if (recipe == missing.recipes.end()) continue;
      const auto& [dims, draw] = recipe->second;
      Rng rng(DeriveSeed(seed, names[i]));
      if (dims.has_value() == with_own_dims)
        set.inputs[i] = draw(dims ? *dims : set.inputs[i]->tensor().dims(), rng);
    }
  };
  follow_recipes(/*with_own_dims=*/true);
  if (LacksInputs(set)) {
    const std::vector<Value> inputs =
        FakeInputs(WithSizes(model, missing.sizes), set.inputs, seed, attempt, context);
    set.inputs.assign(inputs.begin(), inputs.end());
  }
  follow_recipes(/*with_own_dims=*/false);
  return InputsOf(set);
}

std::string UnusedSetName(const std::vector<DataSet>& sets) {
  for (size_t number = sets.size();; ++number) {
    std::string name = StrCat(kDataSetPrefix, number);
    if (std::ranges::count(sets, name, &DataSet::name) == 0) return name;
  }
}

// The oracle with a compiled model.
class CompiledOracle {
 public:
  CompiledOracle(const Model& model, const RunContext& context)
      : host_(*context.reference_host),
        target_(context.settings.spec.oracle, std::nullopt, context),
        executable_(target_.Compile(model, host_)) {}

  // It runs on copies, so that an oracle that writes to its inputs spoils no cell.
  std::vector<Value> Run(std::span<const Value> inputs) {
    return executable_->Run(Clones(inputs), host_);
  }

 private:
  Host& host_;
  const CompileTarget target_;
  std::unique_ptr<Executable> executable_;
};

// The oracle refused the model or its inputs. Says which of them is at fault.
Outcome ExplainRefusal(const CaseSource& source, const PreparedCase& prepared, const Error& refusal,
                       Host& host) {
  try {
    Graph graph = prepared.data.model.graph();
    InferTypes(graph, host);
    // No input would make these smaller.
    for (const auto& [name, type] : graph.types) {
      try {
        if (type.is_static()) CheckElements(NumElements(type.dims()));
      } catch (const Error& error) {
        throw error.In("value '", name, "'");
      }
    }
  } catch (const Error& error) {
    return {Status::kError, StrCat(source.model_path, ": ", OneLine(error.what()))};
  }
  if (prepared.faked_inputs.empty()) {
    return {Status::kError,
            StrCat(source.model_path, ": not valid for its inputs: ", OneLine(refusal.what()))};
  }
  return {Status::kInconclusive, StrCat("the faked inputs do not suit '", source.model_path,
                                        "', so store some: ", OneLine(refusal.what()))};
}

// Otherwise only the backends that look at declared types would stumble over the case.
std::optional<Outcome> FindFalseDeclaration(const CaseSource& source, const Graph& graph,
                                            const std::vector<Value>& outputs) {
  for (size_t i = 0; i < std::min(outputs.size(), graph.outputs.size()); ++i) {
    const Type declared = graph.TypeOf(graph.outputs[i]);
    if (Conforms(outputs[i], declared)) continue;
    return Outcome{Status::kError,
                   StrCat(source.model_path, ": output '", graph.outputs[i], "' is declared as ",
                          declared, ", but the oracle gives ", TypeOf(outputs[i]))};
  }
  return std::nullopt;
}

void FeedFromOracle(PreparedCase& prepared, size_t set_index) {
  const Graph& graph = prepared.data.model.graph();
  std::vector<DataSet>& sets = prepared.data.data_sets;
  for (const auto& [input, output] : sets[set_index].fed) {
    const std::optional<std::vector<Value>>& stored = sets.at(set_index - 1).outputs;
    const Value& value = (stored ? stored : prepared.oracle_outputs[set_index - 1])->at(output);
    if (const Type type = graph.TypeOf(graph.inputs[input]); !Conforms(value, type)) {
      throw InvalidInput("output '", graph.outputs[output], "' is ", TypeOf(value),
                         ", so it cannot feed input '", graph.inputs[input], "', which is ", type);
    }
    sets[set_index].inputs[input] = value;
  }
}

std::string AboutTheOracle(const RunSettings& settings, std::string_view what) {
  return StrCat("the oracle, ", settings.spec.oracle.name, ", ", what);
}

Outcome OutcomeOf(const Error& error, Status if_unsupported, std::string_view prefix) {
  return {error.kind() == ErrorKind::kUnsupported ? if_unsupported : Status::kError,
          StrCat(prefix, error.what())};
}

bool PassesFullCheck(const Graph& graph) {
  try {
    FullCheck(graph);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Applies the run's passes, and lists those that change the graph. Returns nothing if none does.
std::optional<Graph> Rewrite(const Graph& original, Host& host, const RunContext& context,
                             std::vector<std::string>& changed_by) {
  PassContext pass_context{.host = host};
  pass_context.evaluator = [&](const Graph& part) { return OracleOutputs(part, {}, context); };
  Graph graph = original;
  for (const ComponentSpec& spec : context.settings.spec.passes) {
    Pass pass = context.registry.GetPass(spec.name)(spec.options);
    pass.name = NameOfTool(spec);
    pass_context.required.insert(pass.name);
    if (ApplyPass(pass, graph, pass_context)) changed_by.push_back(pass.name);
  }
  if (changed_by.empty()) return std::nullopt;
  ShareConstants(graph);
  // A node from a function's body may have an opset of its own, which ONNX cannot express.
  bool has_one_opset = true;
  ForEachNode(graph, [&](const Node& node) {
    has_one_opset &= !graph.opsets.contains(node.domain) || node.opset == graph.opsets[node.domain];
  });
  try {
    if (has_one_opset) FullCheck(graph);
  } catch (const Error& error) {
    if (PassesFullCheck(original)) {
      throw InternalError("pass ", StrJoin(changed_by, " or "),
                          " left a graph that ONNX's checker rejects: ", error.what());
    }
  }
  return graph;
}

}  // namespace

uint64_t SeedOf(const CaseSource& source, const Mode& mode, const RunSettings& settings) {
  const std::string* own = ValueOn(mode, kSeedAxis);
  return DeriveSeed(own ? ParseNumber<uint64_t>(*own).value() : settings.spec.seed, source.name);
}

std::vector<Value> FakeInputs(const Model& model, const std::vector<std::optional<Value>>& given,
                              uint64_t seed, int attempt, const RunContext& context) {
  const auto missing = std::ranges::count(given, false, &std::optional<Value>::has_value);
  const ComponentSpec& faker = context.settings.spec.faker;
  const std::vector<Value> faked =
      context.registry.GetFaker(faker.name)
          .inputs({.model = model, .inputs = given, .seed = seed, .attempt = attempt},
                  faker.options);
  if (std::ssize(faked) != missing)
    throw InternalError("it gave ", faked.size(), " inputs instead of ", missing);

  const Graph& graph = model.graph();
  std::vector<Value> inputs;
  for (size_t i = 0, next = 0; i < given.size(); ++i) {
    const Value& value = inputs.emplace_back(given[i] ? *given[i] : faked[next++]);
    const Type type = graph.TypeOf(graph.inputs[i]);
    if (!given[i] && !Conforms(value, type)) {
      throw InternalError("it gave ", TypeOf(value), " for '", graph.inputs[i], "', which is ",
                          type);
    }
  }
  return inputs;
}

size_t BytesOf(const std::vector<Value>& values) {
  size_t bytes = 0;
  for (const Value& value : values) {
    if (value.is_tensor()) bytes += value.tensor().byte_size();
    if (!value.is_sequence()) continue;
    for (const Tensor& item : value.sequence()) bytes += item.byte_size();
  }
  return bytes;
}

std::vector<Value> OracleOutputs(const Model& model, std::span<const Value> inputs,
                                 const RunContext& context) {
  return CompiledOracle(model, context).Run(inputs);
}

void AskOracle(const CaseSource& source, PreparedCase& prepared, const RunContext& context) {
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  const auto stores_outputs = [](const DataSet& set) { return set.outputs.has_value(); };
  if (!prepared.no_oracle.empty() || std::ranges::all_of(sets, stores_outputs)) return;
  context.listener.OnPhase(Phase::kOracle);
  try {
    CompiledOracle oracle(prepared.data.model, context);
    for (size_t i = 0; i < sets.size(); ++i) {
      if (sets[i].outputs || prepared.oracle_outputs[i]) continue;
      FeedFromOracle(prepared, i);
      prepared.oracle_outputs[i] = oracle.Run(InputsOf(sets[i]));
      if (prepared.obstacle) continue;
      prepared.obstacle =
          FindFalseDeclaration(source, prepared.data.model.graph(), *prepared.oracle_outputs[i]);
    }
  } catch (const Error& error) {
    const bool lacks = error.kind() == ErrorKind::kUnsupported;
    prepared.no_oracle = AboutTheOracle(
        context.settings, StrCat(lacks ? "does not support it: " : "failed: ", error.what()));
    if (error.kind() == ErrorKind::kInvalidInput)
      prepared.obstacle = ExplainRefusal(source, prepared, error, context.host);
  }
}

void ImproveFakedInputs(const CaseSource& source, const Variant& variant, const Mode& mode,
                        PreparedCase& prepared, const RunContext& context) {
  // Other inputs for one set would not fit those that feed on it.
  if (prepared.obstacle || !prepared.no_oracle.empty() || HasFedInputs(prepared.data)) return;
  const Graph& graph = prepared.data.model.graph();
  std::vector<DataSet>& sets = prepared.data.data_sets;
  std::optional<CompiledOracle> oracle;
  for (size_t i = 0; i < variant.data.data_sets.size(); ++i) {
    const DataSet& stored = variant.data.data_sets[i];
    if (!prepared.oracle_outputs[i] || !LacksInputs(stored)) continue;
    std::vector<bool> faked;
    for (const std::optional<Value>& input : stored.inputs) faked.push_back(!input);
    const OracleRun first{InputsOf(sets[i]), *prepared.oracle_outputs[i]};
    const auto fake = [&](int number, bool redraw) {
      context.listener.OnPhase(Phase::kFake);
      const uint64_t seed = DeriveSeed(SeedOf(source, mode, context.settings),
                                       StrCat(redraw ? "redraw " : "attempt ", number));
      std::vector<Value> inputs = CompleteInputs(prepared.data.model, variant, stored,
                                                 DeriveSeed(seed, stored.name), number, context);
      context.listener.OnPhase(Phase::kOracle);
      return inputs;
    };
    const auto redraw_changes = [&](const Graph& part) {
      try {
        const Model model(part);
        CompiledOracle start(model, context);
        return start.Run(first.inputs) != start.Run(fake(0, /*redraw=*/true));
      } catch (const Error&) {
        return false;  // The whole graph then runs again.
      }
    };
    const auto attempt = [&](int number, bool redraw) -> std::optional<OracleRun> {
      try {
        OracleRun run{fake(number, redraw)};
        if (run.inputs == first.inputs) return std::nullopt;
        if (!oracle) oracle.emplace(prepared.data.model, context);
        run.outputs = oracle->Run(run.inputs);
        if (run.outputs.size() == first.outputs.size() &&
            !FindFalseDeclaration(source, graph, run.outputs))
          return run;
      } catch (const Error& error) {
        // Another range can put an index out of bounds, say.
        context.host.Log(LogLevel::kDebug, "faker", error.what());
      }
      return std::nullopt;
    };
    const std::optional<ChosenInputs> chosen =
        SearchInputs(graph, faked, first, attempt, context.host, redraw_changes);
    if (!chosen) continue;
    if (!chosen->doubt.empty())
      prepared.doubt = {
          Status::kInconclusive,
          chosen->doubt + "; other ones did no better, so store inputs with the model"};
    for (const OracleRun& run : chosen->runs) {
      const size_t index = &run == &chosen->runs.front() ? i : sets.size();
      if (index == sets.size()) {
        sets.push_back({UnusedSetName(sets)});
        prepared.oracle_outputs.emplace_back();
      }
      sets[index].inputs.assign(run.inputs.begin(), run.inputs.end());
      prepared.oracle_outputs[index] = run.outputs;
      if (run.inputs != first.inputs) HashFakedInputs(graph, stored, run.inputs, prepared);
    }
  }
}

std::optional<Outcome> ApplyPasses(PreparedCase& prepared, const RunContext& context,
                                   Host* watcher) {
  prepared.model = prepared.data.model;
  prepared.changed_by.clear();
  if (context.settings.spec.passes.empty()) return std::nullopt;
  context.listener.OnPhase(Phase::kPasses);
  try {
    if (std::optional<Graph> graph =
            Rewrite(prepared.model.graph(), watcher ? *watcher : context.host, context,
                    prepared.changed_by))
      prepared.model = std::move(*graph);
  } catch (const Error& error) {
    return OutcomeOf(error, Status::kUnsupported, "");
  }
  return std::nullopt;
}

Model AfterPasses(const Graph& graph, const RunContext& context) {
  if (context.settings.spec.passes.empty()) return graph;
  std::vector<std::string> unused;
  return Rewrite(graph, context.host, context, unused).value_or(graph);
}

std::vector<Value> InputsOf(const DataSet& set) {
  std::vector<Value> inputs;
  for (const std::optional<Value>& input : set.inputs) inputs.push_back(input.value());
  return inputs;
}

const std::optional<std::vector<Value>>& SecondOpinion(PreparedCase& prepared, size_t set_index,
                                                       const RunContext& context) {
  const auto [opinion, first] = prepared.second_opinions.try_emplace(set_index);
  if (!first || !prepared.no_oracle.empty()) return opinion->second;
  context.listener.OnPhase(Phase::kOracle);
  try {
    opinion->second =
        OracleOutputs(prepared.data.model, InputsOf(prepared.data.data_sets[set_index]), context);
  } catch (const Error& error) {
    context.host.Log(LogLevel::kInfo, "oracle", error.what());
  }
  context.listener.OnPhase(Phase::kCheck);
  return opinion->second;
}

std::function<std::vector<Value>(int, const std::string&)> RoundedOutputs(
    PreparedCase& prepared, size_t set_index, const RunContext& context) {
  const std::vector<Value> inputs = InputsOf(prepared.data.data_sets[set_index]);
  const RoundedRun run = RoundedRuns(context.registry.GetBackend(context.settings.spec.oracle.name),
                                     context.settings.spec.oracle.options, prepared.data.model,
                                     inputs, *context.reference_host);
  if (!run) return nullptr;
  return [=, &prepared, &context](int sample, const std::string& arithmetic) {
    const std::tuple key(set_index, sample, arithmetic);
    if (prepared.rounded_outputs.contains(key)) return prepared.rounded_outputs.at(key);
    context.listener.OnPhase(Phase::kOracle);
    std::vector<Value> outputs = run(sample, arithmetic);
    context.listener.OnPhase(Phase::kCheck);
    // Every cell of the case asks for the same runs, and so does each trial of a triage.
    constexpr size_t kMostBytesKept = 16 << 20;
    if (const size_t total = prepared.rounded_bytes + BytesOf(outputs); total <= kMostBytesKept) {
      prepared.rounded_outputs[key] = outputs;
      prepared.rounded_bytes = total;
    }
    return outputs;
  };
}

PreparedCase FakeWhatIsLacking(const CaseSource& source, const Variant& variant, const Mode& mode,
                               const RunContext& context, bool fakes_model) {
  PreparedCase prepared(variant.data);
  context.listener.OnPhase(Phase::kFake);
  try {
    const uint64_t seed = SeedOf(source, mode, context.settings);
    const bool new_model = fakes_model && FakeModel(source, seed, prepared, context);
    for (DataSet& set : prepared.data.data_sets) {
      if (!LacksInputs(set)) continue;
      const std::vector<Value> inputs = CompleteInputs(
          prepared.data.model, variant, set, DeriveSeed(seed, set.name), /*attempt=*/0, context);
      HashFakedInputs(prepared.data.model.graph(), set, inputs, prepared);
      set.inputs.assign(inputs.begin(), inputs.end());
    }
    prepared.ignores_seed = !new_model && prepared.faked_inputs.empty();
  } catch (const Error& error) {
    prepared.obstacle = OutcomeOf(
        error, Status::kInconclusive,
        StrCat("faker ", context.settings.spec.faker.name, ", for '", source.model_path, "': "));
  }
  return prepared;
}

}  // namespace assay
