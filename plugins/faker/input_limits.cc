#include "assay/faker/input_limits.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <unordered_set>

#include "assay/ir/edges.h"

namespace assay {
namespace {

constexpr std::string_view kMovers[] = {"Cast",    "Expand",    "Flatten",  "Identity",
                                        "Reshape", "Slice",     "Squeeze",  "Split",
                                        "Tile",    "Transpose", "Unsqueeze"};

// Larger elements do not make the results of these larger.
constexpr std::string_view kBoundedResults[] = {
    "ArgMax", "ArgMin",      "Equal",   "Greater", "GreaterOrEqual",
    "Less",   "LessOrEqual", "NonZero", "Shape",   "Size"};

struct Operand {
  std::string_view op;
  size_t input;
};

constexpr Operand kPositive[] = {
    {"Log", 0},          {"Sqrt", 0},           {"Pow", 0},
    {"ReduceLogSum", 0}, {"QuantizeLinear", 1}, {"BatchNormalization", 4}};
constexpr Operand kNonzero[] = {{"Div", 1}, {"Mod", 1}, {"Reciprocal", 0}};
// This input and all later ones can make a result larger.
constexpr Operand kFirstSizes[] = {{"AffineGrid", 1},
                                   {"BlackmanWindow", 0},
                                   {"CenterCropPad", 1},
                                   {"Col2Im", 1},
                                   {"ConstantOfShape", 0},
                                   {"DFT", 1},
                                   {"Expand", 1},
                                   {"HammingWindow", 0},
                                   {"HannWindow", 0},
                                   {"Loop", 0},
                                   {"MaxRoiPool", 1},
                                   {"MaxUnpool", 2},
                                   {"MelWeightMatrix", 0},
                                   {"OneHot", 1},
                                   {"Pad", 1},
                                   {"Range", 0},
                                   {"Resize", 1},
                                   {"RoiAlign", 1},
                                   {"STFT", 1},
                                   {"Tile", 1},
                                   {"Upsample", 1}};

// Only 0 is sure to be an index into an axis of unknown size.
int64_t AxisSize(const Type& type, int64_t axis) {
  const int64_t rank = type.shape ? std::ssize(*type.shape) : 0;
  if (axis < -rank || axis >= rank) return 1;
  return std::max<int64_t>((*type.shape)[axis < 0 ? axis + rank : axis].size, 1);
}

// The bound on the node's second input, if that is an index.
std::optional<int64_t> IndexBound(const Node& node, const Graph& graph) {
  if (!node.has_input(0)) return std::nullopt;
  const Type data = graph.TypeOf(node.inputs[0]);
  const std::string& op = node.op;
  if (op == "Gather" || op == "GatherElements" || op == "Scatter" || op == "ScatterElements") {
    return AxisSize(data, node.Get<int64_t>("axis", 0));
  }
  if (op == "NegativeLogLikelihoodLoss" || op == "SoftmaxCrossEntropyLoss")
    return AxisSize(data, 1);
  if (op == "BitShift") return std::max(Bits(data.dtype), 1);
  if (op != "GatherND" && op != "ScatterND") return std::nullopt;
  int64_t smallest = AxisSize(data, 0);
  for (int64_t axis = 1; data.shape && axis < std::ssize(*data.shape); ++axis) {
    smallest = std::min(smallest, AxisSize(data, axis));
  }
  return smallest;
}

struct Lengths {
  size_t input;
  int64_t time_axis;
};

// Where the node takes `sequence_lens`, and the axis of its first input that they run along.
std::optional<Lengths> LengthsOf(const Node& node) {
  if (node.op == "ReverseSequence") return Lengths{1, node.Get<int64_t>("time_axis", 0)};
  if (node.op == "GRU" || node.op == "LSTM" || node.op == "RNN")
    return Lengths{4, node.Get<int64_t>("layout", 0)};
  return std::nullopt;
}

void KeepBelow(int64_t bound, InputLimits& limits) {
  limits.below = std::min(bound, limits.below.value_or(bound));
}

// Returns the first of the node's inputs that can make a result larger, if any can.
std::optional<size_t> FirstSizeInput(const Node& node) {
  const auto* found = std::ranges::find(kFirstSizes, node.op, &Operand::op);
  if (found != std::end(kFirstSizes)) return found->input;
  for (const Graph* inner : SubgraphsOf(node)) {
    if (std::ranges::any_of(inner->nodes,
                            [](const Node& n) { return FirstSizeInput(n).has_value(); }))
      return 0;
  }
  return std::nullopt;
}

std::unordered_set<std::string> ValuesThatDecideSizes(const Graph& graph) {
  std::unordered_set<std::string> values;
  const auto decides = [&](const std::string& name) { return values.contains(name); };
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::find(kBoundedResults, node.op) != std::end(kBoundedResults)) continue;
    const std::optional<size_t> first =
        std::ranges::any_of(node.outputs, decides) ? 0 : FirstSizeInput(node);
    if (!first) continue;
    for (size_t i = *first; i < node.inputs.size(); ++i) {
      if (node.has_input(i)) values.insert(node.inputs[i]);
    }
    for (std::string& name : CapturedValues(node)) values.insert(std::move(name));
  }
  return values;
}

}  // namespace

std::map<std::string, InputLimits> FindInputLimits(const Graph& graph) {
  std::map<std::string, InputLimits> limits;
  // For a value that holds the elements of an input: that input's limits.
  std::map<std::string, InputLimits*> carriers;
  const std::unordered_set<std::string> sizes = ValuesThatDecideSizes(graph);
  for (const std::string& input : graph.inputs) {
    carriers[input] = &limits[input];
    limits[input].decides_size = sizes.contains(input);
  }

  for (const Node& node : graph.nodes) {
    if (!node.domain.empty()) continue;
    const auto feeding = [&](size_t input) -> InputLimits* {
      return node.has_input(input) && carriers.contains(node.inputs[input])
                 ? carriers.at(node.inputs[input])
                 : nullptr;
    };
    for (const Operand& port : kPositive) {
      if (port.op == node.op && feeding(port.input)) feeding(port.input)->positive = true;
    }
    for (const Operand& port : kNonzero) {
      if (port.op == node.op && feeding(port.input)) feeding(port.input)->nonzero = true;
    }
    if (InputLimits* indices = feeding(1)) {
      if (const auto bound = IndexBound(node, graph)) KeepBelow(*bound, *indices);
    }
    if (const auto lengths = LengthsOf(node); lengths && feeding(lengths->input)) {
      InputLimits& limit = *feeding(lengths->input);
      limit.positive = true;
      KeepBelow(AxisSize(graph.TypeOf(node.inputs[0]), lengths->time_axis) + 1, limit);
    }
    if (feeding(0) && std::ranges::find(kMovers, node.op) != std::end(kMovers)) {
      for (const std::string& output : node.outputs) carriers[output] = feeding(0);
    }
  }
  return limits;
}

}  // namespace assay
