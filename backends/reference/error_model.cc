#include "assay/backends/reference/error_model.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace assay::reference {
namespace {

// Vector math libraries promise 1 to 4 units in the last place, each of which is up to two units of
// roundoff.
constexpr double kLibraryError = 8;

// The product of an input's sizes from one axis up to another, which count from the back if
// negative. It is 1 if they are not there.
double Extent(std::span<const Datum> inputs, size_t input, int64_t from, int64_t to = INT32_MAX) {
  if (input >= inputs.size() || !inputs[input].is_array()) return 1;
  const Dims& dims = inputs[input].array().dims();
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + std::ssize(dims) : axis, 0, std::ssize(dims));
  };
  double product = 1;
  for (int64_t axis = place(from); axis < place(to); ++axis)
    product *= static_cast<double>(dims[axis]);
  return product;
}

double AlongAxis(std::span<const Datum> inputs, int64_t axis) {
  return Extent(inputs, 0, axis, axis == -1 ? INT32_MAX : axis + 1);
}

double ReducedTerms(const Node& node, std::span<const Datum> inputs) {
  Dims axes = node.Get<Dims>("axes", {});
  if (inputs.size() > 1 && inputs[1].is_array() && IsInteger(inputs[1].array().dtype())) {
    const std::span<const int64_t> given = inputs[1].array().ints();
    axes.assign(given.begin(), given.end());
  }
  if (axes.empty()) return Extent(inputs, 0, 0);
  double terms = 1;
  for (const int64_t axis : axes) terms *= AlongAxis(inputs, std::clamp<int64_t>(axis, -64, 64));
  return terms;
}

double LongestAxis(std::span<const Datum> inputs) {
  double longest = 1;
  for (int axis = 0; IsFloatArray(inputs, 0) && axis < inputs[0].array().rank(); ++axis)
    longest = std::max(longest, AlongAxis(inputs, axis));
  return longest;
}

// An upper estimate: the signal may be padded to a length that is given.
double TransformLength(const Node& node, std::span<const Datum> inputs) {
  const size_t given = node.op == "DFT" ? 1 : 3;
  if (given < inputs.size() && inputs[given].is_array())
    return static_cast<double>(inputs[given].array().OnlyNumber());
  return node.op == "STFT" && IsFloatArray(inputs, 2) ? Extent(inputs, 2, 0) : LongestAxis(inputs);
}

double StepsOfRange(std::span<const Datum> inputs) {
  if (!IsFloatArray(inputs, 0) || inputs.size() < 3) return 0;
  const auto number = [&](size_t input) { return inputs[input].array().OnlyNumber(); };
  const auto steps = static_cast<double>((number(1) - number(0)) / number(2));
  return std::isfinite(steps) ? std::max(steps, 0.0) : 0;
}

// ONNX defines a variance as E[x^2] - E[x]^2, which loses this factor of its precision. It is the
// largest over each run of `length` elements.
double CancellationInVariance(const Node& node, std::span<const Datum> inputs, double length) {
  if (!IsFloatArray(inputs, 0)) return 0;
  const std::span<const double> numbers = inputs[0].array().reals();
  const auto count = static_cast<size_t>(length);
  double worst = 0;
  for (size_t start = 0; start + count <= numbers.size(); start += count) {
    double mean = 0;
    double variance = node.Get<float>("epsilon", 1e-5F);
    for (const double number : numbers.subspan(start, count)) mean += number / length;
    for (const double number : numbers.subspan(start, count))
      variance += (number - mean) * (number - mean) / length;
    if (std::isfinite(mean * mean / variance)) worst = std::max(worst, mean * mean / variance);
  }
  return worst;
}

// An upper estimate will do, since the error grows about as its square root.
double TermsOf(const Node& node, std::span<const Datum> inputs) {
  if (!node.domain.empty()) return 1;
  const int64_t axis =
      std::clamp<int64_t>(node.Get<int64_t>("axis", node.opset < 13 ? 1 : -1), -64, 64);
  if (node.op.starts_with("Reduce") || IsAmong(node, {"CumProd", "CumSum"}))
    return ReducedTerms(node, inputs);
  if (IsAmong(node, {"Conv", "DeformConv"})) return Extent(inputs, 1, 1);
  if (IsAmong(node, {"ConvTranspose"})) return Extent(inputs, 1, 0, 1) * Extent(inputs, 1, 2);
  if (IsAmong(node, {"MatMul"})) return Extent(inputs, 0, -1);
  if (IsAmong(node, {"Gemm"}))
    return AlongAxis(inputs, node.Get<int64_t>("transA", 0) != 0 ? 0 : 1);
  if (IsAmong(node, {"AveragePool", "LpPool"}))
    return static_cast<double>(NumElements(node.Get<Dims>("kernel_shape", {})));
  if (IsAmong(node, {"GlobalAveragePool", "GlobalLpPool", "InstanceNormalization"}))
    return Extent(inputs, 0, 2);
  if (IsAmong(node, {"LayerNormalization", "RMSNormalization"})) return Extent(inputs, 0, axis);
  if (IsAmong(node, {"LogSoftmax", "Softmax"}) && node.opset < 13) return Extent(inputs, 0, axis);
  if (IsAmong(node, {"LogSoftmax", "LpNormalization", "Softmax"})) return AlongAxis(inputs, axis);
  if (IsAmong(node, {"Mean", "Sum"})) return static_cast<double>(inputs.size());
  if (IsAmong(node, {"LRN"})) return static_cast<double>(node.Get<int64_t>("size", 1));
  if (IsAmong(node, {"BatchNormalization"}))
    return node.outputs.size() > 1 ? Extent(inputs, 0, 0, 1) * Extent(inputs, 0, 2) : 2;
  if (IsAmong(node, {"GRU", "LSTM", "RNN"})) return Extent(inputs, 1, -1) + Extent(inputs, 2, -1);
  if (IsAmong(node, {"GroupNormalization"}))
    return Extent(inputs, 0, 1) /
           static_cast<double>(std::max<int64_t>(node.Get<int64_t>("num_groups", 1), 1));
  if (IsInterpolation(node)) return 16;
  if (IsAmong(node, {"Attention", "Col2Im", "Det", "DFT", "STFT"})) return Extent(inputs, 0, 1);
  if (IsAmong(node, {"Einsum", "MeanVarianceNormalization"})) return Extent(inputs, 0, 0);
  if (IsAmong(node, {"ScatterElements", "ScatterND"})) return Extent(inputs, 2, 0);
  return 1;
}

bool IsExact(const Node& node, Role role) {
  if (IsAmong(node, {"ScatterElements", "ScatterND"})) {
    const std::string reduction = node.Get<std::string>("reduction", "none");
    return reduction != "add" && reduction != "mul";
  }
  if (IsAmong(node, {"Resize", "Upsample"}))
    return node.Get<std::string>("mode", "nearest") == "nearest";
  return role == Role::kMoves || IsAmong(node, {"Equal", "Greater", "GreaterOrEqual", "IsInf",
                                                "IsNaN", "Less", "LessOrEqual"});
}

}  // namespace

bool IsAmong(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.domain.empty() && std::ranges::find(ops, node.op) != ops.end();
}

bool IsInterpolation(const Node& node) {
  return IsAmong(node, {"GridSample", "Resize", "RoiAlign", "Upsample"});
}

bool IsFloatArray(std::span<const Datum> inputs, size_t input) {
  return input < inputs.size() && inputs[input].is_array() &&
         IsFloat(inputs[input].array().dtype());
}

ErrorModel ErrorModelOf(const Node& node, Role role, std::span<const Datum> inputs) {
  if (IsExact(node, role)) return {ErrorModel::kExact};
  if (IsAmong(node, {"Add", "DequantizeLinear", "Dropout", "LeakyRelu", "Mod", "Mul", "PRelu",
                     "Shrink", "Sub"}))
    return {ErrorModel::kRounded};

  ErrorModel model{.terms = std::max(TermsOf(node, inputs), 1.0), .relative = kLibraryError};
  // A division may become a product with a reciprocal, and a sum has no library function in it.
  if (IsAmong(node, {"Conv", "ConvTranspose", "CumSum", "Div", "Gemm", "MatMul", "Mean",
                     "Reciprocal", "ReduceMean", "ReduceSum", "Sqrt", "Sum"}))
    model.relative = 1;
  model.never_negative = IsAmong(node, {"HardSigmoid", "Sigmoid", "Softplus"});
  if (model.never_negative ||
      IsAmong(node, {"BlackmanWindow", "Celu", "Cos", "Elu", "Gelu", "HammingWindow", "HannWindow",
                     "HardSwish", "LogSoftmax", "ReduceLogSum", "ReduceLogSumExp", "Selu", "Sin"}))
    model.absolute = 4;
  // Each step's error goes into the next.
  if (IsAmong(node, {"GRU", "LSTM", "RNN"}))
    model.absolute = 4 * std::sqrt(Extent(inputs, 0, 0, 2));
  // ONNX defines it with angles of up to a turn for each element, and they are rounded as they are.
  if (IsAmong(node, {"DFT", "STFT"}))
    model.of_largest = kLibraryError + 4 * TransformLength(node, inputs);
  // ONNX defines it by repeated addition.
  if (IsAmong(node, {"Range"})) model.of_largest = 2 + StepsOfRange(inputs) / 2;
  // A coordinate's error grows with it, and picks up a part of the next element.
  if (IsInterpolation(node)) model.of_largest = 4 * LongestAxis(inputs);
  if (IsAmong(node, {"GroupNormalization", "InstanceNormalization", "LayerNormalization",
                     "MeanVarianceNormalization"})) {
    model.of_largest =
        CancellationInVariance(node, inputs, model.terms) * (1 + std::sqrt(model.terms) / 4);
  }
  if (node.op.starts_with("Reduce") || IsAmong(node, {"CumSum"})) model.in_step = 1.0 / 8;
  model.has_float32_step =
      IsAmong(node, {"Attention", "Gelu", "HardSwish"}) ||
      (IsAmong(node, {"GroupNormalization", "LayerNormalization", "RMSNormalization"}) &&
       node.Get<int64_t>("stash_type", 1) == static_cast<int64_t>(DType::kFloat32));
  if (node.op.ends_with("Normalization") && IsFloatArray(inputs, 0)) {
    const bool doubles = inputs[0].array().dtype() == DType::kFloat64 && !model.has_float32_step;
    model.loses_variance = model.of_largest * (doubles ? 0x1p-53 : 0x1p-24) > 0.25;
  }
  if (IsAmong(node, {"Resize", "Upsample"})) model.data_inputs = 1;
  if (IsAmong(node, {"MelWeightMatrix", "Range"})) model.data_inputs = 0;
  return model;
}

}  // namespace assay::reference
