// The body of Attention, with the correction that ONNX made after release 1.22 (pull request 8068).
// The body in that release also mixes the types of its masks, scores and values.
#include <algorithm>
#include <cmath>

#include "assay/base/error.h"
#include "assay/onnx/own_bodies.h"

namespace assay {
namespace {

// Whether the heads are packed into the last of three axes.
bool HasPackedHeads(const BodyWriter& g, size_t input, const char* heads_attribute) {
  const std::optional<Shape>& shape = g.type(input).shape;
  return shape ? shape->size() == 3 : g.call().Has(heads_attribute);
}

std::string SwapHeadsAndSequence(BodyWriter& g, const std::string& x) {
  return g.Op("Transpose", {x}, {{"perm", Dims{0, 2, 1, 3}}});
}

// As [batch, heads, sequence, head size].
std::string ByHead(BodyWriter& g, size_t input, const char* heads_attribute) {
  std::string x = g.In(input);
  if (!HasPackedHeads(g, input, heads_attribute)) return x;
  const std::string heads = g.Ints({g.call().Get<int64_t>(heads_attribute)});
  return SwapHeadsAndSequence(
      g, g.Reshape(x, {g.Sizes(x, 0, 2), heads, g.Op("Div", {g.Sizes(x, 2), heads})}));
}

// The keys or the values, after the past ones.
std::string Present(BodyWriter& g, size_t input, size_t past) {
  const std::string x = ByHead(g, input, "kv_num_heads");
  return g.call().has_input(past) ? g.Op("Concat", {g.In(past), x}, {{"axis", int64_t{2}}}) : x;
}

// Neighbouring heads of `a` share one head of `b`, so their rows are multiplied with it together.
std::string ProductByHead(BodyWriter& g, const std::string& a, const std::string& b) {
  const std::string shared = g.Sizes(b, 1, 2);
  const std::string rows = g.Op("Mul", {g.Op("Div", {g.Sizes(a, 1, 2), shared}), g.Sizes(a, 2, 3)});
  const std::string grouped = g.Reshape(a, {g.Sizes(a, 0, 1), shared, rows, g.Sizes(a, 3)});
  return g.Reshape(g.Op("MatMul", {grouped, b}), {g.Sizes(a, 0, 3), g.Sizes(b, 3)});
}

std::string HideUnless(BodyWriter& g, const std::string& visible) {
  return g.Op("Where", {visible, g.Real(0), g.Real(-INFINITY)});
}

// From opset 24 the mask's last axis is not broadcast: a short mask hides the keys beyond it.
std::string MaskBias(BodyWriter& g, const std::string& key_count) {
  const Type& type = g.type(3);
  std::string bias = type.dtype == DType::kBool ? HideUnless(g, g.In(3)) : g.Wide(3);
  if (g.call().opset < 24 || (type.shape && type.shape->empty())) return bias;
  const std::string missing = g.Op("Sub", {key_count, g.Sizes(bias, -1)});
  const std::string pads = g.Op("Concat", {g.Ints({0}), missing}, {{"axis", int64_t{0}}});
  return g.Op("Pad", {bias, pads, g.Real(-INFINITY), g.Ints({-1})});
}

// From opset 25, a query may see only so many keys on one side of its own place. -1 means all.
int64_t WindowSize(const Node& call, const char* key) {
  const auto size = call.Get<int64_t>(key, -1);
  if (size < -1) throw InvalidInput("the size of a window is below -1");
  return size;
}

bool HasWindow(const Node& call) {
  return std::max(WindowSize(call, "left_window_size"), WindowSize(call, "right_window_size")) >= 0;
}

// All that is added to the scores, with four axes. It is empty if there is nothing to add.
std::string Bias(BodyWriter& g, const std::string& scores) {
  const Node& call = g.call();
  const bool causal = call.Get<int64_t>("is_causal") != 0;
  const bool goes_by_place = HasWindow(call) || causal;
  if (!goes_by_place && !call.has_input(3) && !call.has_input(6)) return "";
  std::string bias = g.Constant(Tensor::FromDoubles(g.working(), {1, 1, 1, 1}, {0}));
  const auto add = [&](const std::string& more) { bias = g.Op("Add", {bias, more}); };
  const auto positions = [&](int64_t axis) {
    const std::string count = g.Op("Squeeze", {g.Sizes(scores, axis, axis + 1)});
    return g.Op("Range", {g.Int(0), count, g.Int(1)});
  };
  if (call.has_input(3)) add(MaskBias(g, g.Sizes(scores, 3)));
  std::string valid_keys;
  if (call.has_input(6)) {
    valid_keys = g.Op("Unsqueeze", {g.In(6), g.Ints({1, 2, 3})});
    add(HideUnless(g, g.Op("Less", {positions(3), valid_keys})));
  }
  if (!goes_by_place) return bias;
  // The queries come after the past keys, or are the last of the valid keys.
  std::string place = g.Op("Unsqueeze", {positions(2), g.Ints({1})});
  if (call.has_input(4)) {
    place = g.Op("Add", {place, g.Sizes(g.In(4), 2, 3)});
  } else if (call.has_input(6)) {
    place = g.Op("Add", {place, g.Op("Sub", {valid_keys, g.Sizes(scores, 2, 3)})});
  }
  if (causal) add(HideUnless(g, g.Op("LessOrEqual", {positions(3), place})));
  const auto limit = [&](const char* key, bool is_left) {
    if (WindowSize(call, key) < 0) return;
    const std::string keys = positions(3);
    const std::string distance = g.Op("Sub", {is_left ? place : keys, is_left ? keys : place});
    add(HideUnless(g, g.Op("LessOrEqual", {distance, g.Int(WindowSize(call, key))})));
  };
  limit("left_window_size", /*is_left=*/true);
  limit("right_window_size", /*is_left=*/false);
  return bias;
}

std::string Weights(BodyWriter& g, const std::string& masked, const std::string& bias) {
  const Node& call = g.call();
  std::string weights;
  if (call.Get<int64_t>("softmax_precision", 0) != 0) {
    const Attributes precision = {{"to", call.Get<int64_t>("softmax_precision")}};
    weights = g.Cast(g.Op("Softmax", {g.Op("Cast", {masked}, precision)}), g.working());
  } else {
    weights = g.Op("Softmax", {masked});
  }
  if (!call.has_input(3) && !call.has_input(6) && !HasWindow(call)) return weights;
  // A query that sees no key gives zeros. Unlike Equal, this test has a bound on an inexact bias.
  const std::string blind =
      g.Op("LessOrEqual", {g.Reduce("ReduceMax", bias, {3}), g.Real(-INFINITY)});
  return g.Op("Where", {blind, g.Real(0), weights});
}

}  // namespace

std::vector<std::string> AttentionBody(BodyWriter& g) {
  const Node& call = g.call();
  const auto wide = [&](const std::string& value, size_t input) {
    return g.type(input).dtype == g.working() ? value : g.Cast(value, g.working());
  };
  const std::string query = wide(ByHead(g, 0, "q_num_heads"), 0);
  const std::string keys = Present(g, 1, 4);
  const std::string values = Present(g, 2, 5);
  const std::string scale =
      call.Has("scale")
          ? g.RealAttribute("scale")
          : g.Op("Reciprocal", {g.Op("Sqrt", {g.Cast(g.Sizes(query, 3), g.working())})});
  const std::string scaled = g.Op("Mul", {query, scale});
  const std::string scores =
      ProductByHead(g, scaled, g.Op("Transpose", {wide(keys, 1)}, {{"perm", Dims{0, 1, 3, 2}}}));
  std::string capped = scores;
  if (call.Get<float>("softcap") != 0) {
    const std::string cap = g.RealAttribute("softcap");
    capped = g.Op("Mul", {g.Op("Tanh", {g.Op("Div", {scores, cap})}), cap});
  }
  const std::string bias = Bias(g, scores);
  const std::string masked = bias.empty() ? capped : g.Op("Add", {capped, bias});
  const std::string weights = Weights(g, masked, bias);

  std::string y = ProductByHead(g, weights, wide(values, 2));
  if (HasPackedHeads(g, 0, "q_num_heads")) {
    const std::string hidden = g.Op("Mul", {g.Sizes(y, 1, 2), g.Sizes(y, 3)});
    y = g.Reshape(SwapHeadsAndSequence(g, y), {g.Sizes(g.In(0), 0, 2), hidden});
  }
  const DType dtype = g.type(0).dtype;
  const auto mode = call.Get<int64_t>("qk_matmul_output_mode");
  const std::string& stage = mode == 1 ? capped : mode == 2 ? masked : mode == 3 ? weights : scores;
  return {g.Narrow(y, dtype), keys, values, call.has_output(3) ? g.Narrow(stage, dtype) : ""};
}

}  // namespace assay
