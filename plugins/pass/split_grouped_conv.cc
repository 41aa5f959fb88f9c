#include <algorithm>

#include "assay/ir/edges.h"
#include "assay/ir/writer.h"
#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

// Each group of channels meets its own rows of the weights and of the bias.
Graph UngroupedConvs(const Node& conv, int groups) {
  GraphWriter g(conv.opset);
  const auto split = [&](const char* name, int64_t axis) {
    Attributes attributes = {{"axis", axis}};
    if (conv.opset >= 18) attributes["num_outputs"] = int64_t{groups};
    return g.MultiOp("Split", {g.Input(name, {})}, groups, attributes);
  };
  std::vector<std::vector<std::string>> operands = {split("x", 1), split("w", 0)};
  if (conv.has_input(2)) operands.push_back(split("b", 0));

  Attributes attributes = conv.attributes;
  attributes.erase("group");
  std::vector<std::string> parts;
  for (int group = 0; group < groups; ++group) {
    std::vector<std::string> inputs;
    for (const std::vector<std::string>& pieces : operands) inputs.push_back(pieces[group]);
    parts.push_back(g.Op("Conv", inputs, attributes));
  }
  g.Output(g.Op("Concat", parts, {{"axis", int64_t{1}}}));
  return g.graph();
}

bool SplitGroupedConvs(Graph& graph, const PassContext& context) {
  constexpr int64_t kMostGroups = 1 << 16;
  return ReplaceNodes(graph, [&](const Node& node, const Graph&) -> std::optional<Graph> {
    const int64_t groups = node.qualified_op() == "Conv" ? node.Get<int64_t>("group", 1) : 1;
    if (groups <= 1 || groups > kMostGroups || !IsTransparent(node, context.host))
      return std::nullopt;
    Graph body = UngroupedConvs(node, static_cast<int>(groups));
    const auto transparent = [&](const Node& inner) { return IsTransparent(inner, context.host); };
    return std::ranges::all_of(body.nodes, transparent) ? std::optional(std::move(body))
                                                        : std::nullopt;
  });
}

}  // namespace

Pass SplitGroupedConvPass() {
  return {"split-grouped-conv", "Replaces a grouped Conv by plain ones, for devices without groups",
          0, SplitGroupedConvs};
}

}  // namespace assay
