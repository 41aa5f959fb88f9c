#include "assay/pass/trial_runs.h"

#include <algorithm>
#include <unordered_map>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

// These keep the trials far quicker than the test that follows.
constexpr int64_t kMostElementsOfAnOperand = 1 << 20;
constexpr int64_t kMostElementsInAll = 1 << 22;
constexpr int kMostTrials = 64;

// A graph with its nodes by their first outputs.
struct IndexedGraph {
  explicit IndexedGraph(const Graph& own) : graph(own) {
    for (const Node& node : graph.nodes) {
      if (node.has_output(0)) producers[node.outputs[0]] = &node;
    }
  }

  std::optional<Tensor> Constant(const std::string& value) const {
    if (const Tensor* own = graph.FindConstant(value)) return *own;
    const auto found = producers.find(value);
    if (found == producers.end() || found->second->qualified_op() != "Constant")
      return std::nullopt;
    return ConstantValue(*found->second);
  }

  const Graph& graph;
  std::unordered_map<std::string_view, const Node*> producers;
};

bool IsUnchanged(const Node& node, const IndexedGraph& own, const IndexedGraph& known) {
  const auto found = known.producers.find(node.outputs[0]);
  if (found == known.producers.end()) return false;
  const Node& earlier = *found->second;
  const auto is_same = [&](const std::string& ours, const std::string& theirs) {
    const Type type = own.graph.TypeOf(ours);
    return type == known.graph.TypeOf(theirs) &&
           (IsFloat(type.dtype) || own.Constant(ours) == known.Constant(theirs));
  };
  return node.op == earlier.op && SameAttributes(node.attributes, earlier.attributes) &&
         std::ranges::equal(node.inputs, earlier.inputs, is_same);
}

// Returns nothing unless the node is small, and any floats will do for what it does not know.
std::optional<Graph> TrialOf(const Node& node, const IndexedGraph& own) {
  const auto is_small = [&](const std::string& name) {
    const Type type = own.graph.TypeOf(name);
    return name.empty() ||
           (type.is_static() && NumElements(type.dims()) <= kMostElementsOfAnOperand);
  };
  if (!std::ranges::all_of(node.inputs, is_small) || !std::ranges::all_of(node.outputs, is_small))
    return std::nullopt;
  Graph trial{.outputs = {node.outputs[0]}, .nodes = {node}, .opsets = own.graph.opsets};
  trial.nodes[0].metadata.clear();
  for (const std::string& name : node.inputs) {
    if (name.empty()) continue;
    const Type type = own.graph.TypeOf(name);
    const std::optional<Tensor> constant = own.Constant(name);
    if (!constant && !IsFloat(type.dtype)) return std::nullopt;
    trial.constants[name] = constant
                                ? *constant
                                : Tensor::FromDoubles(type.dtype, type.dims(),
                                                      std::vector(NumElements(type.dims()), 0.5));
  }
  return trial;
}

}  // namespace

std::optional<Error> FindRefusedNode(const Graph& graph, const Graph& known,
                                     const PassContext& context) {
  if (!context.evaluator) return std::nullopt;
  const IndexedGraph own(graph);
  const IndexedGraph earlier(known);
  int trials = 0;
  int64_t elements = 0;
  for (const Node& node : graph.nodes) {
    if (!node.has_output(0) || node.inputs.empty() || IsUnchanged(node, own, earlier) ||
        !SinceVersion(node) || !SubgraphsOf(node).empty() || IsOverridden(node, context.host))
      continue;
    const std::optional<Graph> trial = TrialOf(node, own);
    if (!trial) continue;
    for (const auto& [name, operand] : trial->constants) elements += operand.size();
    if (++trials > kMostTrials || elements > kMostElementsInAll) break;
    try {
      context.evaluator(*trial);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInvalidInput) return error;
    }
  }
  return std::nullopt;
}

}  // namespace assay
