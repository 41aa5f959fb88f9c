#include "assay/pass/outer_constants.h"

#include <algorithm>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

std::map<std::string, Tensor> CapturedConstants(const Node& holder, const Graph& graph) {
  std::map<std::string, Tensor> constants;
  const std::vector<std::string> names = CapturedValues(holder);
  if (names.empty()) return constants;
  for (const std::string& name : names) {
    if (const Tensor* own = graph.FindConstant(name)) constants[name] = *own;
  }
  for (const Node& node : graph.nodes) {
    if (node.qualified_op() == "Constant" && node.has_output(0) &&
        std::ranges::count(names, node.outputs[0]) > 0)
      constants[node.outputs[0]] = ConstantValue(node);
  }
  return constants;
}

}  // namespace

bool RewriteWithOuterConstants(Graph& graph, const std::function<bool(Graph&)>& rewrite) {
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (SubgraphsOf(node).empty()) continue;
    const std::map<std::string, Tensor> captured = CapturedConstants(node, graph);
    changed |= RewriteSubgraphs(node, graph, [&](Graph& inner) {
      std::vector<std::string> lent;
      for (const std::string& name : CapturedValues({.attributes = {{"", Subgraph(inner)}}})) {
        if (captured.contains(name)) inner.constants[lent.emplace_back(name)] = captured.at(name);
      }
      const bool own = RewriteWithOuterConstants(inner, rewrite);
      for (const std::string& name : lent) inner.constants.erase(name);
      return own;
    });
  }
  return rewrite(graph) || changed;
}

}  // namespace assay
