#include "assay/pass/transparency.h"

#include <algorithm>

#include "assay/ir/annotations.h"
#include "assay/ir/edges.h"
#include "assay/onnx/randomness.h"
#include "assay/onnx/schema.h"

namespace assay {

bool IsTransparent(const Node& node, Host& host) {
  const auto transparent = [&](const Node& inner) { return IsTransparent(inner, host); };
  for (const Graph* subgraph : SubgraphsOf(node)) {
    if (!std::ranges::all_of(subgraph->nodes, transparent)) return false;
  }
  const bool ordered = !ControlInputs(node).empty() || !ControlOutputs(node).empty();
  return !ordered && SinceVersion(node) && !IsOverridden(node, host);
}

bool IsPure(const Node& node, const Graph& graph, Host& host) {
  return IsTransparent(node, host) && !MayBeRandom(node, graph);
}

bool RewriteAtEveryDepth(Graph& graph, const std::function<bool(Graph&)>& rewrite) {
  bool changed = false;
  for (Node& node : graph.nodes) {
    changed |= RewriteSubgraphs(node, graph,
                                [&](Graph& inner) { return RewriteAtEveryDepth(inner, rewrite); });
  }
  return rewrite(graph) || changed;
}

}  // namespace assay
