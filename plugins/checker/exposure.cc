#include "assay/checker/exposure.h"

#include <algorithm>

namespace assay {
namespace {

using operators::ErrorBound;

// Weights that nodes compute are judged within the layers that read them, unless they are small.
constexpr int64_t kLargestExposedConstant = 1 << 16;

bool CanExpose(const TracedGraph& traced, const TracedValue& value) {
  if (!value.type.known()) return false;
  return !value.is_constant || (value.elements <= kLargestExposedConstant &&
                                traced.graph.nodes[value.producer].op != "Constant");
}

// Returns the input that the node only moves, scales or converts, and that a product can therefore
// read in its place. Returns null if there is none.
const std::string* InputThatProductAbsorbs(const TracedGraph& traced, size_t index) {
  const Node& node = traced.graph.nodes[index];
  if (node.inputs.empty()) return nullptr;
  if (traced.nodes[index].moves || node.op == "Pad" || node.op == "DequantizeLinear" ||
      node.op == "DynamicQuantizeLinear")
    return &node.inputs[0];
  if (node.op != "Mul" && node.op != "Div") return nullptr;
  const auto is_scale = [&](const std::string& name) {
    const TracedValue* value = traced.Find(name);
    return traced.IsConstant(name) || (value && value->elements == 1);
  };
  if (is_scale(node.inputs[1])) return &node.inputs[0];
  return node.op == "Mul" && is_scale(node.inputs[0]) ? &node.inputs[1] : nullptr;
}

void AddFactor(const TracedGraph& traced, std::string name, bool needs_fork,
               std::unordered_set<std::string>& exposed) {
  bool forks = false;
  for (const TracedValue* value = traced.Find(name); value && !value->is_constant;
       value = traced.Find(name)) {
    forks |= value->readers > 1;
    if (const std::string* earlier = InputThatProductAbsorbs(traced, value->producer)) {
      name = *earlier;
      continue;
    }
    if (value->type.known() && (forks || !needs_fork)) exposed.insert(name);
    return;
  }
}

bool IsResidualSum(const TracedGraph& traced, const TracedValue& value) {
  const Node& node = traced.graph.nodes[value.producer];
  return node.op == "Add" && value.readers > 1 && IsFloat(value.type.dtype) &&
         std::ranges::all_of(node.inputs, [&](const std::string& name) {
           const TracedValue* term = traced.Find(name);
           return term && !term->is_constant && term->elements == value.elements;
         });
}

}  // namespace

std::unordered_set<std::string> ValuesToExpose(const TracedGraph& traced, Exposure exposure) {
  std::unordered_set<std::string> exposed;
  for (const std::string& name : traced.graph.outputs) {
    if (traced.Find(name)) exposed.insert(name);
  }
  for (const auto& [name, value] : traced.values) {
    if (!CanExpose(traced, value)) continue;
    const TracedNode& producer = traced.nodes[value.producer];
    const bool is_quantized = producer.form == ErrorBound::kQuantization && !value.is_constant;
    if (exposure == Exposure::kEveryValue || IsResidualSum(traced, value) ||
        (exposure == Exposure::kBetweenProducts && is_quantized))
      exposed.insert(name);
  }
  for (size_t i = 0; exposure != Exposure::kEveryValue && i < traced.nodes.size(); ++i) {
    if (!traced.nodes[i].has_matrix_product) continue;
    const std::vector<std::string>& inputs = traced.graph.nodes[i].inputs;
    for (size_t input = 0; input < std::min<size_t>(inputs.size(), 2); ++input)
      AddFactor(traced, inputs[input], exposure == Exposure::kBetweenBlocks, exposed);
  }
  return exposed;
}

bool MayMergeInto(const TracedGraph& traced, size_t producer, size_t reader) {
  const TracedNode& first = traced.nodes[producer];
  const TracedNode& second = traced.nodes[reader];
  return (second.is_element_wise || second.form == ErrorBound::kQuantization) &&
         (first.is_element_wise || first.moves) &&
         !traced.graph.nodes[producer].op.starts_with("Cast");
}

}  // namespace assay
