#include "assay/pass/standard_passes.h"

#include <utility>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

bool ExpandOnce(Graph& graph, Host& host, const std::function<bool(const Node&)>& is_native) {
  return ReplaceNodes(graph, [&](const Node& node, const Graph& scope) -> std::optional<Graph> {
    if (is_native(node) || IsOverridden(node, host)) return std::nullopt;
    std::vector<Type> types;
    for (const std::string& input : node.inputs) types.push_back(scope.TypeOf(input));
    return FunctionBody(node, types);
  });
}

}  // namespace

Pass InferTypesPass() {
  return {"infer-types", "Infers the type and shape of each value", 0,
          [](Graph& graph, const PassContext& context) { return InferTypes(graph, context.host); }};
}

Pass ExpandFunctionsPass(std::function<bool(const Node&)> is_native) {
  return {"expand-functions", "Replaces operators by their ONNX function bodies", 0,
          [is_native = std::move(is_native)](Graph& graph, const PassContext& context) {
            // A body may depend on types, and may hold further functions.
            bool changed = InferTypes(graph, context.host);
            while (ExpandOnce(graph, context.host, is_native)) {
              InferTypes(graph, context.host);
              changed = true;
            }
            return changed;
          }};
}

std::vector<Pass> StandardPasses() {
  return {InferTypesPass(),
          ExpandFunctionsPass([](const Node&) { return false; }),
          FoldConstantsPass(),
          EliminateIdentitiesPass(),
          EliminateCommonSubexpressionsPass(),
          FoldBatchNormPass(),
          SplitGroupedConvPass(),
          EliminateDeadCodePass()};
}

}  // namespace assay
