// The passes that remove nodes.
#include <algorithm>
#include <ranges>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/randomness.h"
#include "assay/pass/declared_shapes.h"
#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"
#include "assay/pass/transparency.h"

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

// A node that gives an output of the graph stays, since that output keeps its name.
bool GivesAnOutput(const Node& node, const GraphEditor& editor) {
  return std::ranges::any_of(node.outputs,
                             [&](const std::string& value) { return editor.IsOutput(value); });
}

bool BypassIdentities(Graph& graph, Host& host) {
  using pattern::Op;
  static const Pattern kCandidates =
      pattern::OneOf({Op("Identity"), Op("Dropout"), Op("Transpose"), Op("Cast"), Op("CastLike"),
                      Op("Reshape"), Op("Flatten"), Op("Expand")});
  const auto bypass = [&](Rewrite& r) {
    const Node& node = r.root();
    if (IsIdentity(node, r.editor().graph()) && IsTransparent(node, host) &&
        !GivesAnOutput(node, r.editor()))
      r.ReplaceWith(node.inputs[0]);
  };
  return RewriteMatches(graph, kCandidates, bypass, host);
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

bool DoTheSameWork(const Node& a, const Node& b) {
  const auto same_port = [](const std::string& x, const std::string& y) {
    return x.empty() == y.empty();
  };
  return a.op == b.op && a.domain == b.domain && a.opset == b.opset && a.inputs == b.inputs &&
         a.metadata == b.metadata && std::ranges::equal(a.outputs, b.outputs, same_port) &&
         SameAttributes(a.attributes, b.attributes);
}

bool EliminateCommonSubexpressions(Graph& graph, Host& host) {
  GraphEditor editor(graph);
  std::unordered_map<size_t, std::vector<const Node*>> seen;
  bool changed = false;
  for (const Node* node : editor.nodes()) {
    if (!IsPure(*node, editor.graph(), host)) continue;
    std::vector<const Node*>& candidates = seen[HashOfWork(*node)];
    const auto twin = std::ranges::find_if(
        candidates, [&](const Node* other) { return DoTheSameWork(*other, *node); });
    if (twin == candidates.end()) {
      candidates.push_back(node);
    } else if (!GivesAnOutput(*node, editor)) {
      for (size_t i = 0; i < node->outputs.size(); ++i)
        editor.ReplaceUses(node->outputs[i], (*twin)->outputs[i]);
      editor.Remove(*node);
      changed = true;
    }
  }
  return changed;
}

bool EliminateDeadCode(Graph& graph, Host& host) {
  GraphEditor editor(graph);
  bool changed = false;
  const std::vector<const Node*> nodes = editor.nodes();
  for (const Node* node : std::views::reverse(nodes))
    changed |= IsTransparent(*node, host) && editor.RemoveIfUnused(*node);
  const auto unread = [&](const auto& constant) { return editor.CountUses(constant.first) == 0; };
  return std::erase_if(graph.constants, unread) > 0 || changed;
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
