#include "assay/checker/traced_graph.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/operands.h"
#include "assay/backends/reference/precision.h"
#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

using operators::ErrorBound;

constexpr int kMostNestedBranches = 8;

// What the run showed of a value, and of the node that gave it.
struct Observation {
  TracedNode node;
  Type type;
  // This is set for the outputs of an If.
  std::optional<bool> condition;
};

using Observations = std::unordered_map<std::string, Observation>;

Observations Observe(const Graph& graph, const std::vector<Value>& inputs, Host& host) {
  Observations seen;
  const auto observe = [&](const reference::FinishedNode& finished) {
    if (finished.depth > 0) return;
    const Node& node = finished.node;
    Observation observation;
    if (!HasHostKernel(node, host) && SubgraphsOf(node).empty()) {
      const std::vector<operators::Operand> operands = reference::OperandsOf(finished.inputs);
      const ErrorBound bound = finished.record.bound({node, operands});
      const bool has_body = bound.form == ErrorBound::kFunctionBody;
      observation.node = {has_body ? ErrorBound::kApproximate : bound.kind, bound.form,
                          finished.record.element_wise || bound.form == ErrorBound::kElementWise,
                          bound.has_matrix_product,
                          finished.record.inputs.keeps >= operators::Keeps::kSomeElements};
    }
    if (node.qualified_op() == "If")
      observation.condition = finished.inputs[0].array().OnlyInt() != 0;
    for (size_t i = 0; i < finished.outputs.size(); ++i) {
      observation.type = finished.outputs[i].type();
      seen[node.outputs[i]] = observation;
    }
  };
  reference::Interpreter(graph, host).Run(inputs, host, observe);
  return seen;
}

// Returns whether there was any If.
bool InlineTakenBranches(Graph& graph, const Observations& seen) {
  const auto is_branch = [&](const Node& node) {
    const auto found = node.outputs.empty() ? seen.end() : seen.find(node.outputs[0]);
    return node.op == "If" && found != seen.end() && found->second.condition;
  };
  if (std::ranges::none_of(graph.nodes, is_branch)) return false;
  NameSource names(graph);
  std::unordered_set<std::string> taken(graph.inputs.begin(), graph.inputs.end());
  for (const auto& [name, constant] : graph.constants) taken.insert(name);
  for (const Node& node : graph.nodes) taken.insert(node.outputs.begin(), node.outputs.end());
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!is_branch(node)) {
      graph.nodes.push_back(std::move(node));
      continue;
    }
    const bool condition = seen.at(node.outputs[0]).condition.value();
    node.inputs.clear();
    Graph branch = *node.Get<Subgraph>(condition ? "then_branch" : "else_branch");
    // A value keeps its name where it can, so that a message leads the user to it.
    for (const Node& inner : branch.nodes) {
      for (const std::string& name : inner.outputs) {
        if (name.empty() || std::ranges::count(branch.outputs, name) > 0 ||
            !taken.insert(name).second)
          continue;
        branch.outputs.push_back(name);
        node.outputs.push_back(name);
      }
    }
    Inline(branch, node, names, graph);
  }
  return true;
}

// Backends refuse the narrowest types as outputs more often than they compute with them. A shape
// is declared as it is inferred, since one that the model does not imply could change the program.
Type TypeAsOutput(const Type& seen, const Type& inferred) {
  if (!seen.is_static() || inferred.optional || !operators::IsOrdinary(seen.dtype)) return {};
  if (inferred.is_tensor() && inferred.shape && MergeTypes(seen, inferred)) return inferred;
  return {seen.dtype, Shape(seen.shape.value().size())};
}

DType Coarser(DType a, DType b) {
  if (a == DType::kUndefined || b == DType::kUndefined) return a == DType::kUndefined ? b : a;
  return Epsilon(a) >= Epsilon(b) ? a : b;
}

DType RoundedTo(const TracedGraph& traced, size_t index, DType dtype, const Observations& seen) {
  if (!reference::IsComputingType(dtype)) return DType::kUndefined;
  if (traced.nodes[index].kind != ErrorBound::kExact) return dtype;
  const Node& node = traced.graph.nodes[index];
  DType coarsest = DType::kUndefined;
  for (const std::string& input : node.inputs) {
    if (const TracedValue* value = traced.Find(input))
      coarsest = Coarser(coarsest, value->rounded_to);
  }
  if (!node.op.starts_with("Cast")) return coarsest;
  const auto source = seen.find(node.inputs[0]);
  const DType from =
      source == seen.end() ? traced.graph.TypeOf(node.inputs[0]).dtype : source->second.type.dtype;
  // A wider type has room to show any further digits that it was given.
  const bool narrows = IsFloat(from) && Epsilon(from) < Epsilon(dtype);
  return narrows || coarsest != DType::kUndefined ? dtype : DType::kUndefined;
}

std::unordered_set<std::string> LiveValues(const Graph& graph) {
  std::unordered_set<std::string> live(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](const auto& name) { return live.contains(name); }))
      continue;
    for (std::string& name : ValuesRead(node)) live.insert(std::move(name));
  }
  return live;
}

}  // namespace

const TracedValue* TracedGraph::Find(const std::string& value) const {
  const auto found = values.find(value);
  return found == values.end() ? nullptr : &found->second;
}

bool TracedGraph::IsConstant(const std::string& value) const {
  const TracedValue* own = Find(value);
  return own ? own->is_constant : graph.FindConstant(value) != nullptr;
}

TracedGraph Trace(Graph graph, const std::vector<Value>& inputs, Host& host) {
  Observations seen = Observe(graph, inputs, host);
  for (int depth = 0; depth < kMostNestedBranches && InlineTakenBranches(graph, seen); ++depth)
    seen = Observe(graph, inputs, host);
  Graph typed = graph;
  try {
    InferTypes(typed, host);
  } catch (const Error& error) {
    // The run has shown that the graph works, and the types so far still help.
    if (error.kind() != ErrorKind::kInvalidInput) throw;
  }

  TracedGraph traced{std::move(graph)};
  const std::unordered_set<std::string> live = LiveValues(traced.graph);
  for (const Node& node : traced.graph.nodes) {
    const size_t index = traced.nodes.size();
    traced.nodes.emplace_back();
    const std::vector<std::string> read = ValuesRead(node);
    const bool is_constant =
        std::ranges::all_of(read, [&](const auto& name) { return traced.IsConstant(name); });
    for (const std::string& name : node.outputs) {
      if (!live.contains(name)) continue;
      const Observation& own = seen[name];
      if (!IsOverridden(node, host)) traced.nodes[index] = own.node;
      traced.values[name] = {.producer = index,
                             .type = TypeAsOutput(own.type, typed.TypeOf(name)),
                             .elements = own.type.is_static() ? NumElements(own.type.dims()) : 0,
                             .is_constant = is_constant,
                             .rounded_to = RoundedTo(traced, index, own.type.dtype, seen)};
    }
    if (node.op == "Shape" || node.op == "Size") continue;
    for (const std::string& name : std::set(read.begin(), read.end())) {
      if (const auto found = traced.values.find(name); found != traced.values.end())
        ++found->second.readers;
    }
  }
  return traced;
}

Graph PartOf(const TracedGraph& traced, const std::vector<std::string>& outputs,
             const std::function<bool(const std::string&)>& is_given) {
  const Graph& graph = traced.graph;
  Graph part{.name = graph.name, .outputs = outputs, .opsets = graph.opsets};
  std::set<size_t> nodes;
  std::set<std::string> inputs;
  std::vector<std::string> pending = outputs;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const TracedValue* value = traced.Find(name);
    if (const Tensor* constant = value ? nullptr : graph.FindConstant(name)) {
      part.constants.emplace(name, *constant);
    } else if (!value || (is_given(name) && std::ranges::count(outputs, name) == 0)) {
      inputs.insert(name);
    } else if (nodes.insert(value->producer).second) {
      for (std::string& read : ValuesRead(graph.nodes[value->producer]))
        pending.push_back(std::move(read));
    }
  }
  for (const size_t index : nodes) {
    // A node that runs here for one of its outputs gives the others too.
    for (const std::string& name : part.nodes.emplace_back(graph.nodes[index]).outputs)
      inputs.erase(name);
  }
  part.inputs.assign(inputs.begin(), inputs.end());
  return part;
}

}  // namespace assay
