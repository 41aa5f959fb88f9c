#include "assay/backends/reference/error_model.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "assay/backends/reference/kernels/rows.h"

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

double LargestInput(std::span<const Datum> inputs) {
  double largest = 1;
  for (size_t i = 0; i < inputs.size(); ++i) largest = std::max(largest, Extent(inputs, i, 0));
  return largest;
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

// The sets of elements that a normalisation takes a variance of: runs of `length`, or along axes.
Rows VarianceRows(const Node& node, const Array& x, int64_t length) {
  if (node.op == "BatchNormalization")
    return {x, x.rank() < 2 ? Iota(x.rank()) : Joined({0}, Iota(x.rank() - 2, 2))};
  if (node.op != "MeanVarianceNormalization") return {x.Reshaped({x.size() / length, length}), {1}};
  const Ints axes = Axes(node.Get<Ints>("axes", {0, 2, 3}), x.rank());
  return {x, axes.empty() ? Iota(x.rank()) : axes};
}

// ONNX defines a variance as E[x^2] - E[x]^2, which loses this factor of its precision at worst.
double CancellationInVariance(const Node& node, std::span<const Datum> inputs, int64_t length) {
  if (!IsFloatArray(inputs, 0) || inputs[0].array().size() % length != 0) return 0;
  const Rows rows = VarianceRows(node, inputs[0].array(), length);
  const auto count = static_cast<double>(rows.length());
  const double epsilon =
      node.Get<float>("epsilon", node.op == "MeanVarianceNormalization" ? 1e-18F : 1e-5F);
  double worst = 0;
  for (int64_t i = 0; i < rows.count(); ++i) {
    double mean = 0;
    double variance = epsilon;
    for (const double number : rows.row<double>(i)) mean += number / count;
    for (const double number : rows.row<double>(i))
      variance += (number - mean) * (number - mean) / count;
    if (std::isfinite(mean * mean / variance)) worst = std::max(worst, mean * mean / variance);
  }
  return worst * (1 + std::sqrt(count) / 4);
}

// A window's sum is usually kept running, and the squares that have left it leave their error.
double CancellationInLrn(const Node& node, std::span<const Datum> inputs, double size) {
  if (!IsFloatArray(inputs, 0)) return 0;
  const double largest = LargestSize(inputs[0].array());
  const double share = node.Get<float>("alpha", 1e-4F) / size * largest * largest /
                       node.Get<float>("bias", 1) * node.Get<float>("beta", 0.75F);
  return std::isfinite(share) ? std::fabs(share) * (1 + std::sqrt(AlongAxis(inputs, 1))) : 0;
}

// An upper estimate will do, since the error grows about as its square root.
double TermsOf(const Node& node, std::span<const Datum> inputs) {
  if (!node.domain.empty()) return 1;
  const bool flattens = IsAmong(node, {"LogSoftmax", "Softmax"}) && node.opset < 13;
  const int64_t axis = std::clamp<int64_t>(node.Get<int64_t>("axis", flattens ? 1 : -1), -64, 64);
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
  if (flattens || IsAmong(node, {"LayerNormalization", "RMSNormalization"}))
    return Extent(inputs, 0, axis);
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
  if (IsAmong(node, {"Col2Im", "Det", "DFT", "STFT"})) return Extent(inputs, 0, 1);
  // A short query may attend to many keys, the past ones included.
  if (IsAmong(node, {"Attention"}))
    return std::max(Extent(inputs, 0, 1), Extent(inputs, 1, -2, -1) + Extent(inputs, 4, -2, -1));
  if (IsAmong(node, {"Einsum", "MeanVarianceNormalization"})) return LargestInput(inputs);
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

double LargestSize(const Array& array) {
  double largest = 0;
  for (const double number : array.reals()) {
    if (std::isfinite(number)) largest = std::max(largest, std::fabs(number));
  }
  return largest;
}

void SpelledVariances::Follow(const Node& node, std::span<const Datum> outputs, ErrorModel& model) {
  if (!IsAmong(node, {"Add", "Cast", "Mul", "Pow", "ReduceMean", "Sub"}) ||
      !IsFloatArray(outputs, 0))
    return;
  const auto part = [&](size_t input, Stage stage) -> const Part* {
    const auto found = parts_.find(node.inputs[input]);
    return found != parts_.end() && found->second.stage == stage ? &found->second : nullptr;
  };
  const std::string& result = node.outputs[0];
  if (node.op == "Cast" && parts_.contains(node.inputs[0])) {
    parts_[result] = parts_.at(node.inputs[0]);
  } else if (node.op == "Sub" && part(1, kMean)) {
    parts_[result] = {kDeviation, part(1, kMean)->squared_mean};
  } else if (node.op == "Pow" || (node.op == "Mul" && node.inputs[0] == node.inputs[1])) {
    parts_[result] = {kSquare, part(0, kDeviation) ? part(0, kDeviation)->squared_mean : 0};
  } else if (node.op == "ReduceMean" && part(0, kSquare)) {
    model.even_at_zero = part(0, kSquare)->squared_mean * (2 + std::sqrt(model.terms) / 2);
    parts_[result] = {kVariance, 0};
  } else if (node.op == "ReduceMean") {
    parts_[result] = {kMean, std::pow(LargestSize(outputs[0].array()), 2)};
  } else if (node.op == "Add" && (part(0, kVariance) || part(1, kVariance))) {
    // The epsilon becomes an attribute, which is a float32.
    model = {.has_float32_step = true};
  }
}

ErrorModel ErrorModelOf(const Node& node, Role role, std::span<const Datum> inputs) {
  if (IsExact(node, role)) return {ErrorModel::kExact};
  // A wide integer is rounded on its way into the product too.
  if (IsAmong(node, {"DequantizeLinear"}) && Bits(inputs[0].type().dtype) > 8)
    return {.relative = 1};
  // A float32 attribute meets a 16-bit number, so either it or the float32 result is rounded too.
  if (IsAmong(node, {"LeakyRelu", "Shrink"}) && IsFloatArray(inputs, 0) &&
      Bits(inputs[0].type().dtype) == 16)
    return {.relative = 1};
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
                     "MeanVarianceNormalization"}) ||
      (IsAmong(node, {"BatchNormalization"}) && node.outputs.size() > 1)) {
    model.of_largest = CancellationInVariance(node, inputs, static_cast<int64_t>(model.terms));
  }
  if (IsAmong(node, {"GlobalLpPool", "LpPool", "ReduceL2"}) && node.opset > 1)
    model.root = static_cast<double>(node.Get<int64_t>("p", 2));
  if (IsAmong(node, {"LRN"})) model.relative += CancellationInLrn(node, inputs, model.terms);
  if (node.op.starts_with("Reduce") || IsAmong(node, {"CumSum"})) model.in_step = 1.0 / 8;
  model.has_float32_step =
      IsAmong(node, {"Attention", "BlackmanWindow", "Gelu", "HammingWindow", "HannWindow",
                     "HardSwish"}) ||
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
