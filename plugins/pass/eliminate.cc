// The passes that remove nodes.
#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/randomness.h"
#include "assay/pass/declared_shapes.h"
#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

Pass AtEveryDepth(std::string name, std::string summary, int level,
                  bool (*rewrite)(Graph&, Host&)) {
  return {
      std::move(name), std::move(summary), level, [=](Graph& graph, const PassContext& context) {
        return RewriteAtEveryDepth(graph, [&](Graph& one) { return rewrite(one, context.host); });
      }};
}

bool IsIdentity(const Node& node, const Graph& graph) {
  if (!node.domain.empty() || !node.has_input(0) || !node.has_output(0)) return false;
  if (node.op == "Identity") return true;
  if (node.op == "Dropout") return !node.has_output(1) && !MayBeRandom(node, graph);
  if (node.op == "Transpose" && node.Has("perm")) {
    return std::ranges::is_sorted(node.Get<std::vector<int64_t>>("perm"));
  }
  const Type input = graph.TypeOf(node.inputs[0]);
  const Type output = graph.TypeOf(node.outputs[0]);
  if (node.op == "Cast" || node.op == "CastLike") {
    // A cast to an 8-bit float also saturates its infinities.
    const bool saturates = IsFloat(input.dtype) && Bits(input.dtype) == 8;
    return input.known() && input.dtype == output.dtype && !saturates;
  }
  const bool only_shapes = node.op == "Reshape" || node.op == "Flatten" || node.op == "Expand";
  return only_shapes && input.is_static() && input == output;
}

bool BypassIdentities(Graph& graph, Host& host) {
  return RewriteAtEveryDepth(graph, [&](Graph& one) {
    return BypassNodes(one, [&](const Node& node) -> Equivalents {
      if (!IsIdentity(node, one) || !IsTransparent(node, host)) return std::nullopt;
      return std::vector{node.inputs[0]};
    });
  });
}

// Whether some node may be an identity by its types, which may be declared wrongly.
bool HasIdentityByType(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const bool here = IsIdentity(node, graph) && !IsIdentity(node, Graph{});
    return here || !SubgraphsOf(node).empty();
  });
}

bool EliminateIdentities(Graph& graph, const PassContext& context) {
  if (!HasIdentityByType(graph)) return BypassIdentities(graph, context.host);
  Graph rewritten = graph;
  bool changed = false;
  RewriteWithoutDeclaredShapes(rewritten, [&](Graph& bare) {
    InferTypes(bare, context.host);
    changed = BypassIdentities(bare, context.host);
  });
  if (changed) graph = std::move(rewritten);
  return changed;
}

// The same for equal attributes, and seldom for others.
struct AttributeDigest {
  std::string operator()(const Tensor& tensor) const {
    if (tensor.dtype() == DType::kString) return StrJoin(tensor.elements<std::string>(), ",");
    const std::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
    return StrCat(tensor.dims(), std::hash<std::string_view>()(bytes));
  }
  std::string operator()(const Subgraph& graph) const { return ToString(*graph); }
  std::string operator()(const auto& other) const { return StrCat(other); }
};

// Many nodes may differ only in an attribute, and must not each be compared with all the others.
size_t HashOfWork(const Node& node) {
  std::string text = StrCat(node.op, node.inputs);
  for (const auto& [key, attribute] : node.attributes)
    text += std::visit(AttributeDigest(), attribute);
  for (const auto& [key, entry] : node.metadata) text += entry;
  return std::hash<std::string>()(text);
}

bool EliminateCommonSubexpressions(Graph& graph, Host& host) {
  std::unordered_map<size_t, std::vector<Node>> seen;
  return BypassNodes(graph, [&](const Node& node) -> Equivalents {
    if (!IsPure(node, graph, host)) return std::nullopt;
    std::vector<Node>& candidates = seen[HashOfWork(node)];
    const auto same_port = [](const std::string& a, const std::string& b) {
      return a.empty() == b.empty();
    };
    for (const Node& earlier : candidates) {
      if (earlier.op == node.op && earlier.domain == node.domain && earlier.opset == node.opset &&
          earlier.inputs == node.inputs && earlier.metadata == node.metadata &&
          std::ranges::equal(earlier.outputs, node.outputs, same_port) &&
          SameAttributes(earlier.attributes, node.attributes)) {
        return earlier.outputs;
      }
    }
    candidates.push_back(node);
    return std::nullopt;
  });
}

bool EliminateDeadCode(Graph& graph, Host& host) {
  std::unordered_set<std::string> live(graph.outputs.begin(), graph.outputs.end());
  const auto is_live = [&](const std::string& value) { return live.contains(value); };
  std::vector<Node> kept;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    Node& node = graph.nodes[i];
    if (std::ranges::none_of(node.outputs, is_live) && IsTransparent(node, host)) {
      for (const std::string& output : node.outputs) graph.types.erase(output);
      continue;
    }
    for (std::string& value : ValuesRead(node)) live.insert(std::move(value));
    kept.push_back(std::move(node));
  }
  const bool fewer_nodes = kept.size() < graph.nodes.size();
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
  const auto unread = [&](const auto& constant) { return !is_live(constant.first); };
  return std::erase_if(graph.constants, unread) > 0 || fewer_nodes;
}

}  // namespace

Pass EliminateIdentitiesPass() {
  return {"eliminate-identities", "Removes nodes whose output is their input", 1,
          EliminateIdentities};
}

Pass EliminateCommonSubexpressionsPass() {
  return AtEveryDepth("eliminate-common-subexpressions", "Merges nodes that compute the same", 2,
                      EliminateCommonSubexpressions);
}

Pass EliminateDeadCodePass() {
  return AtEveryDepth("eliminate-dead-code", "Removes nodes and constants that nothing reads", 1,
                      EliminateDeadCode);
}

}  // namespace assay
