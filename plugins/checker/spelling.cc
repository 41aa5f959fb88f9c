#include "assay/checker/spelling.h"

#include <algorithm>
#include <cctype>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

const std::vector<std::string>& OnnxOperators() {
  static const std::vector<std::string> kNames = OperatorNames(LatestOpset());
  return kNames;
}

// A subgraph has no opsets of its own.
bool IsOnnxGraph(const Graph& graph) {
  return graph.opsets.contains("") || (!graph.nodes.empty() && graph.nodes[0].opset > 0);
}

bool IsKnownName(const std::string& name) {
  return std::ranges::binary_search(OnnxOperators(), name) || WasInAGraph(name) ||
         CurrentHost().FindOperator(name);
}

// Any backend may have an operator of its own, so only the near miss of a known one is refused.
void CheckQualifiedName(const std::string& op, const Graph& graph) {
  const size_t start = op.rfind("::") + 2;
  if (op.starts_with("ai.onnx::") || op.starts_with("onnx::"))
    ThrowMistake(
        InvalidInput("ONNX's operators have no domain, so write '", op.substr(start), "'"));
  std::vector<std::string> others = TestRegistry().Names(ComponentKind::kOperator);
  ForEachNode(graph, [&](const Node& node) { others.push_back(node.qualified_op()); });
  for (const std::string& other : others) {
    if (EditDistance(op, other) <= (op.size() - start < 5 ? 1 : 2))
      ThrowMistake(InvalidInput(UnknownName("operator", op, {other})));
  }
}

std::string LettersAndDigits(const std::string& name) {
  std::string folded;
  for (const unsigned char c : name) {
    if (std::isalnum(c)) folded += static_cast<char>(std::tolower(c));
  }
  return folded;
}

// Other frameworks write "Conv2D", "batch_normalization" or "batchnorm".
void RefuseOtherSpelling(const std::string& name, const Graph& graph) {
  constexpr size_t kShortestAbbreviation = 8;
  std::string folded = LettersAndDigits(name);
  if (folded.ends_with("1d") || folded.ends_with("2d") || folded.ends_with("3d"))
    folded.resize(folded.size() - 2);
  std::vector<std::string> operators = OnnxOperators();
  ForEachNode(graph, [&](const Node& node) { operators.push_back(node.qualified_op()); });
  for (const std::string& op : operators) {
    const std::string other = LettersAndDigits(op);
    if (other == folded || (folded.size() >= kShortestAbbreviation && other.starts_with(folded))) {
      ThrowMistake(InvalidInput("unknown operator '", name, "'; did you mean '", op,
                                "'? A name that may be absent needs single quotes"));
    }
  }
}

bool IsAttributeOfOnnx(const std::string& key) {
  return std::ranges::any_of(OnnxOperators(), [&](const std::string& op) {
    return std::ranges::count(AttributeNames({.op = op, .opset = LatestOpset()}), key) > 0;
  });
}

// ONNX's operators are capitalised words. People name nodes "conv1" or "stem/bn".
bool LooksLikeAnOperator(const std::string& name) {
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalpha(c); })) return false;
  const std::string capitalised = static_cast<char>(std::toupper(name[0])) + name.substr(1);
  return name == capitalised || std::ranges::any_of(OnnxOperators(), [&](const std::string& op) {
           return name.size() >= 3 && EditDistance(capitalised, op) <= name.size() / 4;
         });
}

}  // namespace

void CheckPeerSpelling(const std::string& peer, const Graph& graph) {
  const size_t colon = peer.rfind(':');
  const bool has_port = colon != std::string::npos && ParseNumber<int>(peer.substr(colon + 1));
  const std::string name = has_port ? peer.substr(0, colon) : peer;
  if (name.empty() || name.starts_with('\'') || !IsOnnxGraph(graph) || IsKnownName(name)) return;
  const std::vector<std::string> kinds = {"<input>", "<constant>", "<output>", "<outer>"};
  if (std::ranges::count(kinds, name) > 0) return;
  if (name.starts_with('<')) ThrowMistake(InvalidInput(UnknownName("peer", name, kinds)));
  bool is_present = std::ranges::count(graph.inputs, name) > 0 || graph.constants.contains(name);
  ForEachNode(graph, [&](const Node& node) {
    is_present |=
        name == node.name || name == node.op || name == node.qualified_op() ||
        std::ranges::count(node.inputs, name) + std::ranges::count(node.outputs, name) > 0;
  });
  if (is_present) return;
  if (name.find("::") != std::string::npos) return CheckQualifiedName(name, graph);
  RefuseOtherSpelling(name, graph);
  if (!LooksLikeAnOperator(name)) return;
  ThrowMistake(InvalidInput(UnknownName("operator", name, OnnxOperators()))
                   .In("a name that may be absent needs its domain, or single quotes"));
}

void CheckOperatorSpelling(const std::string& op, const Graph& graph) {
  if (!IsOnnxGraph(graph) || std::ranges::binary_search(OnnxOperators(), op)) return;
  if (op.find("::") == std::string::npos) {
    ThrowMistake(InvalidInput(UnknownName("operator", op, OnnxOperators()))
                     .In("a count of 0 for one that is not ONNX's needs its domain"));
  }
  if (!IsKnownName(op)) CheckQualifiedName(op, graph);
}

void CheckNearMissOfAttribute(const std::string& key, const Node& node, const Graph& graph) {
  for (const auto& [other, attribute] : node.attributes) {
    if (other == key || EditDistance(key, other) > (key.size() < 6 ? 1 : 2)) continue;
    bool is_used = false;
    ForEachNode(graph, [&](const Node& each) { is_used |= each.Has(key); });
    if (!is_used && !IsAttributeOfOnnx(key))
      ThrowMistake(InvalidInput(node.op, ": ", UnknownName("attribute", key, {other})));
  }
}

void CheckAttribute(const std::string& key, const Attribute& wanted, const Node& node) {
  if (!SinceVersion(node)) return;
  const std::vector<std::string> known = AttributeNames(node);
  if (!node.Has(key) && std::ranges::count(known, key) == 0)
    ThrowMistake(InvalidInput(node.op, " at opset ", node.opset, ": ",
                              UnknownName("attribute", key, known)));
  if (node.Has(key) && node.attributes.at(key).index() != wanted.index())
    ThrowMistake(InvalidInput("attribute '", key, "' of ", node.op,
                              " is of another type than the matcher's value"));
}

}  // namespace assay
