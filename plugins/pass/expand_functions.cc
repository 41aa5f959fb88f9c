#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/contrib/definition.h"
#include "assay/ir/edges.h"
#include "assay/ir/writer.h"
#include "assay/onnx/schema.h"
#include "assay/pass/declared_shapes.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

// The node between casts from and to its 16-bit floats, if it reads and gives any. Otherwise its
// body would round to 16 bits after each step. ONNX Runtime's operators have few steps, and their
// bodies choose the type of each.
std::optional<Graph> InFloat32(const Node& node, const Graph& scope) {
  const auto is_narrow = [&](const std::string& value) {
    const Type type = scope.TypeOf(value);
    return type.is_tensor() && IsFloat(type.dtype) && Bits(type.dtype) == 16;
  };
  if (!node.domain.empty() || contrib::FindDefinition(node) || !SubgraphsOf(node).empty() ||
      std::ranges::none_of(node.inputs, is_narrow) ||
      std::ranges::none_of(node.outputs, is_narrow)) {
    return std::nullopt;
  }
  // Before this opset, Cast names its type in a string.
  constexpr int kOldestCast = 6;
  GraphWriter g(std::max(node.opset, kOldestCast));
  const auto cast = [&](const std::string& value, DType to) {
    return g.Op("Cast", {value}, {{"to", static_cast<int64_t>(to)}});
  };
  std::vector<std::string> inputs;
  for (const std::string& input : node.inputs) {
    const std::string name = g.Input(StrCat("x", inputs.size()), {});
    inputs.push_back(input.empty() ? "" : is_narrow(input) ? cast(name, DType::kFloat32) : name);
  }
  std::vector<std::string> outputs =
      g.MultiOp(node.op, inputs, static_cast<int>(node.outputs.size()), node.attributes);
  const size_t call = g.graph().nodes.size() - 1;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& output = node.outputs[i];
    g.Output(is_narrow(output) ? cast(outputs[i], scope.TypeOf(output).dtype) : outputs[i]);
  }
  Graph body = g.graph();
  body.nodes[call].opset = node.opset;
  // A function's body may depend on which outputs are wanted.
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!node.has_output(i)) body.nodes[call].outputs[i].clear();
  }
  return body;
}

bool ExpandOnce(Graph& graph, Host& host, const std::function<bool(const Node&)>& is_native) {
  return ReplaceNodes(graph, [&](const Node& node, const Graph& scope) -> std::optional<Graph> {
    if (is_native(node) || IsOverridden(node, host)) return std::nullopt;
    std::vector<Type> types;
    for (const std::string& input : node.inputs) types.push_back(scope.TypeOf(input));
    std::optional<Graph> body = FunctionBody(node, types);
    if (!body) return std::nullopt;
    std::optional<Graph> widened = InFloat32(node, scope);
    return widened ? std::move(widened) : std::move(body);
  });
}

}  // namespace

Pass ExpandFunctionsPass(std::function<bool(const Node&)> is_native) {
  return {"expand-functions", "Replaces operators by their ONNX function bodies", 0,
          [is_native = std::move(is_native)](Graph& graph, const PassContext& context) {
            // A body may depend on types, and may hold further functions.
            bool changed = InferOverDeclaredShapes(graph, context.host);
            while (ExpandOnce(graph, context.host, is_native)) {
              InferOverDeclaredShapes(graph, context.host);
              changed = true;
            }
            return changed;
          }};
}

}  // namespace assay
