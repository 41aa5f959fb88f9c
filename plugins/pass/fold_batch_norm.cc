#include <algorithm>
#include <unordered_map>
#include <utility>

#include "assay/ir/edges.h"
#include "assay/ir/writer.h"
#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

// Older opsets have another broadcasting rule.
constexpr int kOldestOpset = 7;

bool IsInferenceNorm(const Node& node) {
  return node.qualified_op() == "BatchNormalization" && node.opset >= kOldestOpset &&
         node.outputs.size() == 1 && node.Get<int64_t>("training_mode", 0) == 0 &&
         node.Get<int64_t>("spatial", 1) == 1;
}

// Whether every operand but the data is a constant of one precise type, with a row per channel.
// Folding in a half-precision type would round too often.
bool HasFoldableOperands(const Node& conv, const Node& norm, const Graph& graph) {
  const Tensor* weight = graph.FindConstant(conv.inputs.at(1));
  if (!weight || weight->rank() < 3 || Bits(weight->dtype()) < 32) return false;
  std::vector<std::string> vectors(norm.inputs.begin() + 1, norm.inputs.end());
  if (conv.has_input(2)) vectors.push_back(conv.inputs[2]);
  return std::ranges::all_of(vectors, [&](const std::string& value) {
    return graph.FindConstant(value) &&
           graph.TypeOf(value) == Type::Of(weight->dtype(), {weight->dims()[0]});
  });
}

// With k = scale / sqrt(variance + epsilon):
//   norm(conv(x, w, b)) = conv(x, w * k, (b - mean) * k + bias)
// Its inputs are x, w, scale, bias, mean, variance, and b if there is one.
Graph FoldedConv(const Node& conv, const Node& norm, const Tensor& weight) {
  GraphWriter g(norm.opset);
  const std::string x = g.Input("x", {});
  const std::string w = g.Input("w", {});
  const std::string scale = g.Input("scale", {});
  const std::string bias = g.Input("bias", {});
  const std::string mean = g.Input("mean", {});
  const std::string variance = g.Input("variance", {});
  const std::string centred =
      conv.has_input(2) ? g.Op("Sub", {g.Input("b", {}), mean}) : g.Op("Neg", {mean});

  const Tensor epsilon =
      Tensor::FromDoubles(weight.dtype(), {}, {norm.Get<float>("epsilon", 1e-5F)});
  const std::string k =
      g.Op("Div", {scale, g.Op("Sqrt", {g.Op("Add", {variance, g.Constant(epsilon)})})});
  Dims column(weight.rank(), 1);
  column[0] = weight.dims()[0];
  const std::string shape = g.Constant(Tensor::FromInts(DType::kInt64, {weight.rank()}, column));
  const std::string new_weight = g.Op("Mul", {w, g.Op("Reshape", {k, shape})});
  const std::string new_bias = g.Op("Add", {g.Op("Mul", {centred, k}), bias});
  g.Output(g.Op("Conv", {x, new_weight, new_bias}, conv.attributes));

  Graph body = g.graph();
  body.nodes.back().name = conv.name;
  body.nodes.back().metadata = conv.metadata;
  return body;
}

bool FoldBatchNorm(Graph& graph, Host& host, NameSource& names) {
  std::unordered_map<std::string, int> uses = CountUses(graph);
  // By output: where in graph.nodes a Conv is that only one node reads.
  std::unordered_map<std::string, size_t> convs;
  bool changed = false;
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (IsInferenceNorm(node) && convs.contains(node.inputs.at(0)) && IsTransparent(node, host)) {
      Node& place = graph.nodes[convs.at(node.inputs[0])];
      if (HasFoldableOperands(place, node, graph)) {
        const Node conv = std::exchange(place, Node());
        const Graph body = FoldedConv(conv, node, graph.constants.at(conv.inputs[1]));
        // A replaced Mul, say, would change what the new weights are.
        if (std::ranges::all_of(body.nodes,
                                [&](const Node& n) { return IsTransparent(n, host); })) {
          graph.types.erase(conv.outputs[0]);
          node.inputs[0] = conv.inputs[1];
          node.inputs.insert(node.inputs.begin(), conv.inputs[0]);
          if (conv.has_input(2)) node.inputs.push_back(conv.inputs[2]);
          Inline(body, node, names, graph);
          changed = true;
          continue;
        }
        place = conv;
      }
    }
    if (node.qualified_op() == "Conv" && node.has_output(0) && uses[node.outputs[0]] == 1 &&
        IsTransparent(node, host)) {
      convs[node.outputs[0]] = graph.nodes.size();
    }
    graph.nodes.push_back(std::move(node));
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.op.empty(); });
  return changed;
}

}  // namespace

Pass FoldBatchNormPass() {
  return {"fold-batch-norm", "Folds a BatchNormalization into the weights of the Conv before it", 2,
          [](Graph& graph, const PassContext& context) {
            NameSource names(graph);
            return RewriteAtEveryDepth(
                graph, [&](Graph& one) { return FoldBatchNorm(one, context.host, names); });
          }};
}

}  // namespace assay
