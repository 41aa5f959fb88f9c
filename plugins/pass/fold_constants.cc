#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/pass/declared_shapes.h"
#include "assay/pass/standard_passes.h"
#include "assay/pass/transparency.h"

namespace assay {
namespace {

// Shape and Size need only their input's type.
std::optional<Tensor> FoldFromType(const Node& node, const Graph& graph) {
  if (!node.domain.empty() || (node.op != "Shape" && node.op != "Size")) return std::nullopt;
  const Type type = graph.TypeOf(node.inputs.at(0));
  if (!type.is_tensor() || !type.shape) return std::nullopt;
  const int64_t rank = std::ssize(*type.shape);
  const auto bound = [&](const char* key, int64_t fallback) {
    const auto axis = node.Get<int64_t>(key, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  Dims sizes;
  for (int64_t axis = bound("start", 0); axis < bound("end", rank); ++axis) {
    if (!(*type.shape)[axis].known()) return std::nullopt;
    sizes.push_back((*type.shape)[axis].size);
  }
  if (node.op == "Size") return Tensor::FromInts(DType::kInt64, {}, {NumElements(sizes)});
  return Tensor::FromInts(DType::kInt64, {std::ssize(sizes)}, sizes);
}

// The outputs that are present, or nothing if the node has to stay.
std::optional<std::vector<Value>> Fold(const Node& node, const Graph& graph,
                                       const PassContext& context) {
  const auto constant = [&](const std::string& value) { return graph.constants.contains(value); };
  const auto tensor = [&](const std::string& value) {
    return value.empty() || graph.TypeOf(value).is_tensor();
  };
  if (!IsPure(node, graph, context.host)) return std::nullopt;
  if (node.qualified_op() == "Constant") return std::vector<Value>{ConstantValue(node)};
  if (const std::optional<Tensor> folded = FoldFromType(node, graph))
    return std::vector<Value>{*folded};
  if (!std::ranges::all_of(ValuesRead(node), constant) ||
      !std::ranges::all_of(node.outputs, tensor)) {
    return std::nullopt;
  }
  if (!context.evaluator) throw InvalidInput("the pass context has no evaluator");
  try {
    return context.evaluator(Isolate(node, graph));
  } catch (const Error& error) {
    // Bad constants are an error only if the node is reached when the graph runs.
    if (error.kind() != ErrorKind::kUnsupported && error.kind() != ErrorKind::kInvalidInput) throw;
    return std::nullopt;
  }
}

bool FoldConstants(Graph& graph, const PassContext& context, bool is_subgraph) {
  bool changed = false;
  for (Node& node : std::exchange(graph.nodes, {})) {
    try {
      changed |= InferAndRecord(node, graph, context.host);
    } catch (const Error& error) {
      // A branch that is never taken may well be wrong for these shapes.
      if (!is_subgraph || error.kind() != ErrorKind::kInvalidInput) throw;
      graph.nodes.push_back(std::move(node));
      continue;
    }
    const std::optional<std::vector<Value>> values = Fold(node, graph, context);
    if (!values) {
      changed |= RewriteSubgraphs(
          node, graph, [&](Graph& inner) { return FoldConstants(inner, context, true); });
      graph.nodes.push_back(std::move(node));
      continue;
    }
    std::erase(node.outputs, "");
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      graph.constants[node.outputs[i]] = values->at(i).tensor();
      graph.types.erase(node.outputs[i]);
    }
    changed = true;
  }
  return changed;
}

}  // namespace

Pass FoldConstantsPass() {
  return {"fold-constants", "Computes the nodes that read only constants or known shapes", 1,
          [](Graph& graph, const PassContext& context) {
            return RewriteWithoutDeclaredShapes(
                graph, [&](Graph& bare) { FoldConstants(bare, context, false); });
          }};
}

}  // namespace assay
