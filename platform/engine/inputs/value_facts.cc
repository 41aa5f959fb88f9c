#include "assay/engine/inputs/value_facts.h"

#include <algorithm>
#include <string_view>

#include "assay/onnx/inference.h"

namespace assay {
namespace {

using Operands = std::vector<ValueFacts>;

bool IsOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.domain.empty() && std::ranges::find(ops, node.op) != ops.end();
}

// Whether each element of the result is one of the first input's, perhaps converted.
bool MovesElements(const Node& node) {
  return IsOneOf(node, {"Cast", "CastLike", "Expand", "Flatten", "Gather", "Identity", "Reshape",
                        "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
}

// Returns the first input whose elements can decide the shape of a result. Later ones can too.
std::optional<size_t> FirstShapeOperand(const Node& node) {
  if (!node.domain.empty() ||
      IsOneOf(node, {"BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow",
                     "ImageDecoder", "MelWeightMatrix", "NonMaxSuppression", "NonZero", "Range",
                     "StringNormalizer", "StringSplit", "Unique"}))
    return 0;
  if (node.op.starts_with("Reduce") ||
      IsOneOf(
          node,
          {"AffineGrid",    "CenterCropPad", "Col2Im",  "Compress",        "DFT",     "Expand",
           "OneHot",        "Pad",           "Reshape", "Resize",          "STFT",    "SequenceAt",
           "SequenceErase", "Slice",         "Split",   "SplitToSequence", "Squeeze", "Tile",
           "TopK",          "Unsqueeze",     "Upsample"}))
    return 1;
  return IsOneOf(node, {"MaxUnpool", "SequenceInsert"}) ? std::optional<size_t>(2) : std::nullopt;
}

// Whether a node that compares along an axis has only one element there.
bool HasOneElementToCompare(const Node& node, const Graph& graph) {
  const Type type = graph.TypeOf(node.inputs[0]);
  if (!type.shape) return false;
  const bool finds_index = node.op.starts_with("Arg");
  // Before opset 13, the softmax family takes all the later axes too.
  const bool flattens = !finds_index && node.op != "TopK" && node.opset < 13;
  const int64_t rank = std::ssize(*type.shape);
  int64_t axis = node.Get<int64_t>("axis", finds_index ? 0 : flattens ? 1 : -1);
  if (axis < 0) axis += rank;
  if (axis < 0 || axis >= rank) return false;
  const auto first = type.shape->begin() + axis;
  return std::all_of(first, flattens ? type.shape->end() : first + 1,
                     [](const Dim& dim) { return dim.size == 1; });
}

// Whether the node is a product of its first two inputs, of which one is all zeros.
bool MultipliesByZeros(const Node& node, const Operands& in) {
  return IsOneOf(node, {"And", "BitwiseAnd", "Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul",
                        "Mul"}) &&
         in.size() >= 2 && (in[0].all_zeros || in[1].all_zeros);
}

bool TakesOnlyZeroColumns(const Node& node, const Operands& in) {
  if (in.empty() || in[0].zero_columns.empty()) return false;
  const auto numbers = [&](size_t input) {
    return input < in.size() && in[input].constant ? in[input].constant->ToInts() : Dims();
  };
  const auto is_zero = [&](int64_t column) { return in[0].zero_columns.contains(column); };
  if (IsOneOf(node, {"Gather"})) {
    const auto axis = node.Get<int64_t>("axis", 0);
    return (axis == 1 || axis == -1) && in.at(1).constant &&
           std::ranges::all_of(numbers(1), is_zero);
  }
  if (!IsOneOf(node, {"Slice"}) || (numbers(3) != Dims{1} && numbers(3) != Dims{-1})) return false;
  if (numbers(1).size() != 1 || numbers(2).size() != 1) return false;
  if (node.has_input(4) && numbers(4) != Dims{1}) return false;
  int64_t column = numbers(1)[0];
  while (is_zero(column)) ++column;
  return column >= numbers(2)[0] && numbers(2)[0] > 0;
}

// Whether the output has the same elements whatever finite ones the node reads.
bool IgnoresElements(const Node& node, size_t output, const Operands& in, const Graph& graph) {
  if (IsOneOf(node, {"ArgMax", "ArgMin", "Hardmax", "LogSoftmax", "Softmax"}))
    return HasOneElementToCompare(node, graph);
  if (IsOneOf(node, {"BitwiseXor", "Div", "Equal", "Greater", "GreaterOrEqual", "Less",
                     "LessOrEqual", "Mod", "Sub", "Xor"}))
    return node.inputs.size() == 2 && node.inputs[0] == node.inputs[1];
  if (IsOneOf(node, {"TopK"})) return output == 1 && HasOneElementToCompare(node, graph);
  // Outside training, the mask is all true.
  if (IsOneOf(node, {"Dropout"})) return output == 1;
  // The zero point is 0 unless a number is negative.
  if (IsOneOf(node, {"DynamicQuantizeLinear"})) return output == 2 && in.at(0).never_negative;
  return TakesOnlyZeroColumns(node, in);
}

Dependence DependenceOf(const Node& node, size_t output, const Operands& in, const Graph& graph) {
  if (IsOneOf(node, {"OptionalHasElement", "SequenceLength", "Shape", "Size"}))
    return {.elements = !in.empty() && in[0].varies.shape};
  const size_t first_factor = MultipliesByZeros(node, in) ? 2 : 0;
  const size_t copied = IsOneOf(node, {"ConstantOfShape", "EyeLike"})   ? 0
                        : IsOneOf(node, {"CastLike", "Expand", "Tile"}) ? 1
                                                                        : in.size();
  const size_t first_shape = FirstShapeOperand(node).value_or(in.size());
  Dependence varies;
  for (size_t i = 0; i < in.size(); ++i) {
    const Dependence& operand = in[i].varies;
    varies.shape |= operand.shape || (i >= first_shape && operand.elements);
    if (i >= copied) continue;
    varies.nan |= operand.nan || operand.elements;
    // A sum over a number of elements that varies does so too.
    const bool counts = operand.shape && !in[i].all_zeros &&
                        (node.op.starts_with("Reduce") || IsOneOf(node, {"CumSum", "NonZero"}));
    varies.elements |= i >= first_factor && (operand.elements || counts);
  }
  if (IsOneOf(node, {"IsInf", "IsNaN"})) varies.elements |= varies.nan;
  if (IgnoresElements(node, output, in, graph)) varies.elements = false;
  return varies;
}

bool IsNeverNegative(const Node& node, const Operands& in) {
  if (IsOneOf(node,
              {"Abs", "Exp", "HardSigmoid", "Relu", "Sigmoid", "Softmax", "Softplus", "Sqrt"}))
    return true;
  if (IsOneOf(node, {"Clip"}))
    return node.has_input(1) ? in[1].never_negative : node.Get<float>("min", -1) >= 0;
  if (IsOneOf(node, {"Add", "Concat", "Div", "Max", "Min", "Mul", "Sum"}))
    return std::ranges::all_of(in, &ValueFacts::never_negative);
  return (MovesElements(node) ||
          IsOneOf(node, {"AveragePool", "Dropout", "GlobalAveragePool", "GlobalMaxPool", "MaxPool",
                         "ReduceMax", "ReduceMean", "ReduceSum"})) &&
         in.at(0).never_negative;
}

// NonMaxSuppression lists a batch, a class and a box in each row.
std::set<int64_t> ZeroColumnsOf(const Node& node, const Operands& in, const Graph& graph) {
  if (IsOneOf(node, {"Cast", "Identity"})) return in.at(0).zero_columns;
  if (!IsOneOf(node, {"NonMaxSuppression"})) return {};
  const Shape scores = graph.TypeOf(node.inputs.at(1)).shape.value_or(Shape());
  std::set<int64_t> columns;
  for (int64_t axis = 0; axis < std::ssize(scores); ++axis) {
    if (scores[axis].size == 1) columns.insert(axis);
  }
  return columns;
}

}  // namespace

bool IsLinear(const Node& node) {
  return (MovesElements(node) && !node.op.starts_with("Cast")) ||
         IsOneOf(node, {"Add", "Concat", "Constant", "Conv", "Gemm", "MatMul", "Neg", "Sub"});
}

Dependence& Dependence::operator|=(const Dependence& other) {
  elements |= other.elements;
  shape |= other.shape;
  nan |= other.nan;
  return *this;
}

ValueFacts FactsOfConstant(const Tensor& tensor) {
  ValueFacts facts{.constant = tensor};
  if (tensor.dtype() == DType::kString || IsComplex(tensor.dtype())) return facts;
  facts.all_zeros = facts.never_negative = true;
  for (int64_t i = 0; i < tensor.size() && facts.never_negative; ++i) {
    facts.all_zeros &= tensor.GetDouble(i) == 0;
    facts.never_negative = tensor.GetDouble(i) >= 0;
  }
  return facts;
}

ValueFacts FactsOfOutput(const Node& node, size_t output, const Operands& inputs,
                         const Graph& graph) {
  if (IsOneOf(node, {"Constant"})) return FactsOfConstant(ConstantValue(node));
  ValueFacts facts{.varies = DependenceOf(node, output, inputs, graph),
                   .never_negative = IsNeverNegative(node, inputs),
                   .zero_columns = ZeroColumnsOf(node, inputs, graph)};
  if (IsOneOf(node, {"ConstantOfShape"})) {
    facts.all_zeros = !node.Has("value") || FactsOfConstant(node.Get<Tensor>("value")).all_zeros;
  } else {
    facts.all_zeros = (MovesElements(node) && inputs.at(0).all_zeros) ||
                      (MultipliesByZeros(node, inputs) && !node.has_input(2));
  }
  if (facts.all_zeros) facts.varies.elements = false;
  return facts;
}

}  // namespace assay
