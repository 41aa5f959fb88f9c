#include "assay/pass/declared_shapes.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/rounded_size.h"
#include "assay/onnx/schema.h"
#include "assay/pass/transparency.h"

namespace assay {
namespace {

using ValueNames = std::unordered_set<std::string>;

void ForgetShapes(Graph& graph, const ValueNames& kept) {
  for (auto& [name, type] : graph.types) {
    if (!kept.contains(name)) type.shape.reset();
  }
}

Graph WithoutDeclaredShapes(Graph graph, bool keep_custom) {
  const auto forget = [&](Graph& one) {
    ValueNames kept;
    if (&one == &graph) kept.insert(one.inputs.begin(), one.inputs.end());
    for (const Node& node : one.nodes) {
      if (keep_custom && !SinceVersion(node)) kept.insert(node.outputs.begin(), node.outputs.end());
    }
    ForgetShapes(one, kept);
    return true;
  };
  RewriteAtEveryDepth(graph, forget);
  return graph;
}

void DeclareAgain(Graph& graph, const Graph& declared) {
  for (auto& [name, type] : graph.types)
    type = MergeTypes(declared.TypeOf(name), type).value_or(type);
  // A node keeps its outputs through every pass.
  std::map<std::vector<std::string>, const Node*> holders;
  for (const Node& node : declared.nodes) {
    if (!SubgraphsOf(node).empty()) holders[node.outputs] = &node;
  }
  for (Node& node : graph.nodes) {
    const auto holder = holders.find(node.outputs);
    if (holder == holders.end()) continue;
    for (auto& [key, attribute] : node.attributes) {
      if (!std::holds_alternative<Subgraph>(attribute) || !holder->second->Has(key)) continue;
      Graph inner = *std::get<Subgraph>(attribute);
      DeclareAgain(inner, *holder->second->Get<Subgraph>(key));
      attribute = Subgraph(std::move(inner));
    }
  }
}

// Puts the rewritten graph in the original's place, and returns whether the two differ.
bool Adopt(Graph rewritten, Graph& original) {
  DeclareAgain(rewritten, original);
  // No pass changes a constant and leaves the nodes as they are, and weights take long to compare.
  const bool changed = rewritten.types != original.types || rewritten.nodes != original.nodes;
  original = std::move(rewritten);
  return changed;
}

bool HasRoundedSize(const Node& node) {
  return node.domain.empty() &&
         (node.op == "Resize" || node.op == "Upsample" || node.op == "Range");
}

Graph WithRounding(Graph graph, const char* choice) {
  RewriteAtEveryDepth(graph, [&](Graph& one) {
    for (Node& node : one.nodes) {
      if (HasRoundedSize(node)) node.metadata[kRoundedSizeMetadataKey] = choice;
    }
    return true;
  });
  return graph;
}

bool FitsItsDeclarations(Graph graph, Host& host) {
  try {
    InferTypes(graph, host);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    return false;
  }
}

}  // namespace

bool RewriteWithoutDeclaredShapes(Graph& graph, const std::function<void(Graph&)>& rewrite) {
  Graph bare = WithoutDeclaredShapes(graph, /*keep_custom=*/false);
  rewrite(bare);
  return Adopt(std::move(bare), graph);
}

bool InferOverDeclaredShapes(Graph& graph, Host& host) {
  Graph bare = WithoutDeclaredShapes(graph, /*keep_custom=*/true);
  InferTypes(bare, host);
  return Adopt(std::move(bare), graph);
}

bool FollowDeclaredRounding(Graph& graph, Host& host) {
  bool rounds = false;
  ForEachNode(graph, [&](const Node& node) {
    rounds |= HasRoundedSize(node) && !node.metadata.contains(kRoundedSizeMetadataKey);
  });
  if (!rounds || FitsItsDeclarations(WithRounding(graph, "usual"), host)) return false;
  Graph marked = WithRounding(graph, "other");
  if (!FitsItsDeclarations(marked, host)) return false;
  graph = std::move(marked);
  return true;
}

}  // namespace assay
