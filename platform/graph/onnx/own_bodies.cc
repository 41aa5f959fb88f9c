// The comment on each body says what is wrong with ONNX's.
#include "assay/onnx/own_bodies.h"

#include <cmath>
#include <map>
#include <string_view>

namespace assay {
namespace {

using Names = std::vector<std::string>;

// It squeezes away a batch of 1, and builds its grid with a Range of floats.
Names AffineGridBody(BodyWriter& g) {
  const auto slice = [&](const std::string& value, const std::string& start, const std::string& end,
                         int64_t axis) {
    return g.Op("Slice", {value, start, end, g.Ints({axis})});
  };
  const std::string zero = g.Ints({0});
  const std::string end = g.Ints({INT32_MAX});
  const std::string image = slice(g.In(1), g.Ints({2}), end, 0);
  const std::string rank = g.Sizes(image, 0);
  // An image is a volume of depth 1. The coordinates are in the order width, height, depth.
  const Attributes first_axis = {{"axis", int64_t{0}}};
  const std::string volume = g.Op("Concat", {g.Ints({1}), image}, first_axis);
  const std::string sizes = g.Op("Gather", {volume, g.Ints({-1, -2, -3})});
  const std::string width = g.Op("Gather", {volume, g.Ints({-1})});
  const std::string area = g.Op("Mul", {width, g.Op("Gather", {volume, g.Ints({-2})})});
  const std::string strides = g.Op("Concat", {g.Ints({1}), width, area}, first_axis);
  const std::string count = g.Op("ReduceProd", {sizes}, {{"keepdims", int64_t{0}}});
  const std::string points =
      g.Op("Unsqueeze", {g.Op("Range", {g.Int(0), count, g.Int(1)}), g.Ints({1})});
  const std::string index = g.Op("Mod", {g.Op("Div", {points, strides}), sizes});

  std::string twice = g.Op("Add", {index, index});
  std::string span = sizes;
  if (g.call().Get<int64_t>("align_corners") != 0) {
    span = g.Op("Max", {g.Op("Sub", {sizes, g.Int(1)}), g.Int(1)});
  } else {
    twice = g.Op("Add", {twice, g.Int(1)});
  }
  const std::string centred = g.Cast(g.Op("Sub", {twice, span}), g.working());
  const std::string places = g.Op("Div", {centred, g.Cast(span, g.working())});

  const std::string theta = g.Op("Transpose", {g.Wide(0)}, {{"perm", Dims{0, 2, 1}}});
  const std::string turned =
      g.Op("MatMul", {slice(places, zero, rank, 1), slice(theta, zero, rank, 1)});
  const std::string grid = g.Op("Add", {turned, slice(theta, rank, end, 1)});
  return {g.Narrow(g.Reshape(grid, {g.Sizes(theta, 0, 1), image, rank}), g.type(0).dtype)};
}

// It gives 1 with the probability 1 - p.
Names BernoulliBody(BodyWriter& g) {
  Attributes seed = g.call().attributes;
  seed.erase("dtype");
  const std::string p = g.Wide(0);
  const std::string hit = g.Op("Less", {g.Op("RandomUniformLike", {p}, seed), p});
  const auto to = g.call().Get<int64_t>("dtype", static_cast<int64_t>(g.type(0).dtype));
  return {g.Op("Cast", {hit}, {{"to", to}})};
}

// It turns a scalar into a vector, and takes the wrong branch if alpha is negative.
Names CeluBody(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string alpha = g.RealAttribute("alpha");
  const std::string growth = g.Op("Sub", {g.Op("Exp", {g.Op("Div", {x, alpha})}), g.Real(1)});
  const std::string negative = g.Op("Less", {x, g.Real(0)});
  return {g.Narrow(g.Op("Where", {negative, g.Op("Mul", {alpha, growth}), x}), g.type(0).dtype)};
}

// It broadcasts the input to a bound that has axes of size 1.
Names ClipBody(BodyWriter& g) {
  std::string y = g.In(0);
  for (const size_t input : {1, 2}) {
    if (!g.call().has_input(input)) continue;
    const bool scalar = g.type(input).shape == Shape();
    const std::string bound = scalar ? g.In(input) : g.Op("Reshape", {g.In(input), g.Ints({})});
    y = g.Op("Where", {g.Op(input == 1 ? "Less" : "Greater", {y, bound}), bound, y});
  }
  return {y};
}

// Returns log(1 + s) for s from 0 to 1, as the series of 2 atanh(s / (2 + s)). The sum 1 + s would
// lose a small s, and a backend that reorders sums would undo a correction for that.
std::string LogOfOnePlus(BodyWriter& g, const std::string& s) {
  const std::string ratio = g.Op("Div", {s, g.Op("Add", {s, g.Real(2)})});
  const std::string square = g.Op("Mul", {ratio, ratio});
  // Each term is less than a ninth of the one before.
  const int last_power = g.working() == DType::kFloat64 ? 31 : 13;
  std::string sum = g.Real(2.0 / last_power);
  for (int power = last_power - 2; power > 0; power -= 2)
    sum = g.Op("Add", {g.Op("Mul", {square, sum}), g.Real(2.0 / power)});
  return g.Op("Mul", {ratio, sum});
}

// Its exponential overflows for a large input, and it gives 0 for a very negative one.
Names SoftplusBody(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string small = g.Op("Exp", {g.Op("Neg", {g.Op("Abs", {x})})});
  return {g.Narrow(g.Op("Add", {g.Op("Relu", {x}), LogOfOnePlus(g, small)}), g.type(0).dtype)};
}

// It rounds its attributes to the input's type, and negates unsigned integers.
Names ShrinkBody(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string bias = g.RealAttribute("bias");
  const std::string lambda = g.RealAttribute("lambd");
  const std::string high = g.Op("Less", {lambda, x});
  const std::string low = g.Op("Less", {x, g.Op("Neg", {lambda})});
  const std::string rest = g.Op("Where", {high, g.Op("Sub", {x, bias}), g.Real(0)});
  return {g.Narrow(g.Op("Where", {low, g.Op("Add", {x, bias}), rest}), g.type(0).dtype)};
}

// It rounds its threshold to the input's type.
Names ThresholdedReluBody(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string above = g.Op("Less", {g.RealAttribute("alpha"), x});
  return {g.Narrow(g.Op("Where", {above, x, g.Real(0)}), g.type(0).dtype)};
}

// It counts the steps in float32, whatever the type, and its additions pile up errors.
Names RangeBody(BodyWriter& g) {
  const DType dtype = g.type(0).dtype;
  const DType wide = IsFloat(dtype) ? g.working() : DType::kInt64;
  const auto scalar = [&](size_t input) {
    return g.Op("Reshape", {g.Cast(g.In(input), wide), g.Ints({})});
  };
  const std::string start = scalar(0);
  const std::string delta = scalar(2);
  const std::string distance = g.Op("Sub", {scalar(1), start});
  const std::string steps =
      g.Op("Div", {g.Cast(distance, DType::kFloat64), g.Cast(delta, DType::kFloat64)});
  const std::string length = g.Cast(g.Op("Relu", {g.Op("Ceil", {steps})}), DType::kInt64);
  const std::string ones = g.Op("ConstantOfShape", {g.Op("Reshape", {length, g.Ints({1})})},
                                {{"value", Tensor::FromInts(DType::kInt64, {1}, {1})}});
  const std::string index = g.Op("CumSum", {ones, g.Int(0)}, {{"exclusive", int64_t{1}}});
  return {g.Cast(g.Op("Add", {start, g.Op("Mul", {g.Cast(index, wide), delta})}), dtype)};
}

// Another reduction over the call's axes. With `keep`, they stay whatever the call says.
std::string ReduceLikeCall(BodyWriter& g, const char* op, const std::string& value,
                           bool keep = false) {
  Attributes attributes = g.call().attributes;
  if (keep) attributes["keepdims"] = int64_t{1};
  return g.Op(op, g.call().has_input(1) ? Names{value, g.In(1)} : Names{value}, attributes);
}

// It takes the root in float32, whatever the type, and squares in 16 bits.
Names ReduceL2Body(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string sum = ReduceLikeCall(g, "ReduceSum", g.Op("Mul", {x, x}));
  return {g.Narrow(g.Op("Sqrt", {sum}), g.type(0).dtype)};
}

// It gives integers to Log, and its sum overflows in 16 bits.
Names ReduceLogSumBody(BodyWriter& g) {
  return {g.Narrow(g.Op("Log", {ReduceLikeCall(g, "ReduceSum", g.Wide(0))}), g.type(0).dtype)};
}

// Its exponentials overflow or vanish. Here they are relative to the largest, if that is finite.
Names ReduceLogSumExpBody(BodyWriter& g) {
  const std::string x = g.Wide(0);
  const std::string top = ReduceLikeCall(g, "ReduceMax", x, /*keep=*/true);
  const std::string finite = g.Op("Less", {g.Op("Abs", {top}), g.Real(INFINITY)});
  const std::string shift = g.Op("Where", {finite, top, g.Real(0)});
  const std::string sum = ReduceLikeCall(g, "ReduceSum", g.Op("Exp", {g.Op("Sub", {x, shift})}));
  const std::string y = g.Op("Add", {g.Op("Log", {sum}), ReduceLikeCall(g, "ReduceMax", shift)});
  return {g.Narrow(y, g.type(0).dtype)};
}

// ONNX's normalisations take the variance as E[x^2] - E[x]^2, which cancels if the mean is large.
struct BodyMoments {
  BodyMoments(BodyWriter& g, const std::string& x, const Dims& axes)
      : mean(g.Reduce("ReduceMean", x, axes)),
        deviation(g.Op("Sub", {x, mean})),
        variance(g.Reduce("ReduceMean", g.Op("Mul", {deviation, deviation}), axes)) {}

  std::string mean;
  std::string deviation;
  std::string variance;
};

std::string RootWithEpsilon(BodyWriter& g, const std::string& variance) {
  return g.Op("Sqrt", {g.Op("Add", {variance, g.RealAttribute("epsilon")})});
}

// It also flattens the scale and the bias, which then land on the wrong axes.
Names LayerNormalizationBody(BodyWriter& g) {
  const auto axis = g.call().Get<int64_t>("axis");
  const BodyMoments moments(g, g.Op("Flatten", {g.Wide(0)}, {{"axis", axis}}), {1});
  const std::string root = RootWithEpsilon(g, moments.variance);
  std::string y = g.Reshape(g.Op("Div", {moments.deviation, root}), {g.Sizes(g.In(0), 0)});
  y = g.Op("Mul", {y, g.Wide(1)});
  if (g.call().has_input(2)) y = g.Op("Add", {y, g.Wide(2)});
  const auto statistic = [&](const std::string& column) {
    const std::string ones = g.Op("ConstantOfShape", {g.Sizes(g.Sizes(g.In(0), axis), 0)},
                                  {{"value", Tensor::FromInts(DType::kInt64, {1}, {1})}});
    return g.Op("Cast", {g.Reshape(column, {g.Sizes(g.In(0), 0, axis), ones})},
                {{"to", g.call().Get<int64_t>("stash_type")}});
  };
  return {g.Narrow(y, g.type(0).dtype), g.call().has_output(1) ? statistic(moments.mean) : "",
          g.call().has_output(2) ? statistic(g.Op("Reciprocal", {root})) : ""};
}

// The scale and the bias are for each group in opset 18, and for each channel from opset 21.
Names GroupNormalizationBody(BodyWriter& g) {
  const std::string shape = g.Sizes(g.In(0), 0);
  const auto in_parts = [&](const std::string& value, const std::string& count) {
    const std::string each = g.Op("ReduceProd", {g.Sizes(g.In(0), 1)});
    return g.Reshape(value, {g.Sizes(g.In(0), 0, 1), count, g.Op("Div", {each, count})});
  };
  const BodyMoments moments(g, in_parts(g.Wide(0), g.Ints({g.call().Get<int64_t>("num_groups")})),
                            {2});
  std::string y = g.Op("Div", {moments.deviation, RootWithEpsilon(g, moments.variance)});
  if (g.call().opset >= 21) y = in_parts(y, g.Sizes(g.In(0), 1, 2));
  const auto column = [&](size_t input) { return g.Op("Unsqueeze", {g.Wide(input), g.Ints({1})}); };
  y = g.Op("Add", {g.Op("Mul", {y, column(1)}), column(2)});
  return {g.Narrow(g.Reshape(y, {shape}), g.type(0).dtype)};
}

// It also adds a float32 epsilon to any type.
Names MeanVarianceNormalizationBody(BodyWriter& g) {
  const BodyMoments moments(g, g.Wide(0), g.call().Get<Dims>("axes"));
  const std::string root = g.Op("Add", {g.Op("Sqrt", {moments.variance}), g.Real(1e-9)});
  return {g.Narrow(g.Op("Div", {moments.deviation, root}), g.type(0).dtype)};
}

// The scale may have another type than the input, and it multiplies the two without a cast.
Names RmsNormalizationBody(BodyWriter& g) {
  const std::string x = g.Op("Flatten", {g.Wide(0)}, {{"axis", g.call().Get<int64_t>("axis")}});
  const std::string root = RootWithEpsilon(g, g.Reduce("ReduceMean", g.Op("Mul", {x, x}), {1}));
  const std::string y = g.Reshape(g.Op("Div", {x, root}), {g.Sizes(g.In(0), 0)});
  return {g.Narrow(g.Op("Mul", {y, g.Wide(1)}), g.type(1).dtype)};
}

}  // namespace

OwnBody FindOwnBody(const Node& node) {
  static const std::map<std::string_view, OwnBody> kBodies = {
      {"AffineGrid", AffineGridBody},
      {"Attention", AttentionBody},
      {"Bernoulli", BernoulliBody},
      {"Celu", CeluBody},
      {"Clip", ClipBody},
      {"GroupNormalization", GroupNormalizationBody},
      {"LayerNormalization", LayerNormalizationBody},
      {"MeanVarianceNormalization", MeanVarianceNormalizationBody},
      {"RMSNormalization", RmsNormalizationBody},
      {"Range", RangeBody},
      {"ReduceL2", ReduceL2Body},
      {"ReduceLogSum", ReduceLogSumBody},
      {"ReduceLogSumExp", ReduceLogSumExpBody},
      {"Shrink", ShrinkBody},
      {"Softplus", SoftplusBody},
      {"ThresholdedRelu", ThresholdedReluBody},
  };
  const auto found = kBodies.find(node.op);
  return node.domain.empty() && found != kBodies.end() ? found->second : nullptr;
}

}  // namespace assay
