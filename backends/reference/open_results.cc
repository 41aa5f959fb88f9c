#include "assay/backends/reference/open_results.h"

#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

template <typename Predicate>
Ints PlacesWhere(int64_t count, const Predicate& holds) {
  Ints places;
  for (int64_t i = 0; i < count; ++i) {
    if (holds(i)) places.push_back(i);
  }
  return places;
}

bool AllFinite(const Array& x) {
  return !IsFloat(x.dtype()) ||
         std::ranges::all_of(x.reals(), [](double number) { return std::isfinite(number); });
}

// Whether truncating the number gives one that the integer type holds.
bool Fits(long double number, DType dtype) {
  return number > Lowest(dtype) - 1 && number < Highest(dtype) + 1;
}

// ONNX defines these by the order of numbers, in which NaN has no place.
bool Orders(const Node& node) {
  if (IsAmong(node, {"ScatterElements", "ScatterND"})) {
    const std::string reduction = node.Get<std::string>("reduction", "none");
    return reduction == "max" || reduction == "min";
  }
  return IsAmong(
      node, {"ArgMax", "ArgMin", "Celu", "Clip", "GlobalMaxPool", "HardSigmoid", "Max", "MaxPool",
             "MaxRoiPool", "Min", "QuantizeLinear", "ReduceMax", "ReduceMin", "Relu", "Sign"});
}

bool HasNan(const Datum& datum) {
  return datum.is_array() && IsFloat(datum.array().dtype()) &&
         std::ranges::any_of(datum.array().reals(), IsNan<double>);
}

bool HasZero(const Datum& datum) {
  return datum.is_array() && IsFloat(datum.array().dtype()) &&
         std::ranges::count(datum.array().reals(), 0.0) > 0;
}

bool IsWhollyOpen(const FinishedNode& finished, const ErrorModel& model) {
  const Node& node = finished.node;
  if (model.loses_variance) return true;
  if (IsAmong(node, {"TopK"}) && node.Get<int64_t>("sorted", 1) == 0) return true;
  // One NaN can upset the order of the other elements too.
  if (IsAmong(node, {"Hardmax", "NonMaxSuppression", "TopK", "Unique"}))
    return std::ranges::any_of(finished.inputs, HasNan);
  if (IsAmong(node, {"ReduceMean"})) return finished.inputs[0].array().size() == 0;
  // A lone pixel has no two corners to align. Runtimes put it at -1, 0 or 1.
  if (IsAmong(node, {"AffineGrid"}) && node.Get<int64_t>("align_corners", 0) != 0)
    return std::ranges::count(finished.inputs[1].array().ints().subspan(2), 1) > 0;
  // Quantised numbers mean nothing with a scale of 0.
  if (IsAmong(node, {"DequantizeLinear", "QuantizeLinear"})) return HasZero(finished.inputs[1]);
  if (IsAmong(node, {"QLinearConv", "QLinearMatMul"}))
    return std::ranges::any_of(finished.inputs, HasZero);
  // Its scale is then 0, which it divides by.
  if (IsAmong(node, {"DynamicQuantizeLinear"})) {
    const Array& x = finished.inputs[0].array();
    return !AllFinite(x) || std::ranges::count(x.reals(), 0.0) == x.size();
  }
  // A neighbour of no weight may or may not be multiplied in.
  return model.kind != ErrorModel::kExact && IsInterpolation(node) &&
         !AllFinite(finished.inputs[0].array());
}

// Of an operator on each pair of elements, where its result is an integer.
Ints OpenIntegers(const Node& node, const Array& a, const Array& b, DType dtype) {
  const bool power = node.op == "Pow";
  const bool shift = node.op == "BitShift";
  return PlacesWhere(a.size(), [&](int64_t i) {
    const long double x = a.Number(i);
    const long double y = b.Number(i);
    if (power) return !Fits(std::pow(x, y), dtype);
    if (shift) return y >= Bits(dtype);
    // ONNX means C's fmod, which takes doubles.
    return std::max(std::fabs(x), std::fabs(y)) > 0x1p53L;
  });
}

Ints OpenPlaces(const FinishedNode& finished, const Array& y) {
  const Node& node = finished.node;
  const auto input = [&](size_t i) -> const Array& { return finished.inputs[i].array(); };
  if (IsAmong(node, {"Cast", "CastLike"}) && IsFloatArray(finished.inputs, 0)) {
    const auto x = input(0).reals();
    if (y.dtype() == DType::kFloat8E8M0)
      return PlacesWhere(y.size(), [&](int64_t i) { return std::signbit(x[i]); });
    if (IsInteger(y.dtype()))
      return PlacesWhere(y.size(), [&](int64_t i) { return !Fits(x[i], y.dtype()); });
  }
  if (IsInteger(y.dtype()) && node.opset >= 7 &&
      (IsAmong(node, {"BitShift", "Pow"}) ||
       (IsAmong(node, {"Mod"}) && node.Get<int64_t>("fmod", 0) != 0))) {
    return OpenIntegers(node, BroadcastTo(input(0), y.dims()), BroadcastTo(input(1), y.dims()),
                        y.dtype());
  }
  // A window that holds only padding has no index.
  if (IsAmong(node, {"MaxPool"}) && y.dtype() == DType::kInt64)
    return PlacesWhere(y.size(), [&](int64_t i) { return y.ints()[i] < 0; });
  // Finite numbers give no other kind, except in a window that holds only padding. And a bound that
  // is left out is the type's largest number to some, and no bound to others.
  const bool pools = IsAmong(node, {"AveragePool", "MaxPool"}) && AllFinite(input(0));
  const bool unbounded = IsAmong(node, {"Clip"}) && !(node.has_input(1) && node.has_input(2));
  if ((pools || unbounded) && IsFloat(y.dtype())) {
    const auto numbers = y.reals();
    return PlacesWhere(y.size(), [&](int64_t i) { return !std::isfinite(numbers[i]); });
  }
  return {};
}

}  // namespace

long double OpenResults::Guess(DType dtype) {
  const bool is_float = IsFloat(dtype);
  switch (guess_ % 6) {
    case 0:
      return is_float ? -LargestFinite(dtype) : Lowest(dtype);
    case 1:
      return is_float ? LargestFinite(dtype) : Highest(dtype);
    case 2:
      return 0;
    case 3:
      return is_float ? NAN : 1;
    default:
      return is_float ? rng_.Uniform(-2, 2) : static_cast<double>(rng_.Int(0, 3));
  }
}

void OpenResults::Replace(Datum& datum, const Ints& places) {
  if (places.empty()) return;
  met_ = true;
  if (guess_ < 0) return;
  Array guessed = datum.array().Clone();
  for (const int64_t place : places) guessed.SetNumber(place, Guess(guessed.dtype()));
  guessed.Wrap();
  datum.Replace(std::move(guessed));
}

void OpenResults::Before(const Node& node, std::span<Datum> inputs) {
  if (!Orders(node)) return;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsFloatArray(inputs, i)) continue;
    const auto x = inputs[i].array().reals();
    Replace(inputs[i], PlacesWhere(std::ssize(x), [&](int64_t j) { return std::isnan(x[j]); }));
  }
}

void OpenResults::After(const FinishedNode& finished, const ErrorModel& model) {
  const bool wholly = IsWhollyOpen(finished, model);
  for (Datum& output : finished.outputs) {
    if (!output.is_array()) continue;
    Replace(output, wholly ? Iota(output.array().size()) : OpenPlaces(finished, output.array()));
  }
}

}  // namespace assay::reference
