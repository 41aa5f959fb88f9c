#include "assay/gtest/execution.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/steps/evidence_recorder.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/heap_perturbation.h"
#include "assay/gtest/judging.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/test_engine.h"
#include "assay/gtest/test_host.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"
#include "assay/plugin/requests.h"

namespace assay {
namespace {

CompileTarget TargetOfCell(const BuildOptions& build, std::string& description,
                           internal::RunDetails& details) {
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
  details = {
      .backend = {name, build.backend_options},
      .level = level,
      .skip_passes = {build.skip_passes.begin(), build.skip_passes.end()},
      .faker = {build.faker.empty() ? TestDefaults().faker : build.faker, build.faker_options}};
  if (!build.faker.empty() || !build.faker_options.values.empty())
    TestRegistry().CheckOptions(ComponentKind::kFaker, details.faker.name, details.faker.options);
  CompileTarget target = TestEngine().Target(details.backend, level, details.skip_passes);
  description = StrCat(name, " at O", level);
  const Device& device = target.held.device;
  if (device.simulated || device.capacity > 0) {
    description += StrCat(" (", device.simulated ? "simulated: " : "", device.name, ")");
    NoteOnTest("device", {device.name, device.simulated ? "simulated" : "real"});
  }
  return target;
}

// A graph in the cell's dtype, with the backend that is to compile it.
struct Build {
  Build(const Graph& source, const BuildOptions& options)
      : model(Retype(BindParams(source, options.params), DType::kFloat32, CellDType())),
        target(TargetOfCell(options, description, details)) {
    Verify(model.graph());
    RememberGraph(model.graph());
    details.given_constants = BindParams(OriginOf(source), options.params).constants;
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
  // Each run starts from these, which have what compiling gave.
  internal::RunDetails details;
  CompileTarget target;
};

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
  std::vector<Value> Run(std::span<const Value> inputs, Execution& evidence) const {
    TestHost stubs;
    EvidenceRecorder host(&stubs);
    const ScopedHost binding(host, ScopedHost::kThisThread);
    std::vector<Value> outputs = build.Do([&] { return executable->Run(inputs, host); });
    host.CopyTo(evidence);
    return outputs;
  }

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
  RunResult result{
      build.model.graph(),
      CompleteInputs(build.model, inputs, state_->cast_inputs_to, build.details.faker, NextSeed()),
      {},
      build.description,
      build.target.traits.arithmetic};
  for (const std::string& name : result.graph.inputs)
    result.faked.push_back(!inputs.contains(name));
  const auto details = std::make_shared<internal::RunDetails>(build.details);
  const std::vector<Value> given = Clones(result.inputs);
  result.outputs = state_->Run(given, details->execution);
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] != result.inputs[i]) details->execution.changed_inputs.push_back({0, i, given[i]});
  }
  // A result must not keep the model, and with it the device, beyond the test's own scopes.
  details->run_again = [model = std::weak_ptr(state_)](std::span<const Value> again) {
    const std::shared_ptr<State> state = model.lock();
    if (!state) throw InvalidInput("the model is gone; keep what BuildModel() returns");
    Execution unused;
    return state->Run(Clones(again), unused);
  };
  result.details = details;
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
  Build& build = compiled.state_->build;
  CompileHost stubs;
  EvidenceRecorder host(&stubs);
  std::unique_ptr<Executable>& executable = compiled.state_->executable;
  build.Do([&] {
    const ScopedHost binding(host, ScopedHost::kThisThread);
    executable = build.target.Compile(build.model, host);
    stubs.CheckStandIns(build);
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
        CompleteInputs(build.model, options.inputs, options.cast_inputs_to, build.details.faker, 0);
    const ScopedHost binding(host, ScopedHost::kThisThread);
    build.Do([&] { executable->Prepare(inputs, host); });
  }
  host.CopyTo(build.details.execution);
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

const BuildOptions& internal::NoBuildOptions() {
  static const BuildOptions kNone;
  return kNone;
}

RunResult::~RunResult() = default;

}  // namespace assay
