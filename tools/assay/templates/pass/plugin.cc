// A pass that rewrites Relu(Relu(x)) as Relu(x).
#include "assay/plugin/plugin.h"

#include <map>

#include "assay/ir/edges.h"

namespace {

// Returns whether it changed the graph.
bool Rewrite(assay::Graph& graph, const assay::PassContext& context) {
  // What each Relu reads, by its output.
  std::map<std::string, std::string> relus;
  bool changed = false;
  for (assay::Node& node : graph.nodes) {
    // A test may have given the operator another meaning.
    if (node.qualified_op() != "Relu" || IsOverridden(node, context.host)) continue;
    if (const auto earlier = relus.find(node.inputs.at(0)); earlier != relus.end()) {
      node.inputs[0] = earlier->second;
      changed = true;
    }
    relus[node.outputs.at(0)] = node.inputs[0];
  }
  if (!changed) return false;
  const auto uses = CountUses(graph);
  std::erase_if(graph.nodes, [&](const assay::Node& node) {
    return node.op == "Relu" && relus.contains(node.outputs[0]) && !uses.contains(node.outputs[0]);
  });
  return true;
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddPass({.name = "my_name", .summary = "Drops a Relu before a Relu"},
                 [](const assay::Options& /*options*/) { return assay::Pass{.rewrite = Rewrite}; });
}
