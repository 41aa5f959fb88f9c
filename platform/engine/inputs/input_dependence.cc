#include "assay/engine/inputs/input_dependence.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

using FactsByName = std::unordered_map<std::string, ValueFacts>;
using Dependences = std::vector<Dependence>;

constexpr Dependence kAllVaries{.elements = true, .shape = true, .nan = true};

// Returns the graph with the types that follow from these very inputs.
Graph TypedFor(Graph graph, const std::vector<Value>& inputs, Host& host) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_tensor()) graph.types[graph.inputs[i]].shape = TypeOf(inputs[i]).shape;
  }
  try {
    InferTypes(graph, host);
  } catch (const Error& error) {
    // The oracle has run the graph, and the types so far still help.
    host.Log(LogLevel::kDebug, "faker", error.what());
  }
  return graph;
}

Dependences FollowGraph(const Graph& graph, FactsByName facts);

Dependences FollowSubgraph(const Graph& inner, const Dependences& inputs, FactsByName captured) {
  for (size_t i = 0; i < inner.inputs.size(); ++i)
    captured[inner.inputs[i]] = {.varies = inputs.at(i)};
  return FollowGraph(inner, std::move(captured));
}

// Whether both branches compute the output by the same one node from outer values.
bool BranchesAgree(const Node& node, size_t output, const FactsByName& captured) {
  const auto producer = [&](const char* branch) -> const Node* {
    const Graph& inner = *node.Get<Subgraph>(branch);
    if (output >= inner.outputs.size()) return nullptr;
    const auto found =
        std::ranges::find(inner.nodes, std::vector{inner.outputs[output]}, &Node::outputs);
    return found == inner.nodes.end() ? nullptr : &*found;
  };
  const Node* a = producer("then_branch");
  const Node* b = producer("else_branch");
  return a && b && a->qualified_op() == b->qualified_op() && a->inputs == b->inputs &&
         SameAttributes(a->attributes, b->attributes) &&
         std::ranges::all_of(a->inputs,
                             [&](const std::string& name) { return captured.contains(name); });
}

Dependences FollowIf(const Node& node, const ValueFacts& condition, const FactsByName& captured) {
  Dependences outputs(node.outputs.size());
  for (size_t i = 0; condition.varies.elements && i < outputs.size(); ++i) {
    if (!BranchesAgree(node, i, captured)) outputs[i] = kAllVaries;
  }
  for (const bool taken : {true, false}) {
    const std::optional<Tensor>& known = condition.constant;
    if (known && known->size() == 1 && (known->GetInt(0) != 0) != taken) continue;
    const Dependences branch =
        FollowSubgraph(*node.Get<Subgraph>(taken ? "then_branch" : "else_branch"), {}, captured);
    for (size_t i = 0; i < std::min(outputs.size(), branch.size()); ++i) outputs[i] |= branch[i];
  }
  return outputs;
}

// For Loop, Scan and SequenceMap, whose inputs stand for those of the body in order.
Dependences FollowIterations(const Node& node, const Graph& body, Dependences inputs,
                             const FactsByName& captured) {
  // A Loop's first input is its count, and its body's first output is its condition.
  const size_t skipped = node.op == "Loop" ? 1 : 0;
  size_t carried = node.op == "SequenceMap" ? 0 : inputs.size() - skipped;
  carried -= std::min<size_t>(carried, node.Get<int64_t>("num_scan_inputs", 0));
  bool count_varies = node.op == "Loop" && std::exchange(inputs.at(0), {}).elements;

  Dependences results;
  for (Dependences before; before != inputs || results.empty();) {
    before = inputs;
    results = FollowSubgraph(body, inputs, captured);
    if (results.empty()) return {};
    for (size_t i = 0; i < carried; ++i) results.at(i) = inputs[skipped + i] |= results.at(i);
  }
  count_varies |= node.op == "Loop" && node.has_input(1) && inputs[1].elements;
  for (size_t i = skipped + carried; i < inputs.size(); ++i) count_varies |= inputs[i].shape;

  for (size_t i = 0; count_varies && i < results.size(); ++i) results[i] |= kAllVaries;
  results.erase(results.begin(), results.begin() + static_cast<int64_t>(skipped));
  return results;
}

// Returns an entry for each output of a node that has subgraphs.
Dependences FollowControlFlow(const Node& node, const std::vector<ValueFacts>& operands,
                              FactsByName& facts) {
  Dependence any;
  Dependences inputs;
  for (const ValueFacts& operand : operands) any |= inputs.emplace_back(operand.varies);
  FactsByName captured;
  for (const std::string& name : CapturedValues(node)) any |= (captured[name] = facts[name]).varies;

  const std::string op = node.qualified_op();
  if (op == "If") return FollowIf(node, operands.at(0), captured);
  const Graph& body = *SubgraphsOf(node).front();
  Dependences outputs;
  if ((op == "Loop" || op == "Scan" || op == "SequenceMap") && body.inputs.size() == inputs.size())
    outputs = FollowIterations(node, body, inputs, captured);
  outputs.resize(node.outputs.size(), any == Dependence() ? any : kAllVaries);
  return outputs;
}

// `facts` has those of the inputs, and of the outer values that the graph reads.
Dependences FollowGraph(const Graph& graph, FactsByName facts) {
  for (const auto& [name, constant] : graph.constants) facts[name] = FactsOfConstant(constant);
  for (const Node& node : graph.nodes) {
    std::vector<ValueFacts> operands;
    for (const std::string& input : node.inputs) operands.push_back(facts[input]);
    const bool nests = !SubgraphsOf(node).empty();
    const Dependences nested = nests ? FollowControlFlow(node, operands, facts) : Dependences();
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.has_output(i)) continue;
      ValueFacts& output = facts[node.outputs[i]];
      output = nests ? ValueFacts{.varies = nested[i]} : FactsOfOutput(node, i, operands, graph);
      const Type type = graph.TypeOf(node.outputs[i]);
      if (type.is_tensor() && type.is_static()) output.varies.shape = false;
    }
  }
  Dependences outputs;
  for (const std::string& output : graph.outputs) outputs.push_back(facts[output].varies);
  return outputs;
}

}  // namespace

std::vector<Dependence> FindInputDependence(const Graph& graph, const std::vector<Value>& inputs,
                                            const std::vector<bool>& faked, Host& host) {
  FactsByName facts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_tensor() && (!faked[i] || inputs[i].tensor().size() == 0)) {
      facts[graph.inputs[i]] = FactsOfConstant(inputs[i].tensor());
    } else if (faked[i]) {
      facts[graph.inputs[i]].varies = {.elements = true, .nan = true};
    }
  }
  return FollowGraph(TypedFor(graph, inputs, host), std::move(facts));
}

}  // namespace assay
