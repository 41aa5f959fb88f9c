#include "assay/pass/rewrite.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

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

bool BypassNodes(Graph& graph, const std::function<Equivalents(const Node&)>& equivalent) {
  const std::unordered_set<std::string> outputs(graph.outputs.begin(), graph.outputs.end());
  const auto is_output = [&](const std::string& value) { return outputs.contains(value); };
  Renames renames;
  bool changed = false;
  for (Node& node : std::exchange(graph.nodes, {})) {
    RenameUses(node, renames);
    const Equivalents values = equivalent(node);
    if (!values || std::ranges::any_of(node.outputs, is_output)) {
      graph.nodes.push_back(std::move(node));
      continue;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.has_output(i)) continue;
      renames[node.outputs[i]] = values->at(i);
      graph.types.erase(node.outputs[i]);
    }
    changed = true;
  }
  return changed;
}

}  // namespace assay
