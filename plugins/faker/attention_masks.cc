#include "assay/faker/attention_masks.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <ranges>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

// A score this far below another has no weight in any type.
constexpr double kHidingGap = 1000;

bool IsProduct(const Node& node) {
  return node.op.find("MatMul") != std::string::npos || node.op == "Einsum";
}

std::optional<double> RepeatedNumber(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (tensor.size() == 0 || dtype == DType::kString || IsComplex(dtype)) return std::nullopt;
  for (int64_t i = 1; i < tensor.size(); ++i) {
    if (tensor.GetDouble(i) != tensor.GetDouble(0)) return std::nullopt;
  }
  return tensor.GetDouble(0);
}

struct Arithmetic {
  double (*apply)(double a, double b);
  // An operand that is not known counts as this number, which leaves the other as it is.
  std::optional<double> neutral;
};

const Arithmetic* ArithmeticOf(const Node& node) {
  static const std::map<std::string, Arithmetic> kOperators = {
      {"Add", {[](double a, double b) { return a + b; }, 0}},
      {"And", {[](double a, double b) -> double { return a != 0 && b != 0; }, 1}},
      {"Div", {[](double a, double b) { return a / b; }, 1}},
      {"Equal", {[](double a, double b) -> double { return a == b; }}},
      {"Greater", {[](double a, double b) -> double { return a > b; }}},
      {"GreaterOrEqual", {[](double a, double b) -> double { return a >= b; }}},
      {"Less", {[](double a, double b) -> double { return a < b; }}},
      {"LessOrEqual", {[](double a, double b) -> double { return a <= b; }}},
      {"Max", {[](double a, double b) { return std::max(a, b); }, -1e300}},
      {"Min", {[](double a, double b) { return std::min(a, b); }, 0}},
      {"Mul", {[](double a, double b) { return a * b; }, 1}},
      {"Or", {[](double a, double b) -> double { return a != 0 || b != 0; }, 0}},
      {"Sub", {[](double a, double b) { return a - b; }, 0}}};
  const auto found = kOperators.find(node.op);
  return found == kOperators.end() || node.inputs.size() != 2 ? nullptr : &found->second;
}

// Returns nothing if the result does not follow from the operands that are known.
std::optional<double> ResultOf(const Node& node, const std::vector<std::optional<double>>& in) {
  if (const Arithmetic* arithmetic = ArithmeticOf(node)) {
    if (!arithmetic->neutral && !(in[0] && in[1])) return std::nullopt;
    const double neutral = arithmetic->neutral.value_or(0);
    return arithmetic->apply(in[0].value_or(neutral), in[1].value_or(neutral));
  }
  if (node.op == "Where" && in.size() == 3 && in[0]) return in[*in[0] != 0 ? 1 : 2].value_or(0);
  if (in.empty() || !in[0]) return std::nullopt;
  if (node.op == "Not") return *in[0] == 0;
  if (node.op == "Neg") return -*in[0];
  if (node.op == "Cast" && node.opset >= 6 &&
      node.Get<int64_t>("to") == static_cast<int64_t>(DType::kBool))
    return *in[0] != 0;
  return CarriesElements(node) ? in[0] : std::nullopt;
}

// What a value holds where the input has its padding, and where it has its kept number.
struct Followed {
  std::array<double, 2> numbers;
  // It has been combined with another value, which may be the scores.
  bool joined = false;
  bool joined_product = false;
};

}  // namespace

bool CarriesElements(const Node& node) {
  static const std::unordered_set<std::string> kOthers = {
      "DequantizeLinear", "GatherElements", "GatherND", "Pad", "QuantizeLinear", "Trilu"};
  return node.has_input(0) &&
         (kOthers.contains(node.op) ||
          operators::RecordOf(node).inputs.keeps >= operators::Keeps::kGuidedElements);
}

bool WeighsScores(const Node& node) {
  return node.op == "Softmax" || node.op == "LogSoftmax" || node.op.ends_with("Attention");
}

MaskProbe::MaskProbe(const Graph& graph) : graph_(graph) {
  const auto add = [&](const std::string& name, const Tensor& tensor) {
    if (const std::optional<double> number = RepeatedNumber(tensor)) numbers_[name] = *number;
  };
  for (const auto& [name, tensor] : graph.constants) add(name, tensor);
  ForEachNode(graph, [&](const Node& node) {
    for (const Graph* inner : SubgraphsOf(node)) {
      for (const auto& [name, tensor] : inner->constants) add(name, tensor);
    }
    if (!node.has_output(0)) return;
    nodes_.push_back(&node);
    const std::string& output = node.outputs[0];
    if (node.qualified_op() == "Constant") add(output, ConstantValue(node));
    if (node.qualified_op() == "ConstantOfShape")
      add(output, node.Get<Tensor>("value", Tensor(DType::kFloat32, {1})));
    if (CarriesElements(node) && numbers_.contains(node.inputs[0]))
      numbers_[output] = numbers_.at(node.inputs[0]);
    const auto from_product = [&](const auto& name) { return from_products_.contains(name); };
    if (IsProduct(node) || std::ranges::any_of(node.inputs, from_product))
      from_products_.insert(output);
  });
  for (const Node* node : std::views::reverse(nodes_)) {
    if (IsProduct(*node) || into_products_.contains(node->outputs[0]))
      into_products_.insert(node->inputs.begin(), node->inputs.end());
  }
}

MaskProbe::Effect MaskProbe::EffectOf(const std::string& input, double padding, double kept) const {
  std::unordered_map<std::string, Followed> followed = {{input, {{padding, kept}}}};
  const auto is_followed = [&](const std::string& name) { return followed.contains(name); };
  const auto hides = [](const Followed& value) {
    return value.numbers[1] - value.numbers[0] >= kHidingGap;
  };
  Effect effect;
  for (const Node* node : nodes_) {
    const auto first = std::ranges::find_if(node->inputs, is_followed);
    if (first == node->inputs.end()) continue;
    if (node->op == "Attention" && node->has_input(3) && is_followed(node->inputs[3])) {
      const Followed& mask = followed.at(node->inputs[3]);
      const bool switches = mask.numbers == std::array<double, 2>{0, 1} &&
                            !IsFloat(graph_.TypeOf(node->inputs[3]).dtype);
      if (switches || hides(mask)) return {true, true};
    }
    Followed result = followed.at(*first);
    if (WeighsScores(*node)) {
      if (!result.joined || !hides(result)) continue;
      effect.hides = true;
      effect.in_attention |= result.joined_product && into_products_.contains(node->outputs[0]);
      continue;
    }
    // These put its elements among others.
    const bool places = node->op == "Concat" || node->op == "ScatterND" ||
                        (node->op == "Where" && first != node->inputs.begin());
    bool is_known = true;
    for (size_t side = 0; side < 2 && !places; ++side) {
      std::vector<std::optional<double>> operands;
      for (const std::string& name : node->inputs) {
        std::optional<double>& operand = operands.emplace_back();
        if (numbers_.contains(name)) operand = numbers_.at(name);
        if (is_followed(name)) operand = followed.at(name).numbers[side];
        if (operand || CarriesElements(*node)) continue;
        result.joined = true;
        result.joined_product |= from_products_.contains(name);
      }
      const std::optional<double> number = ResultOf(*node, operands);
      is_known &= number.has_value();
      result.numbers[side] = number.value_or(0);
    }
    if (is_known && result.numbers[0] != result.numbers[1]) followed[node->outputs[0]] = result;
  }
  return effect;
}

}  // namespace assay
