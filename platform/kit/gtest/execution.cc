#include "assay/gtest/execution.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/input_search.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/heap_perturbation.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/test_engine.h"
#include "assay/gtest/test_host.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"
#include "assay/plugin/requests.h"

namespace assay {
namespace {

CompileTarget TargetOfCell(const BuildOptions& build, std::string& description) {
  std::string name = build.backend;
  if (name.empty())
    name = HasMode("backend") ? CurrentMode("backend") : TestDefaults().backends.at(0);
  TestRegistry().CheckOptions(ComponentKind::kBackend, name, build.backend_options);
  const std::vector<int> levels =
      TestRegistry().GetBackend(name)->Traits(build.backend_options).levels;
  int level = 0;
  if (!levels.empty()) {
    level = build.level.value_or(HasMode("level") ? std::stoi(CurrentMode("level").substr(1))
                                                  : levels.back());
    CheckLevel(name, levels, level);
  }
  CompileTarget target = TestEngine().Target({name, build.backend_options}, level,
                                             {build.skip_passes.begin(), build.skip_passes.end()});
  description = StrCat(name, " at O", level);
  const Device& device = target.held.device;
  if (device.simulated || device.capacity > 0)
    description += StrCat(" (", device.simulated ? "simulated: " : "", device.name, ")");
  return target;
}

// A graph in the cell's dtype, with the backend that is to compile it.
struct Build {
  Build(const Graph& source, const BuildOptions& options)
      : model(Retype(BindParams(source, options.params), DType::kFloat32, CellDType())),
        target(TargetOfCell(options, description)) {
    Verify(model.graph());
  }

  // Takes a step on the backend, and says where an error happened.
  template <typename Step>
  auto Do(Step step) const {
    const ScopedHeapPerturbation perturbation;
    try {
      return step();
    } catch (const Error& error) {
      throw error.In(description,
                     error.kind() == ErrorKind::kUnsupported ? " does not support this" : "");
    }
  }

  Model model;
  std::string description;
  CompileTarget target;
};

std::vector<Value> CompleteInputs(const Model& model, NamedValues given, std::optional<DType> cast,
                                  uint64_t seed, int attempt = 0) {
  for (auto& [name, value] : given) {
    if (!value.is_tensor()) continue;
    const Tensor tensor = ConvertTensor(value.tensor(), cast.value_or(value.tensor().dtype()));
    value = tensor.dtype() == DType::kFloat32 ? ConvertTensor(tensor, CellDType()) : tensor;
  }
  const DataSet set{.inputs = InputsByPlace(model.graph(), given)};
  if (given.size() == set.inputs.size()) return InputsOf(set);
  return FakeInputs(model, set.inputs, seed, attempt, TestEngine().context);
}

class CompileHost : public TestHost {
 public:
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    asked_ = true;
    return TestHost::FindOperator(name);
  }

  // A backend that never asks for operators would run its own, and the test's stubs see nothing.
  void CheckStandIns(const Build& build) const {
    if (asked_ || build.target.traits.host_operators) return;
    ForEachNode(build.model.graph(), [](const Node& node) {
      if (IsOverridden(node, CurrentHost()) && SinceVersion(node))
        throw Unsupported("the test's stand-in for ", node.op, ", as it takes no host operators");
    });
  }

 private:
  std::atomic<bool> asked_ = false;
};

class OptimizedGraphHost : public TestHost {
 public:
  bool WantsSnapshot(std::string_view phase) override {
    return phase == "optimized" || Host::WantsSnapshot(phase);
  }
  void Snapshot(std::string_view phase, const Graph& snapshot) override {
    if (phase == "optimized") graph = snapshot;
    Host::Snapshot(phase, snapshot);
  }

  std::optional<Graph> graph;
};

// Says which of the oracle's outputs is all NaN or one constant because of the range that the run's
// inputs were faked from. It is empty if there is none.
std::string DoubtAboutFakedInputs(const Graph& graph, const RunResult& run,
                                  const std::vector<Value>& expected) {
  if (run.faked.size() != run.inputs.size() || std::ranges::count(run.faked, true) == 0) return "";
  NamedValues given;
  for (size_t i = 0; i < run.inputs.size(); ++i) {
    if (!run.faked[i]) given[graph.inputs[i]] = run.inputs[i];
  }
  const auto doubt_after_search = [&](bool in_other_ranges) {
    const auto attempt = [&](int number, bool redraw) -> std::optional<OracleRun> {
      try {
        OracleRun other{CompleteInputs(graph, given, std::nullopt, 2 * number + (redraw ? 1 : 0),
                                       in_other_ranges ? number : 0)};
        other.outputs = RunOnOracle(graph, other.inputs);
        return other;
      } catch (const Error&) {
        return std::nullopt;
      }
    };
    OracleHost host;
    return SearchInputs(graph, run.faked, {run.inputs, expected}, attempt, host)
        .value_or(ChosenInputs())
        .doubt;
  };
  // The usual range is at fault if other seeds do not help, and other ranges do.
  const std::string doubt = doubt_after_search(/*in_other_ranges=*/false);
  return !doubt.empty() && doubt_after_search(/*in_other_ranges=*/true) != doubt ? doubt : "";
}

}  // namespace

DType CellDType() {
  for (const DType dtype : AllDTypes()) {
    if (HasMode("dtype") && CurrentMode("dtype") == ToString(dtype)) return dtype;
  }
  return DType::kFloat32;
}

const Tensor& RunResult::operator[](int index) const {
  if (index < 0 || index >= std::ssize(outputs))
    throw InvalidInput("there is no output ", index, ", of ", outputs.size());
  return outputs[index].tensor();
}

const Tensor& RunResult::operator[](const std::string& name) const {
  const auto output = std::ranges::find(graph.outputs, name);
  if (output == graph.outputs.end()) throw InvalidInput(UnknownName("output", name, graph.outputs));
  return (*this)[static_cast<int>(output - graph.outputs.begin())];
}

std::ostream& operator<<(std::ostream& stream, const RunResult& result) {
  return stream << "a run on " << result.ran_on << " of\n" << result.graph;
}

struct CompiledModel::State {
  Build build;
  std::optional<DType> cast_inputs_to;
  std::optional<Dims> output_shape;
  uint64_t cell = internal::ModeScope::CurrentId();
  std::unique_ptr<Executable> executable;
};

RunResult CompiledModel::Run(const NamedValues& inputs) const {
  if (!state_) throw InvalidInput("this CompiledModel did not come from BuildModel()");
  const Build& build = state_->build;
  if (state_->cell != internal::ModeScope::CurrentId()) {
    throw InvalidInput("this model was compiled for another cell, on ", build.description,
                       "; build it in each test");
  }
  RunResult result{build.model.graph(),
                   CompleteInputs(build.model, inputs, state_->cast_inputs_to, NextSeed()),
                   {},
                   build.description,
                   build.target.traits.arithmetic};
  for (const std::string& name : result.graph.inputs)
    result.faked.push_back(!inputs.contains(name));
  TestHost host;
  result.outputs = build.Do([&] { return state_->executable->Run(Clones(result.inputs), host); });
  if (state_->output_shape && result[0].dims() != *state_->output_shape) {
    throw BackendFailure(build.description, ": the first output has the shape ", result[0].dims(),
                         ", not ", *state_->output_shape);
  }
  return result;
}

CompiledModel BuildModel(const Graph& graph, const BuildOptions& options) {
  CompiledModel compiled;
  compiled.state_ = std::make_shared<CompiledModel::State>(
      CompiledModel::State{Build(graph, options), options.cast_inputs_to, options.output_shape});
  const Build& build = compiled.state_->build;
  CompileHost host;
  std::unique_ptr<Executable>& executable = compiled.state_->executable;
  build.Do([&] {
    executable = build.target.Compile(build.model, host);
    host.CheckStandIns(build);
  });

  // Some backends generate code only once they see inputs. Faked integers could be taken for
  // shapes.
  const Graph& built = build.model.graph();
  const auto is_ready = [&](const std::string& input) {
    return options.inputs.contains(input) ||
           (built.TypeOf(input).is_static() && IsFloat(built.TypeOf(input).dtype));
  };
  if (std::ranges::all_of(built.inputs, is_ready)) {
    const std::vector<Value> inputs =
        CompleteInputs(build.model, options.inputs, options.cast_inputs_to, 0);
    build.Do([&] { executable->Prepare(inputs, host); });
  }
  return compiled;
}

RunResult BuildAndRun(const Graph& graph, const BuildOptions& options) {
  return BuildModel(graph, options).Run(options.inputs);
}

Graph BuildPassesOnly(const Graph& graph, const BuildOptions& options) {
  const Build build(graph, options);
  OptimizedGraphHost host;
  build.Do([&] { build.target.Compile(build.model, host); });
  if (!host.graph) throw Unsupported(build.description, " has no phase 'optimized' to show");
  std::cout << "after the passes of " << build.description << ":\n"
            << *host.graph << '\n'
            << std::flush;
  return *host.graph;
}

std::vector<Value> RunOnOracle(const Graph& graph, const std::vector<Value>& inputs) {
  try {
    return OracleOutputs(graph, inputs, TestEngine().context);
  } catch (const Error& error) {
    throw error.In("the oracle");
  }
}

std::optional<std::string> internal::FindFailure(const Graph& graph, const RunResult& run,
                                                 const Options& checker_options) {
  TestEngine engine;
  engine.settings.spec.checkers[0].options = checker_options;
  PreparedCase prepared(CaseInMemory(graph, {run.inputs}));
  AskOracle({.model_path = "the graph"}, prepared, engine.context);
  const Outcome outcome = JudgeExecution(
      prepared, {.output_sets = {run.outputs}, .arithmetic = run.arithmetic}, {}, engine.context);
  if (outcome.status == Status::kFail) return outcome.message;
  if (outcome.status != Status::kPass)
    throw InvalidInput("the run cannot be judged: ", outcome.message);
  const std::string doubt = DoubtAboutFakedInputs(graph, run, prepared.oracle_outputs[0].value());
  if (!doubt.empty())
    throw InvalidInput("the run cannot be judged: ", doubt, "; give it inputs that suit the graph");
  return std::nullopt;
}

const BuildOptions& internal::NoBuildOptions() {
  static const BuildOptions kNone;
  return kNone;
}

RunResult::~RunResult() = default;

}  // namespace assay
