#include "assay/backends/reference/interpreter.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "assay/backends/reference/packed_weights.h"
#include "assay/backends/reference/plan.h"
#include "assay/backends/reference/slices.h"
#include "assay/base/limits.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/schema.h"
#include "assay/operator/record.h"

namespace assay::reference {
namespace {

// Far beyond any real nesting. A host's converter and a function body can define each other.
constexpr int kMaxDepth = 100;

Data Widen(std::span<const Value> values) {
  Data data;
  for (const Value& value : values) data.push_back(Datum::Widen(value));
  return data;
}

std::vector<Value> Narrow(std::span<const Datum> data) {
  std::vector<Value> values;
  for (const Datum& datum : data) values.push_back(datum.Narrow());
  return values;
}

void CheckInputs(const Graph& graph, std::span<const Value> inputs) {
  for (size_t i = 0; i < inputs.size() && i < graph.inputs.size(); ++i) {
    const std::string& name = graph.inputs[i];
    const Type type = graph.TypeOf(name);
    Require(Conforms(inputs[i], type), "input '", name, "' is ", TypeOf(inputs[i]), " instead of ",
            type);
  }
}

// Whether a kernel gave one new array of floats. One that is not new comes from its inputs or, if
// it has none, from an attribute.
bool IsNewFloatArray(std::span<const Datum> outputs, std::span<const Datum> inputs) {
  if (inputs.empty() || outputs.size() != 1 || !outputs[0].is_array() ||
      !IsFloat(outputs[0].array().dtype()) || outputs[0].array().is_deferred())
    return false;
  return std::ranges::none_of(inputs, [&](const Datum& input) {
    if (!input.is_array()) return !input.is_none();
    return input.array().SharesElementsWith(outputs[0].array());
  });
}

// What all the graphs of one run share.
struct RunState {
  Host& host;
  const Observer& observer;
  Latitude* latitude;

  std::unordered_map<const Step*, int64_t> repetitions;
  // Set once the run has met a size that depends on rounding.
  std::optional<bool> takes_other_sizes;
};

// One execution of a graph, a subgraph or a function body.
class Frame : public Surroundings {
 public:
  Frame(Plan& plan, RunState& run) : plan_(plan), run_(run) {}
  Frame(Plan& plan, const Frame& outer, bool is_function_body)
      : plan_(plan),
        run_(outer.run_),
        outer_(&outer),
        depth_(outer.depth_ + 1),
        in_function_body_(is_function_body || outer.in_function_body_) {
    Require(depth_ <= kMaxDepth, "graphs are nested more than ", kMaxDepth, " deep");
  }

  Data Run(Data inputs) {
    const Graph& graph = plan_.graph;
    Require(inputs.size() == graph.inputs.size(), "the graph '", graph.name, "' takes ",
            graph.inputs.size(), " inputs, not ", inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) values_[graph.inputs[i]] = std::move(inputs[i]);
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      step_ = &plan_.steps[i];
      const Node& node = graph.nodes[i];
      try {
        RunStep(node);
      } catch (const Error& error) {
        throw error.In(Describe(node));
      } catch (const std::bad_alloc&) {
        throw Unavailable(Describe(node), ": out of memory");
      } catch (const std::length_error&) {
        throw Unavailable(Describe(node), ": out of memory");
      }
    }
    return Read(graph.outputs);
  }

  Data RunSubgraph(const std::string& attribute, Data inputs) override {
    const auto found = step_->subgraphs.find(attribute);
    Require(found != step_->subgraphs.end(), "attribute '", attribute, "' is not a graph");
    return Frame(*found->second, *this, /*is_function_body=*/false).Run(std::move(inputs));
  }

  Graph InferSubgraph(const std::string& attribute, std::span<const Datum> inputs) override {
    Node node = step_->node;
    Graph scope;
    for (const std::string& name : CapturedValues(node)) scope.types[name] = Read(name).type();
    for (size_t i = 0; i < inputs.size(); ++i) scope.types[node.inputs[i]] = inputs[i].type();
    InferNode(node, scope, run_.host);
    return *node.Get<Subgraph>(attribute);
  }

  bool InFunctionBody() const override { return in_function_body_; }
  int64_t Repetition() const override { return run_.repetitions[step_]++; }
  int64_t ChooseSize(int64_t usual, int64_t other) override {
    if (usual == other) return usual;
    if (!run_.takes_other_sizes) run_.takes_other_sizes = latitude() && latitude()->Draw() > 0;
    return *run_.takes_other_sizes ? other : usual;
  }
  Latitude* latitude() const override { return run_.latitude; }

 private:
  // Constants are widened at each use, so that a model's weights are never all wide at once.
  Datum Read(const std::string& name) const {
    if (name.empty()) return {};
    for (const Frame* frame = this; frame != nullptr; frame = frame->outer_) {
      const auto found = frame->values_.find(name);
      if (found != frame->values_.end()) return found->second;
      if (const Tensor* constant = frame->plan_.graph.FindConstant(name)) {
        return Array::OfConstant(*constant);
      }
    }
    Reject("the value '", name, "' is not defined");
  }

  Data Read(const std::vector<std::string>& names) const {
    Data data;
    for (const std::string& name : names) data.push_back(Read(name));
    return data;
  }

  // Every node's results pass through here.
  void RunStep(const Node& node) {
    Data inputs = Read(node.inputs);
    // An input that is replaced by one with noise is then freed at once.
    if (step_->subgraphs.empty()) ForgetDeadValues();
    const bool on_host = HasHostKernel(node, run_.host);
    const Kernel* kernel = step_->kernel;
    const operators::OperatorRecord& record = *step_->record;
    if (kernel && record.bound == operators::ByFunctionBody && !on_host && NeedsBody(inputs))
      kernel = nullptr;
    if (run_.latitude) run_.latitude->Before(node, record, on_host, inputs);
    Data outputs;
    if (on_host) {
      outputs = Widen(RunHostKernel(node, Narrow(inputs), run_.host));
    } else if (kernel != nullptr) {
      outputs = kernel->run(Call(step_->node, inputs, *this)).data;
    } else {
      outputs = RunFunctionBody(inputs);
    }
    for (size_t i = outputs.size(); i < node.outputs.size(); ++i) {
      Require(!node.has_output(i), "there is no output ", i);
    }
    outputs.resize(node.outputs.size());

    for (const Datum& output : outputs) {
      if (!output.is_array()) continue;
      CheckRank(output.array().rank());
      // Kernels compute integers in 64 bits.
      Array(output.array()).Wrap();
    }
    if (run_.observer) {
      const bool by_kernel = !on_host && step_->kernel != nullptr && step_->subgraphs.empty();
      run_.observer(
          {node, record, depth_, inputs, outputs, by_kernel && IsNewFloatArray(outputs, inputs)});
    }

    for (size_t i = 0; i < outputs.size(); ++i) {
      if (node.has_output(i)) values_[node.outputs[i]] = std::move(outputs[i]);
    }
    ForgetDeadValues();
  }

  void ForgetDeadValues() {
    for (const std::string& name : step_->dead) values_.erase(name);
  }

  Plan& BodyFor(const Data& inputs) {
    std::vector<Type> types;
    for (const Datum& input : inputs) types.push_back(input.type());
    return Plan::BodyOf(*step_, std::move(types), run_.host);
  }

  // The body runs if the run rounds, so that each step does, or if the host changes a step of it.
  bool NeedsBody(const Data& inputs) { return run_.latitude || BodyFor(inputs).changed_by_host; }

  Data RunFunctionBody(Data inputs) {
    Plan& body = BodyFor(inputs);
    inputs.resize(body.graph.inputs.size());
    if (auto weights =
            body.changed_by_host ? std::nullopt : UnpackLargeWeights(step_->node, inputs)) {
      inputs[1] = *std::move(weights);
      Plan product(BodyOnUnpackedWeights(step_->node), run_.host);
      inputs.resize(product.graph.inputs.size());
      return Frame(product, *this, /*is_function_body=*/true).Run(std::move(inputs));
    }
    return Frame(body, *this, /*is_function_body=*/true).Run(std::move(inputs));
  }

  Plan& plan_;
  RunState& run_;
  const Frame* outer_ = nullptr;
  int depth_ = 0;
  bool in_function_body_ = false;
  Step* step_ = nullptr;
  std::unordered_map<std::string, Datum> values_;
};

bool AreAsDeclared(std::span<const Value> outputs, const Graph& graph) {
  return std::ranges::equal(outputs, graph.outputs, [&](const Value& value, const auto& name) {
    return Conforms(value, graph.TypeOf(name));
  });
}

// Where a size depends on rounding, a model may fit only one of the two. A run that rounds shows
// what a backend may give, so it does not mind what the outputs are declared as.
std::vector<Value> RunWithSizesThatFit(Plan& plan, RunState& run, std::span<const Value> inputs) {
  try {
    std::vector<Value> outputs = Narrow(Frame(plan, run).Run(Widen(inputs)));
    if (!run.takes_other_sizes || run.latitude || AreAsDeclared(outputs, plan.graph))
      return outputs;
  } catch (const Error& error) {
    if (!run.takes_other_sizes || error.kind() != ErrorKind::kInvalidInput) throw;
  }
  run.takes_other_sizes = !*run.takes_other_sizes;
  run.repetitions.clear();
  return Narrow(Frame(plan, run).Run(Widen(inputs)));
}

}  // namespace

struct Interpreter::State {
  Plan plan;
};

Interpreter::Interpreter(Graph graph, Host& host) {
  ApplyHostConverters(graph, host);
  Verify(graph);
  RefuseWhatIsTooNew(graph);
  state_ = std::make_unique<State>(State{Plan(std::move(graph), host)});
}

Interpreter::~Interpreter() = default;

const Graph& Interpreter::graph() const { return state_->plan.graph; }

std::vector<Value> Interpreter::Run(std::span<const Value> inputs, Host& host,
                                    const Observer& observer, Latitude* latitude) {
  CheckInputs(graph(), inputs);
  RunState run{host, observer, latitude};
  return RunWithSizesThatFit(state_->plan, run, inputs);
}

std::vector<Value> Interpreter::RunSliced(std::span<const Value> inputs, Host& host,
                                          const Observer& observer, Latitude* latitude) {
  CheckInputs(graph(), inputs);
  RunState run{host, observer, latitude};
  return RunInSlices(graph(), inputs, host, [&](std::span<const Value> slices) {
    return RunWithSizesThatFit(state_->plan, run, slices);
  });
}

std::vector<Value> Evaluate(const Graph& graph, std::span<const Value> inputs) {
  Host host;
  return Interpreter(graph, host).Run(inputs, host);
}

std::vector<Value> RunNode(const Node& node, std::span<const Value> inputs) {
  Require(inputs.size() == node.inputs.size(), Describe(node), " takes ", node.inputs.size(),
          " inputs, not ", inputs.size());
  Host host;
  Plan plan({.inputs = node.inputs, .outputs = node.outputs, .nodes = {node}}, host);
  const Observer nobody;
  RunState run{host, nobody, nullptr};
  return Narrow(Frame(plan, run).Run(Widen(inputs)));
}

}  // namespace assay::reference
