#include "assay/onnx/shape_rules.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <string_view>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/onnx/rounded_size.h"

namespace assay {
namespace {

using Types = std::vector<Type>;

// What is known of a node's inputs.
struct Operands {
  const Node& node;
  const Graph& scope;

  Type TypeAt(size_t input) const {
    return node.has_input(input) ? scope.TypeOf(node.inputs[input]) : Type();
  }
  std::optional<Shape> ShapeAt(size_t input) const { return TypeAt(input).shape; }
  // Unknown if there is no such axis.
  Dim DimAt(size_t input, size_t axis) const {
    const std::optional<Shape> shape = ShapeAt(input);
    return shape && axis < shape->size() ? (*shape)[axis] : Dim();
  }
  // Null unless the input is a constant with elements.
  const Tensor* ConstantAt(size_t input) const {
    const Tensor* tensor = node.has_input(input) ? scope.FindConstant(node.inputs[input]) : nullptr;
    return tensor && tensor->size() > 0 ? tensor : nullptr;
  }
  int64_t Item(const char* list, size_t index, int64_t fallback) const {
    const Dims items = node.Get<Dims>(list, {});
    return index < items.size() ? items[index] : fallback;
  }
};

// Sums of a few products of two such numbers cannot overflow.
bool AreModest(std::initializer_list<int64_t> numbers) {
  return std::ranges::all_of(numbers, [](int64_t n) { return n >= 0 && n < int64_t{1} << 30; });
}

Dim CertainSize(const RoundedSize& size, const Node& node) {
  const bool certain = size.usual == size.other || node.metadata.contains(kRoundedSizeMetadataKey);
  return certain ? Dim(size.For(node)) : Dim();
}

// One spatial axis of a convolution or a pool.
struct WindowAxis {
  WindowAxis(const Operands& in, size_t axis, size_t rank, size_t weights)
      : auto_pad(in.node.Get<std::string>("auto_pad", "NOTSET")),
        size(in.DimAt(0, axis + 2).size),
        stride(in.Item("strides", axis, 1)),
        before(auto_pad == "NOTSET" ? in.Item("pads", axis, 0) : 0),
        after(auto_pad == "NOTSET" ? in.Item("pads", axis + rank, 0) : 0) {
    const int64_t kernel = in.Item("kernel_shape", axis, in.DimAt(weights, axis + 2).size);
    const int64_t dilation = in.Item("dilations", axis, 1);
    known = AreModest({size, stride, before, after, kernel, dilation}) && stride > 0;
    if (known) extent = (kernel - 1) * dilation + 1;
  }

  std::string auto_pad;
  int64_t size;
  int64_t stride;
  int64_t before;
  int64_t after;
  int64_t extent = 0;
  bool known = false;
};

// Sets each spatial size of every output to what `rule` gives for the axis and its number.
template <typename Rule>
void SetSpatialSizes(const Operands& in, Types& types, const Rule& rule) {
  const size_t weights = in.node.op == "QLinearConv" ? 3 : 1;
  for (Type& type : types) {
    for (size_t axis = 2; type.shape && axis < type.shape->size(); ++axis) {
      const WindowAxis window(in, axis - 2, type.shape->size() - 2, weights);
      const int64_t size = window.known ? rule(window, axis - 2) : -1;
      (*type.shape)[axis] = size >= 0 ? Dim(size) : Dim();
    }
  }
}

// ONNX keeps a last window that starts in the padding (before opset 22), applies ceil_mode under
// auto_pad, and rounds up where the kernel is larger than the image.
void WindowRule(const Operands& in, Types& types) {
  SetSpatialSizes(in, types, [&](const WindowAxis& w, size_t) {
    if (w.auto_pad.starts_with("SAME")) return (w.size + w.stride - 1) / w.stride;
    const int64_t room = w.before + w.size + w.after - w.extent;
    if (in.node.Get<int64_t>("ceil_mode", 0) == 0 || w.auto_pad != "NOTSET")
      return room / w.stride - (room % w.stride < 0) + 1;
    const int64_t last = room / w.stride + (room % w.stride > 0);
    return last * w.stride < w.before + w.size ? last + 1 : last;
  });
}

// Under auto_pad, ONNX adds output_padding and does not make up for a stride beyond the kernel. It
// leaves out the spatial axes if output_shape is smaller than the input.
void ConvTransposeRule(const Operands& in, Types& types) {
  if (std::optional<Shape>& y = types[0].shape; in.node.Has("output_shape")) {
    const Dims& wanted = in.node.Get<Dims>("output_shape");
    const size_t rank = in.ShapeAt(0).value_or(Shape()).size();
    if (!y || y->size() < 2 || rank < 2 || wanted.size() < rank - 2) return y.reset();
    y->resize(2);
    y->insert(y->end(), wanted.end() - (rank - 2), wanted.end());
    return;
  }
  SetSpatialSizes(in, types, [&](const WindowAxis& w, size_t axis) -> int64_t {
    if (w.auto_pad.starts_with("SAME")) return w.size * w.stride;
    const int64_t extra = in.Item("output_padding", axis, 0);
    if (!AreModest({extra})) return -1;
    return w.stride * (w.size - 1) + extra + w.extent - w.before - w.after;
  });
}

// ONNX takes `onesided` to be 0 by default, and counts the frames in float32.
void StftRule(const Operands& in, Types& types) {
  const auto number = [&](size_t input) {
    return in.ConstantAt(input) ? in.ConstantAt(input)->GetInt(0) : -1;
  };
  const int64_t signal = in.DimAt(0, 1).size;
  const int64_t step = number(1);
  const int64_t length = in.node.has_input(3)   ? number(3)
                         : in.node.has_input(2) ? in.DimAt(2, 0).size
                                                : signal;
  Shape& shape = types[0].shape.emplace(Shape{in.DimAt(0, 0), {}, {}, 2});
  if (length <= 0) return;
  if (step > 0 && signal >= length) shape[1] = (signal - length) / step + 1;
  shape[2] = in.node.Get<int64_t>("onesided", 1) != 0 ? length / 2 + 1 : length;
}

// The labels of an Einsum term. An axis under the ellipsis has its place from the end, from -1.
Dims EinsumLabels(std::string_view term, int64_t ellipsis_rank) {
  const size_t ellipsis = term.find("...");
  Dims labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      i += 2;
    } else if (std::isalpha(static_cast<unsigned char>(term[i]))) {
      labels.push_back(term[i]);
    } else {
      throw InvalidInput("the term '", term, "' has a character that is no label");
    }
  }
  return labels;
}

Dim BroadcastDim(const Dim& a, const Dim& b) {
  if (a.size == 1 || a == b) return b;
  if (b.size == 1) return a;
  if (a.known() && b.known()) throw InvalidInput("a label has the sizes ", a.size, " and ", b.size);
  return a.known() ? a : b.known() ? b : Dim();
}

// ONNX takes a label's size from its first operand, even if that is broadcast.
void EinsumRule(const Operands& in, Types& types) {
  std::string equation = in.node.Get<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  const std::vector<std::string> terms = Split(left + ",", ',');
  if (terms.size() != in.node.inputs.size() + 1)
    throw InvalidInput("'", equation, "' does not have a term for each input");
  types[0].shape.reset();
  std::map<int64_t, Dim> sizes;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < in.node.inputs.size(); ++i) {
    const std::optional<Shape> shape = in.ShapeAt(i);
    if (!shape) return;
    const int64_t spare = std::ssize(*shape) - std::ssize(EinsumLabels(terms[i], 0));
    const Dims labels = EinsumLabels(terms[i], spare);
    if (labels.size() != shape->size())
      throw InvalidInput("the term '", terms[i], "' does not fit ", in.TypeAt(i));
    ellipsis_rank = std::max(ellipsis_rank, spare);
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      Dim& size = sizes.try_emplace(labels[axis], 1).first->second;
      size = BroadcastDim(size, (*shape)[axis]);
    }
  }
  Shape& shape = types[0].shape.emplace();
  if (arrow == std::string::npos) {
    for (const auto& [label, size] : sizes) {
      if (label < 0 || std::ranges::count(left, label) == 1) shape.push_back(size);
    }
    return;
  }
  for (const int64_t label : EinsumLabels(equation.substr(arrow + 2), ellipsis_rank)) {
    if (!sizes.contains(label))
      throw InvalidInput("the output of '", equation, "' has a new label");
    shape.push_back(sizes.at(label));
  }
}

// ONNX takes an unknown size for 0, and gives the present keys no type unless there are past ones.
void AttentionRule(const Operands& in, Types& types) {
  const auto by_head = [&](size_t input, const char* heads_attribute) {
    Shape shape = in.ShapeAt(input).value_or(Shape(4));
    if (shape.size() == 4) return shape;
    const auto heads = in.node.Get<int64_t>(heads_attribute, 0);
    if (shape.size() != 3 || heads <= 0)
      throw InvalidInput(in.TypeAt(input), " needs 4 axes, or 3 and ", heads_attribute);
    return Shape{shape[0], heads, shape[1], shape[2].known() ? Dim(shape[2].size / heads) : Dim()};
  };
  const auto present = [&](size_t input, size_t past) {
    Shape shape = by_head(input, "kv_num_heads");
    if (!in.node.has_input(past)) return shape;
    const int64_t earlier = in.DimAt(past, 2).size;
    shape[2] = AreModest({earlier, shape[2].size}) ? Dim(earlier + shape[2].size) : Dim();
    return shape;
  };
  const Shape query = by_head(0, "q_num_heads");
  const Shape keys = present(1, 4);
  const Shape values = present(2, 5);
  std::optional<Shape> y;
  if (in.ShapeAt(0)) y = Shape{query[0], query[1], query[2], values[3]};
  if (y && in.ShapeAt(0)->size() == 3) {
    const bool known = AreModest({query[1].size, values[3].size});
    y = Shape{query[0], query[2], known ? Dim(query[1].size * values[3].size) : Dim()};
  }
  const DType dtype = in.TypeAt(0).dtype;
  const Types all = {{dtype, y},
                     {dtype, keys},
                     {in.TypeAt(2).dtype, values},
                     {dtype, Shape{query[0], query[1], query[2], keys[2]}}};
  std::copy_n(all.begin(), std::min(all.size(), types.size()), types.begin());
}

// ONNX settles a size that depends on rounding, and runtimes settle it otherwise.
void ResizeRule(const Operands& in, Types& types) {
  const std::optional<Shape> x = in.ShapeAt(0);
  std::optional<Shape>& y = types[0].shape;
  if (!x) return;
  if (!y || y->size() != x->size()) y = Shape(x->size());
  Dims axes(x->size());
  std::iota(axes.begin(), axes.end(), 0);
  axes = in.node.Get<Dims>("axes", axes);
  for (int64_t& axis : axes) {
    if (axis < 0) axis += std::ssize(*x);
    if (axis < 0 || axis >= std::ssize(*x)) throw InvalidInput("an axis is out of range");
  }

  const auto listed = in.node.Get<std::vector<float>>("scales", {});
  std::vector<double> scales(listed.begin(), listed.end());
  if (const Tensor* given = in.ConstantAt(in.node.opset < 11 ? 1 : 2)) scales = given->ToDoubles();
  for (size_t i = 0; scales.size() == axes.size() && i < axes.size(); ++i) {
    const Dim& size = (*x)[axes[i]];
    if (size.known()) (*y)[axes[i]] = CertainSize(ScaledSize(size.size, scales[i]), in.node);
  }

  const auto policy = in.node.Get<std::string>("keep_aspect_ratio_policy", "stretch");
  const Tensor* sizes = in.ConstantAt(3);
  if (policy == "stretch" || !sizes || sizes->size() != std::ssize(axes)) return;
  std::vector<std::pair<double, double>> ratios;
  for (int64_t i = 0; i < sizes->size(); ++i) {
    if ((*x)[axes[i]].size <= 0) return;
    ratios.emplace_back(sizes->GetDouble(i), (*x)[axes[i]].size);
  }
  const auto [least, most] =
      std::ranges::minmax(ratios, {}, [](const auto& ratio) { return ratio.first / ratio.second; });
  const auto [to, from] = policy == "not_larger" ? least : most;
  for (const int64_t axis : axes)
    (*y)[axis] = CertainSize(ProportionalSize((*x)[axis].size, to, from), in.node);
}

// The length of a range of floats can depend on rounding too.
void RangeRule(const Operands& in, Types& types) {
  if (!IsFloat(types[0].dtype) || !in.ConstantAt(0) || !in.ConstantAt(1) || !in.ConstantAt(2))
    return;
  const auto number = [&](size_t input) { return in.ConstantAt(input)->GetDouble(0); };
  types[0].shape =
      Shape{CertainSize(RangeSize(types[0].dtype, number(0), number(1), number(2)), in.node)};
}

// Before opset 11, ONNX squeezes only the axes that are listed in rising order.
void SqueezeRule(const Operands& in, Types& types) {
  const std::optional<Shape> x = in.ShapeAt(0);
  const Dims axes = in.node.Get<Dims>("axes", {});
  if (in.node.opset >= 11 || !x || axes.empty()) return;
  Shape& y = types[0].shape.emplace();
  for (int64_t axis = 0, rank = std::ssize(*x); axis < rank; ++axis) {
    if (std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) == 0)
      y.push_back((*x)[axis]);
  }
}

// ONNX gives a carried sequence the shape that its tensors had before the first iteration.
void LoopRule(const Operands& in, Types& types) {
  for (size_t i = 0; i + 2 < in.node.inputs.size() && i < types.size(); ++i) types[i].shape.reset();
}

// Before these operators broadcast both ways, ONNX takes the first input's shape without a check.
// Runtimes broadcast all the same.
template <int kBroadcastsFrom>
void OldElementwiseRule(const Operands& in, Types& types) {
  if (in.node.opset >= kBroadcastsFrom) return;
  const auto fits = [&](const Shape& first, const Shape& other) {
    const int64_t spare = std::ssize(first) - std::ssize(other);
    const bool aligned = in.node.Get<int64_t>("broadcast", 0) != 0;
    const int64_t axis = aligned ? in.node.Get<int64_t>("axis", spare) : spare;
    return axis >= 0 && axis <= spare &&
           std::equal(
               other.begin(), other.end(), first.begin() + axis,
               [](const Dim& a, const Dim& b) { return a.size == 1 || (a.known() && a == b); });
  };
  for (size_t i = 1; i < in.node.inputs.size(); ++i) {
    if (!in.ShapeAt(0) || !in.ShapeAt(i) || !fits(*in.ShapeAt(0), *in.ShapeAt(i)))
      types[0].shape.reset();
  }
}

using ShapeRule = void (*)(const Operands& in, Types& types);

ShapeRule FindShapeRule(std::string_view op) {
  static const std::map<std::string_view, ShapeRule> kRules = [] {
    std::map<std::string_view, ShapeRule> rules = {
        {"Attention", AttentionRule}, {"ConvTranspose", ConvTransposeRule},
        {"Einsum", EinsumRule},       {"Loop", LoopRule},
        {"Range", RangeRule},         {"Resize", ResizeRule},
        {"STFT", StftRule},           {"Squeeze", SqueezeRule},
        {"Upsample", ResizeRule}};
    for (const char* name :
         {"AveragePool", "Conv", "ConvInteger", "DeformConv", "LpPool", "MaxPool", "QLinearConv"})
      rules[name] = WindowRule;
    for (const char* name :
         {"Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor"})
      rules[name] = OldElementwiseRule<7>;
    for (const char* name : {"Max", "Mean", "Min", "Sum"}) rules[name] = OldElementwiseRule<8>;
    return rules;
  }();
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : found->second;
}

bool OnnxMisreadsShapes(const Operands& in) {
  const std::string op = in.node.qualified_op();
  // It refuses an ellipsis that broadcasts, and divides by a number of heads that may be 0.
  if (op == "Einsum" || op == "Attention") return true;
  // It takes an unknown size for 0 in these.
  if (op == "Resize") return in.node.has_input(3) && !in.TypeAt(3).is_static();
  if (op == "StringNormalizer") return !in.TypeAt(0).is_static();
  // In these, it takes an input of unknown rank for one that is left out, or for a scalar.
  return (op == "Gemm" || op == "Pad" || op == "STFT" || op == "Slice") &&
         std::ranges::any_of(in.node.inputs, [&](const std::string& input) {
           return !input.empty() && !in.scope.TypeOf(input).shape;
         });
}

}  // namespace

Type TypeShownToOnnx(const Node& node, const Graph& scope, const std::string& input) {
  Type type = scope.TypeOf(input);
  if (OnnxMisreadsShapes({node, scope})) type.shape.reset();
  // It refuses an unknown rank here, where only one is allowed.
  if (!type.shape && node.qualified_op() == "ai.onnx.preview::FlexAttention") type.shape = Shape(4);
  return type;
}

void CorrectInferredTypes(const Node& node, const Graph& scope, Types& types) {
  const ShapeRule rule = FindShapeRule(node.qualified_op());
  if (rule && !types.empty() && types[0].known()) rule({node, scope}, types);
}

}  // namespace assay
