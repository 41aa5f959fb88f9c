#include "assay/faker/graphs/pitfalls.h"

#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"

namespace assay::graphs {
namespace {

constexpr std::string_view kMovesOnly =
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Concat Split Slice Expand Tile Gather "
    "Where Shape Size Trilu Compress Dropout";
constexpr std::string_view kIeeeFunctions =
    "Abs Neg Add Sub Mul Div Reciprocal Sqrt Floor Ceil Round Exp Log Tanh Sinh Cosh Asin Acos "
    "Atan Asinh Acosh Atanh Erf IsNaN IsInf Equal Less LessOrEqual Greater GreaterOrEqual Cast "
    "CastLike";
constexpr std::string_view kOrdersOnly =
    "Max Min Relu Sign ArgMax ArgMin ReduceMax ReduceMin TopK Hardmax";
// Beside those of the three lists above that give an empty result.
constexpr std::string_view kTakesEmpty =
    "ReduceSum ReduceProd ReduceL1 ReduceL2 ReduceSumSquare MatMul Gemm NonZero Pad CumSum Sum Not "
    "And Or Xor Pow Mod Clip Sigmoid LeakyRelu PRelu Softmax LogSoftmax Resize ScatterND If";

struct Use {
  const Node& node;
  const std::vector<Tensor>& inputs;
  const Tensor& output;

  const Tensor& operator[](size_t input) const { return inputs[input]; }
  bool Has(size_t input) const { return node.has_input(input) && inputs[input].size() > 0; }
  int64_t Int(const char* key, int64_t fallback = 0) const { return node.Get(key, fallback); }
  std::string Text(const char* key, const char* fallback) const {
    return node.Get<std::string>(key, fallback);
  }
  int64_t At(const char* key, size_t index, int64_t fallback) const {
    const Dims list = node.Get<Dims>(key, {});
    return index < list.size() ? list[index] : fallback;
  }
};

double Least(const Tensor& tensor) {
  double least = HUGE_VAL;
  for (int64_t i = 0; i < tensor.size(); ++i) least = std::min(least, tensor.GetDouble(i));
  return least;
}

bool AllDiffer(std::vector<double> numbers) {
  std::sort(numbers.begin(), numbers.end());
  return std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end();
}

bool IsWhole(double number) { return number == std::floor(number); }

void CheckCast(const Use& use) {
  const DType from = use[0].dtype();
  const DType to = use.output.dtype();
  if (!IsOrdinary(from) || !IsOrdinary(to)) {
    Need(IsFloat(from) && IsFloat(to) && from != DType::kFloat8E8M0 && to != DType::kFloat8E8M0 &&
             Magnitude(use[0]) <= LargestFinite(to),
         "a conversion that every opset defines alike");
  }
  if (!IsFloat(from) || !IsInteger(to)) return;
  Need(Magnitude(use[0]) < std::ldexp(1, Bits(to) - IsSignedInteger(to)) &&
           (IsSignedInteger(to) || Least(use[0]) >= 0),
       "numbers that the integer type holds");
}

void CheckPow(const Use& use) {
  if (IsFloat(use[0].dtype())) return;
  Need(IsInteger(use[1].dtype()) && Least(use[1]) >= 0, "a whole power");
}

void CheckMod(const Use& use) {
  Need(!IsFloat(use[0].dtype()) || use.Int("fmod") == 1, "fmod for floats");
}

void CheckShift(const Use& use) {
  Need(Magnitude(use[1]) < Bits(use[0].dtype()), "a shift within the width");
}

void CheckProduct(const Use& use) {
  if (use[0].size() == 0) return;
  const DType dtype = use[0].dtype();
  const int64_t terms = use.node.op == "CumProd" ? std::ranges::max(use[0].dims())
                                                 : use[0].size() / use.output.size();
  const double room = IsFloat(dtype) ? std::log2(LargestFinite(dtype)) : Bits(dtype) - 1;
  Need(std::log2(Magnitude(use[0])) * static_cast<double>(terms) < room,
       "a product that overflows in no order");
}

void CheckGemm(const Use& use) {
  Need(IsFloat(use[0].dtype()) || (!use.node.Has("alpha") && !use.node.Has("beta")),
       "floats to scale");
}

void CheckVariadic(const Use& use) {
  for (const Tensor& input : use.inputs)
    Need(use.node.opset >= 8 || input.dims() == use.output.dims(), "opset 8 to broadcast");
}

void CheckIndices(const Use& use) {
  Need(use.node.opset >= 11 || Least(use[use.node.op == "OneHot" ? 0 : 1]) >= 0,
       "opset 11 for a negative index");
}

void CheckScatter(const Use& use) {
  CheckIndices(use);
  if (use.Text("reduction", "none") != "none") {
    Need(use.node.opset >= 18 || Among(use.Text("reduction", ""), "add mul"), "opset 18");
    Need(IsOrdinary(use[0].dtype()) && use[0].dtype() != DType::kBool, "numbers to reduce");
    return;
  }
  const Dims& dims = use[0].dims();
  const Dims indices = use[1].ToInts();
  const bool whole_rows = use.node.op == "ScatterND";
  const int64_t depth = whole_rows ? use[1].dims().back() : use[0].rank();
  const int64_t axis = (use.Int("axis") + depth) % std::max<int64_t>(depth, 1);
  std::vector<double> places;
  for (int64_t i = 0; i < std::ssize(indices); i += whole_rows ? depth : 1) {
    int64_t place = 0;
    for (int64_t at = depth - 1, rest = i; at >= 0; --at) {
      int64_t index = indices[whole_rows ? i + at : i];
      if (!whole_rows && at != axis) index = rest % use[1].dims()[at];
      if (!whole_rows) rest /= use[1].dims()[at];
      place = place * dims[at] + (index + dims[at]) % dims[at];
    }
    places.push_back(static_cast<double>(place));
  }
  Need(AllDiffer(places), "each element written once");
}

void CheckPad(const Use& use) {
  const std::string mode = use.Text("mode", "constant");
  const Dims pads = use.node.opset < 11 ? use.node.Get<Dims>("pads") : use[1].ToInts();
  Need(mode != "wrap" || use.node.opset >= 19, "opset 19 to wrap");
  Need(mode == "constant" || use[0].size() > 0, "elements to repeat");
  const size_t count = pads.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis = use.Has(3) ? use[3].GetInt(i) : static_cast<int64_t>(i);
    const int64_t size = use[0].dims()[(axis + use[0].rank()) % use[0].rank()];
    const int64_t cropped = -std::min<int64_t>(pads[i], 0) - std::min<int64_t>(pads[i + count], 0);
    Need(cropped == 0 || (mode == "constant" && cropped < size), "something left of a crop");
    Need(mode != "reflect" || size > 1 || pads[i] + pads[i + count] == 0, "two elements to mirror");
  }
}

void CheckWindows(const Use& use) {
  const std::string& op = use.node.op;
  const std::string padding = use.Text("auto_pad", "NOTSET");
  const bool same = padding.starts_with("SAME");
  Need(padding == "NOTSET" || (!use.node.Has("pads") && use.Int("ceil_mode") == 0 &&
                               !use.node.Has("output_shape") && !use.node.Has("output_padding")),
       "one way to pad");
  const bool pools = op.ends_with("Pool");
  const size_t count = use[0].rank() - 2;
  for (size_t i = 0; i < count; ++i) {
    const int64_t size = use[0].dims()[i + 2];
    const int64_t taps =
        pools ? use.At("kernel_shape", i, 1) : use[op == "QLinearConv" ? 3 : 1].dims()[i + 2];
    const int64_t stride = use.At("strides", i, 1);
    const int64_t dilation = use.At("dilations", i, 1);
    const int64_t span = (taps - 1) * dilation + 1;
    const int64_t before = use.At("pads", i, 0);
    const int64_t after = use.At("pads", i + count, 0);
    Need(!same || stride <= span, "padding that is not negative");
    if (op == "ConvTranspose") {
      Need(use.At("output_padding", i, 0) < stride, "less output_padding than stride");
      Need(use.node.opset >= 11 || (!same && !use.node.Has("output_shape")), "opset 11");
      Need(use.At("output_shape", i, 0) <= (size - 1) * stride + span, "no negative padding");
      continue;
    }
    Need(same || span <= size + before + after, "a window that fits");
    if (!pools) continue;
    Need(before < taps && after < taps && dilation <= size &&
             (use.output.dims()[i + 2] - 1) * stride < size + before + (same ? span : 0),
         "an element in each window");
  }
  if (use.node.has_output(1)) Need(AllDiffer(use[0].ToDoubles()), "no ties for the indices");
}

// The rounding of a coordinate must not decide which element is the nearest.
void CheckNearest(const Use& use, const std::string& mode, double from, double to, double scale) {
  const std::string rounding = use.Text("nearest_mode", "round_prefer_floor");
  const double step = mode == "align_corners" ? (from - 1) / (to - 1) : 1 / scale;
  if (IsWhole(std::log2(step)) && IsWhole(from * scale)) return;
  if (mode == "asymmetric" && rounding == "floor" && IsWhole(scale)) return;
  const bool centred = mode.find("half_pixel") != std::string::npos;
  const double shift = mode == "half_pixel_symmetric" ? (from - to * step) / 2 : 0;
  for (int64_t i = centred ? 0 : 1; i < static_cast<int64_t>(to); ++i) {
    const auto index = static_cast<double>(i);
    const double x = centred ? shift + (index + 0.5) * step - 0.5 : index * step;
    Need(std::fabs(std::remainder(rounding.starts_with("round") ? x + 0.5 : x, 1)) > 1e-3,
         "no tie for the nearest element");
  }
}

void CheckResize(const Use& use) {
  const bool nearest = use.Text("mode", "nearest") == "nearest";
  Need(use[0].size() > 0 && (nearest || IsFloat(use[0].dtype())), "floats to interpolate");
  if (use.node.opset < 11) {
    for (int axis = 0; axis < use[0].rank(); ++axis)
      Need(nearest && use.output.dims()[axis] % use[0].dims()[axis] == 0, "opset 11");
    return;
  }
  const std::string mode = use.Text("coordinate_transformation_mode", "half_pixel");
  Need(mode != "half_pixel_symmetric" || use.node.opset >= 19, "opset 19");
  Need(!nearest || (use.Int("antialias") == 0 && use.Int("exclude_outside") == 0), "a filter");
  Need(!nearest || mode != "tf_crop_and_resize", "no ties in a region");
  const bool any_length = Among(mode, "half_pixel asymmetric half_pixel_symmetric");
  Need(use.Text("keep_aspect_ratio_policy", "stretch") == "stretch" ||
           (any_length && !nearest && use.Has(3)),
       "sizes to adjust");
  const int64_t count = use[use.Has(2) ? 2 : 3].size();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t axis = (use.At("axes", i, i) + use[0].rank()) % use[0].rank();
    const auto from = static_cast<double>(use[0].dims()[axis]);
    const auto to = static_cast<double>(use.output.dims()[axis]);
    const double scale = use.Has(2) ? use[2].GetDouble(i) : to / from;
    if (scale == 1) continue;
    Need(any_length || !use.Has(2) || from * scale == to, "a whole resized length");
    Need(mode != "align_corners" || to > 1, "two corners");
    if (nearest) CheckNearest(use, mode, from, to, scale);
  }
}

void CheckDropout(const Use& use) {
  Need(!use.Has(2) || use[2].GetInt(0) == 0 || (use.Has(1) && use[1].GetDouble(0) == 0),
       "no randomness");
  Need(!use.Has(1) || (Least(use[1]) >= 0 && Least(use[1]) < 1), "a ratio below 1");
  Need(!use.node.has_output(1) || use.node.opset >= 12, "opset 12 for the mask");
}

void CheckScales(const Use& use) {
  const bool fused = use.node.op.starts_with("QLinear");
  for (const size_t scale : {1, 4, 6})
    Need(!use.Has(scale) || Least(use[scale]) > 0, "positive scales");
  Need(use.node.opset >= 13 || fused || use[1].rank() == 0, "opset 13 for a scale along an axis");
  if (!use.Has(2)) return;
  Need((IsInteger(use[2].dtype()) && Bits(use[2].dtype()) < 32) || Magnitude(use[2]) == 0,
       "no zero point for floats or int32");
}

void CheckSpread(const Use& use) { Need(Magnitude(use[0]) > 1e-4, "a range to quantise"); }

void CheckRange(const Use& use) {
  for (const Tensor& input : use.inputs)
    Need(IsWhole(input.GetDouble(0) * 4), "a length that no rounding changes");
}

void CheckClip(const Use& use) {
  const bool crossed = use.Has(1) && use.Has(2)
                           ? Least(use[1]) > Least(use[2])
                           : use.node.Get("min", -HUGE_VALF) > use.node.Get("max", HUGE_VALF);
  Need(!crossed || use.node.opset >= 13, "opset 13 for crossed bounds");
}

void CheckTopK(const Use& use) { Need(use.Int("sorted", 1) == 1, "an order"); }

constexpr struct {
  std::string_view ops;
  void (*check)(const Use&);
} kChecks[] = {
    {"Cast CastLike", CheckCast},
    {"Pow", CheckPow},
    {"Mod", CheckMod},
    {"BitShift", CheckShift},
    {"ReduceProd CumProd", CheckProduct},
    {"Gemm", CheckGemm},
    {"Max Min Sum Mean", CheckVariadic},
    {"Gather OneHot", CheckIndices},
    {"Scatter ScatterElements ScatterND", CheckScatter},
    {"Pad", CheckPad},
    {"Conv ConvInteger QLinearConv ConvTranspose MaxPool AveragePool LpPool", CheckWindows},
    {"Resize Upsample", CheckResize},
    {"Dropout", CheckDropout},
    {"QuantizeLinear DequantizeLinear QLinearConv QLinearMatMul", CheckScales},
    {"DynamicQuantizeLinear", CheckSpread},
    {"Range", CheckRange},
    {"Clip", CheckClip},
    {"TopK", CheckTopK},
};

}  // namespace

Reach ReachOf(std::string_view op) {
  if (Among(op, kMovesOnly) || Among(op, kIeeeFunctions)) return Reach::kNan;
  return Among(op, kOrdersOnly) ? Reach::kInfinite : Reach::kWide;
}

bool IsSpecifiedFor(std::string_view op, DType dtype) {
  return IsFloat(dtype) ||
         !Among(op, "Erf Shrink ReduceMean ReduceL2 ReduceLogSum ReduceLogSumExp");
}

double Magnitude(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString || IsComplex(tensor.dtype())) return 0;
  double most = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double number = tensor.GetDouble(i);
    most = std::isnan(number) ? HUGE_VAL : std::max(most, std::fabs(number));
  }
  return most;
}

void NeedSpecified(const Node& node, const std::vector<Tensor>& inputs, const Tensor& output) {
  if (!node.domain.empty() || inputs.empty()) return;
  const Use use{node, inputs, output};
  const auto is_empty = [](const Tensor& tensor) {
    return tensor.dtype() != DType::kUndefined && tensor.size() == 0;
  };
  if (is_empty(inputs[0]) || is_empty(output)) {
    const bool open = is_empty(output) ? ReachOf(node.op) == Reach::kWide || node.op == "TopK"
                                       : !Among(node.op, kMovesOnly);
    Need(!open || Among(node.op, kTakesEmpty), "elements");
  }
  Need(IsSpecifiedFor(node.op, inputs[0].dtype()), "floats");
  if (node.opset < 11) {
    for (const int64_t axis : node.Get<Dims>("axes", {use.Int("axis")}))
      Need(axis >= 0, "opset 11 for a negative axis");
    if (node.op == "Slice" && use.Has(3)) Need(Least(use[3]) >= 0, "opset 11 for a negative axis");
  }
  for (const auto& [ops, check] : kChecks) {
    if (Among(node.op, ops)) check(use);
  }
}

}  // namespace assay::graphs
