#include "assay/gtest/execution.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/input_search.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/heap_perturbation.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/test_device.h"
#include "assay/gtest/test_host.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"
#include "assay/plugin/requests.h"
#include "assay/plugin/rounded_runs.h"

namespace assay {
namespace {

// A backend with a graph to compile.
struct Target {
  Target(const Graph& source, const BuildOptions& build)
      : model(Retype(BindParams(source, build.params), DType::kFloat32, CellDType())) {
    Verify(model.graph());
    std::string name = build.backend;
    if (name.empty())
      name = HasMode("backend") ? CurrentMode("backend") : TestDefaults().backends.at(0);
    TestRegistry().CheckOptions(ComponentKind::kBackend, name, build.backend_options);
    backend = TestRegistry().GetBackend(name);
    options = {.level = LevelFor(name, build),
               .options = build.backend_options,
               .skip_passes = build.skip_passes};
    held = LeaseTestDevice(name, build.backend_options);
    options.device = held->lease.device();
    description = StrCat(name, " at O", options.level);
    const Device& device = held->device;
    if (device.simulated || device.capacity > 0)
      description += StrCat(" (", device.simulated ? "simulated: " : "", device.name, ")");
  }

  int LevelFor(const std::string& name, const BuildOptions& build) const {
    const std::vector<int> levels = backend->Traits(build.backend_options).levels;
    if (levels.empty()) return 0;
    const int level = build.level.value_or(
        HasMode("level") ? std::stoi(CurrentMode("level").substr(1)) : levels.back());
    CheckLevel(name, levels, level);
    return level;
  }

  // Says where an error happened.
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
  std::shared_ptr<Backend> backend;
  std::shared_ptr<const TestDevice> held;
  CompileOptions options;
  std::string description;
};

std::vector<Value> CompleteInputs(const Model& model, const NamedValues& given,
                                  std::optional<DType> cast, uint64_t seed, int attempt = 0) {
  const Graph& graph = model.graph();
  FakeRequest request{model, std::vector<std::optional<Value>>(graph.inputs.size()), seed};
  request.attempt = attempt;
  for (auto [name, value] : given) {
    const auto input = std::ranges::find(graph.inputs, name);
    if (input == graph.inputs.end()) throw InvalidInput(UnknownName("input", name, graph.inputs));
    if (value.is_tensor()) {
      const Tensor tensor = ConvertTensor(value.tensor(), cast.value_or(value.tensor().dtype()));
      value = tensor.dtype() == DType::kFloat32 ? ConvertTensor(tensor, CellDType()) : tensor;
    }
    if (!Conforms(value, graph.TypeOf(name)))
      throw InvalidInput("input '", name, "' is ", graph.TypeOf(name), ", but was given ",
                         TypeOf(value));
    request.inputs[input - graph.inputs.begin()] = value;
  }
  std::vector<Value> faked;
  if (given.size() < graph.inputs.size())
    faked = TestRegistry().GetFaker(TestDefaults().faker).inputs(request, {});
  std::vector<Value> inputs;
  size_t next = 0;
  for (const std::optional<Value>& input : request.inputs)
    inputs.push_back(input ? *input : faked.at(next++));
  return inputs;
}

class CompileHost : public TestHost {
 public:
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    asked_ = true;
    return TestHost::FindOperator(name);
  }

  // A backend that never asks for operators would run its own, and the test's stubs see nothing.
  void CheckStandIns(const Target& target) const {
    if (asked_ || target.backend->Traits(target.options.options).host_operators) return;
    ForEachNode(target.model.graph(), [](const Node& node) {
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
  Target target;
  std::optional<DType> cast_inputs_to;
  std::optional<Dims> output_shape;
  uint64_t cell = internal::ModeScope::CurrentId();
  std::unique_ptr<Executable> executable;
};

RunResult CompiledModel::Run(const NamedValues& inputs) const {
  if (!state_) throw InvalidInput("this CompiledModel did not come from BuildModel()");
  const Target& target = state_->target;
  if (state_->cell != internal::ModeScope::CurrentId()) {
    throw InvalidInput("this model was compiled for another cell, on ", target.description,
                       "; build it in each test");
  }
  RunResult result{target.model.graph(),
                   CompleteInputs(target.model, inputs, state_->cast_inputs_to, NextSeed()),
                   {},
                   target.description,
                   target.backend->Traits(target.options.options).arithmetic};
  for (const std::string& name : result.graph.inputs)
    result.faked.push_back(!inputs.contains(name));
  TestHost host;
  result.outputs = target.Do([&] { return state_->executable->Run(Clones(result.inputs), host); });
  if (state_->output_shape && result[0].dims() != *state_->output_shape) {
    throw BackendFailure(target.description, ": the first output has the shape ", result[0].dims(),
                         ", not ", *state_->output_shape);
  }
  return result;
}

CompiledModel BuildModel(const Graph& graph, const BuildOptions& options) {
  CompiledModel compiled;
  compiled.state_ = std::make_shared<CompiledModel::State>(
      CompiledModel::State{Target(graph, options), options.cast_inputs_to, options.output_shape});
  const Target& target = compiled.state_->target;
  CompileHost host;
  std::unique_ptr<Executable>& executable = compiled.state_->executable;
  target.Do([&] {
    executable = target.backend->Compile(target.model, target.options, host);
    host.CheckStandIns(target);
  });

  // Some backends generate code only once they see inputs. Faked integers could be taken for
  // shapes.
  const Graph& built = target.model.graph();
  const auto is_ready = [&](const std::string& input) {
    return options.inputs.contains(input) ||
           (built.TypeOf(input).is_static() && IsFloat(built.TypeOf(input).dtype));
  };
  if (std::ranges::all_of(built.inputs, is_ready)) {
    const std::vector<Value> inputs =
        CompleteInputs(target.model, options.inputs, options.cast_inputs_to, 0);
    target.Do([&] { executable->Prepare(inputs, host); });
  }
  return compiled;
}

RunResult BuildAndRun(const Graph& graph, const BuildOptions& options) {
  return BuildModel(graph, options).Run(options.inputs);
}

Graph BuildPassesOnly(const Graph& graph, const BuildOptions& options) {
  const Target target(graph, options);
  OptimizedGraphHost host;
  target.Do([&] { target.backend->Compile(target.model, target.options, host); });
  if (!host.graph) throw Unsupported(target.description, " has no phase 'optimized' to show");
  std::cout << "after the passes of " << target.description << ":\n"
            << *host.graph << '\n'
            << std::flush;
  return *host.graph;
}

std::vector<Value> RunOnOracle(const Graph& graph, const std::vector<Value>& inputs) {
  OracleHost host;
  try {
    return TestRegistry()
        .GetBackend(TestDefaults().oracle)
        ->Compile(graph, {}, host)
        ->Run(inputs, host);
  } catch (const Error& error) {
    throw error.In("the oracle");
  }
}

RoundedRun internal::RoundingOracle(const Graph& graph, const std::vector<Value>& inputs) {
  const auto host = std::make_shared<OracleHost>();
  const RoundedRun run =
      RoundedRuns(TestRegistry().GetBackend(TestDefaults().oracle), {}, graph, inputs, *host);
  if (!run) return nullptr;
  return [host, run](int sample, const std::string& arithmetic) { return run(sample, arithmetic); };
}

std::string internal::DoubtAboutFakedInputs(const Graph& graph, const RunResult& run,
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

const BuildOptions& internal::NoBuildOptions() {
  static const BuildOptions kNone;
  return kNone;
}

RunResult::~RunResult() = default;

}  // namespace assay
