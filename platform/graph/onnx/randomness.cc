#include "assay/onnx/randomness.h"

#include <algorithm>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

constexpr std::string_view kDraws[] = {"Bernoulli",     "Multinomial",      "RandomNormal",
                                       "RandomUniform", "RandomNormalLike", "RandomUniformLike"};

bool IsKnownZero(const std::string& value, const Graph& graph, const KnownValues& known) {
  const Tensor* tensor = graph.FindConstant(value);
  if (known.contains(value) && known.at(value).is_tensor()) tensor = &known.at(value).tensor();
  return tensor && tensor->size() == 1 && tensor->GetDouble(0) == 0;
}

// Returns what is known of the values of `graph` that one subgraph reads.
KnownValues KnownInside(const Subgraph& inner, const Graph& graph, const KnownValues& known) {
  Node holder;
  holder.attributes["graph"] = inner;
  KnownValues inside;
  for (const std::string& value : CapturedValues(holder)) {
    if (const Tensor* constant = graph.FindConstant(value)) inside[value] = *constant;
    if (known.contains(value)) inside[value] = known.at(value);
  }
  return inside;
}

}  // namespace

KnownValues NamedInputs(const Graph& graph, const std::vector<Value>& inputs) {
  KnownValues known;
  for (size_t i = 0; i < graph.inputs.size(); ++i) known[graph.inputs[i]] = inputs.at(i);
  return known;
}

bool MayBeRandom(const Node& node, const Graph& graph, const KnownValues& known) {
  for (const auto& [key, attribute] : node.attributes) {
    const auto* inner = std::get_if<Subgraph>(&attribute);
    if (inner && !RandomValues(**inner, KnownInside(*inner, graph, known)).empty()) return true;
  }
  if (!node.domain.empty()) return false;
  if (node.op != "Dropout") return std::ranges::find(kDraws, node.op) != std::end(kDraws);
  if (node.opset < 7) return node.Get<int64_t>("is_test", 0) == 0;
  return node.has_input(2) && !IsKnownZero(node.inputs[2], graph, known) &&
         !(node.has_input(1) && IsKnownZero(node.inputs[1], graph, known));
}

std::map<std::string, std::string> RandomValues(const Graph& graph, const KnownValues& known) {
  std::map<std::string, std::string> random;
  KnownValues values = known;
  for (const Node& node : graph.nodes) {
    if (node.qualified_op() == "Constant" && node.has_output(0)) {
      values[node.outputs[0]] = ConstantValue(node);
    }
    std::string source = MayBeRandom(node, graph, values) ? node.op : "";
    for (const std::string& value : ValuesRead(node)) {
      if (source.empty() && random.contains(value)) source = random.at(value);
    }
    for (const std::string& output : node.outputs) {
      if (!source.empty() && !output.empty()) random[output] = source;
    }
  }
  return random;
}

}  // namespace assay
