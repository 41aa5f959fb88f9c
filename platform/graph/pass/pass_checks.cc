#include "assay/pass/pass_checks.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/pass/trial_runs.h"

namespace assay {
namespace {

// A pass may bring in an operator of another domain that only some backend knows.
void CheckOperators(const Graph& before, const Graph& after, Host& host) {
  const auto is_unknown = [&](const Node& node) {
    return node.domain.empty() && node.opset <= LatestOpset() && !SinceVersion(node) &&
           !host.FindOperator(node.op);
  };
  std::set<std::string> unknown_before;
  ForEachNode(before, [&](const Node& node) {
    if (is_unknown(node)) unknown_before.insert(node.op);
  });
  ForEachNode(after, [&](const Node& node) {
    if (!is_unknown(node) || unknown_before.contains(node.op)) return;
    throw InvalidInput(Describe(node), ": at opset ", node.opset, ", ",
                       UnknownName("operator", node.op, OperatorNames(node.opset)));
  });
}

// Inference lets a subgraph be wrong, since a branch that is never taken may be so for these
// shapes. No shape excuses a wrong element type.
void CheckElementTypesInSubgraphs(Graph& graph, Host& host) {
  for (Node& holder : graph.nodes) {
    RewriteSubgraphs(holder, graph, [&](Graph& inner) {
      for (Node node : inner.nodes) {
        Graph scope;
        for (const std::string& value : ValuesRead(node))
          (scope.types[value] = inner.TypeOf(value)).shape.reset();
        InferNode(node, scope, host);
      }
      CheckElementTypesInSubgraphs(inner, host);
      return false;
    });
  }
}

void ForgetShapesInSubgraphs(Graph& graph) {
  for (Node& node : graph.nodes) {
    RewriteSubgraphs(node, {}, [](Graph& inner) {
      for (auto& [name, type] : inner.types) type.shape.reset();
      ForgetShapesInSubgraphs(inner);
      return true;
    });
  }
}

// Returns the graph with the shapes that follow from its inputs. Throws if it contradicts itself.
Graph WithInferredShapes(Graph graph, Host& host) {
  const std::set<std::string> inputs(graph.inputs.begin(), graph.inputs.end());
  std::erase_if(graph.types, [&](const auto& entry) { return !inputs.contains(entry.first); });
  ForgetShapesInSubgraphs(graph);
  InferTypes(graph, host);
  CheckElementTypesInSubgraphs(graph, host);
  return graph;
}

std::optional<Error> FindFalseDeclaration(Graph graph, Host& host) {
  try {
    InferTypes(graph, host);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

// Inputs are fed by their places. One may go, or get another name.
void CheckInputNames(const Graph& before, const Graph& after) {
  const std::set<std::string> names(before.inputs.begin(), before.inputs.end());
  auto place = before.inputs.begin();
  bool is_same = after.inputs.size() <= before.inputs.size();
  for (const std::string& name : after.inputs) {
    if (!names.contains(name)) continue;
    place = std::find(place, before.inputs.end(), name);
    is_same &= place != before.inputs.end();
  }
  if (!is_same) throw InvalidInput("its inputs are ", after.inputs, ", and were ", before.inputs);
}

// Two symbols may stand for one size, but then they do not change places.
bool SwapsSymbols(const Type& before, const Type& after) {
  if (!before.shape || !after.shape || *before.shape == *after.shape) return false;
  const auto is_anonymous = [](const Dim& dim) { return !dim.known() && dim.symbol.empty(); };
  return std::ranges::none_of(*before.shape, is_anonymous) &&
         std::ranges::is_permutation(*before.shape, *after.shape);
}

void CheckOutputNames(const Graph& before, const Graph& after) {
  const std::set<std::string> names(before.outputs.begin(), before.outputs.end());
  const std::set<std::string> new_names(after.outputs.begin(), after.outputs.end());
  bool is_same = before.outputs.size() == after.outputs.size();
  // An output may get another name, such as that of an equal output, but two may not change places.
  for (size_t i = 0; is_same && i < before.outputs.size(); ++i) {
    is_same = before.outputs[i] == after.outputs[i] || !names.contains(after.outputs[i]) ||
              !new_names.contains(before.outputs[i]);
  }
  if (!is_same)
    throw InvalidInput("its outputs are ", after.outputs, ", and were ", before.outputs);
}

// `before` and `after` have their inferred shapes, and `declared` is the first as it came.
void CheckOutputTypes(const Graph& declared, const Graph& before, const Graph& after) {
  for (size_t i = 0; i < before.outputs.size(); ++i) {
    const Type old_type = before.TypeOf(before.outputs[i]);
    const Type type = after.TypeOf(after.outputs[i]);
    // Where a size depends on rounding, a pass may take the one that the model declares.
    if ((MergeTypes(old_type, type) && !SwapsSymbols(old_type, type)) ||
        (type.is_static() && type == declared.TypeOf(before.outputs[i])))
      continue;
    throw InvalidInput("output '", after.outputs[i], "' is ", type, ", and was ", old_type);
  }
}

}  // namespace

void CopyTensors(Graph& graph) {
  for (auto& [name, tensor] : graph.constants) tensor = tensor.Clone();
  for (Node& node : graph.nodes) {
    for (auto& [key, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
        attribute = tensor->Clone();
      } else if (const auto* subgraph = std::get_if<Subgraph>(&attribute)) {
        Graph inner = **subgraph;
        CopyTensors(inner);
        attribute = Subgraph(std::move(inner));
      }
    }
  }
}

void ShareEqualConstants(const Graph& original, Graph& graph) {
  for (auto& [name, tensor] : graph.constants) {
    const Tensor* own = original.FindConstant(name);
    if (own != nullptr && *own == tensor) tensor = *own;
  }
}

void CheckRewrittenGraph(const Graph& before, const Graph& after, bool same_outputs,
                         const PassContext& context) {
  Host& host = context.host;
  Verify(after);
  CheckOperators(before, after, host);
  if (same_outputs) CheckInputNames(before, after);
  if (same_outputs) CheckOutputNames(before, after);
  std::optional<Graph> typed_before;
  try {
    typed_before = WithInferredShapes(before, host);
  } catch (const Error&) {
    return;  // The pass is not to blame for what was wrong already.
  }
  const Graph typed = WithInferredShapes(after, host);
  if (same_outputs) CheckOutputTypes(before, *typed_before, typed);
  if (const std::optional<Error> error = FindRefusedNode(typed, *typed_before, context);
      error && !FindRefusedNode(*typed_before, typed, context))
    throw Error(*error);
  // A model's declared shapes are often stale from the start.
  if (const std::optional<Error> error = FindFalseDeclaration(after, host);
      error && !FindFalseDeclaration(before, host))
    throw Error(*error);
}

}  // namespace assay
