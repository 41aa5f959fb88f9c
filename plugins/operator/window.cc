// Convolutions and pools.
#include <cmath>
#include <utility>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// Winograd's algorithm suits a dense window of 3 or more that moves by 1.
bool HasFastAlgorithm(const NodeValues& values) {
  bool is_wide = false;
  for (int axis = 2; axis < values[1].rank(); ++axis) {
    if (values.At("strides", axis - 2, 1) != 1) return false;
    is_wide |= values[1].dims()[axis] >= 3;
  }
  return is_wide;
}

ErrorBound ConvBound(const NodeValues& values) {
  ErrorBound bound = SumOfProducts(values.Extent(1, 1));
  // The errors of the transforms average out over the channels, and those of the sums do not.
  if (HasFastAlgorithm(values))
    bound.of_neighbours = 32 + 160 / std::sqrt(std::max(values.Extent(1, 1, 2), 1.0));
  return bound;
}

ErrorBound ConvTransposeBound(const NodeValues& values) {
  return SumOfProducts(values.Extent(1, 0, 1) * values.Extent(1, 2));
}

ErrorBound DeformConvBound(const NodeValues& values) { return FunctionOf(values.Extent(1, 1)); }

ErrorBound Col2ImBound(const NodeValues& values) { return FunctionOf(values.Extent(0, 1)); }

ErrorBound MaxPoolBound(const NodeValues& values) {
  return values.node.has_output(1) ? MovesByValue(values) : Moves(values);
}

ErrorBound PoolBound(const NodeValues& values) {
  return FunctionOf(static_cast<double>(NumElements(values.List("kernel_shape"))));
}

ErrorBound GlobalPoolBound(const NodeValues& values) { return FunctionOf(values.Extent(0, 2)); }

ErrorBound AsMean(ErrorBound bound, Dims axes) {
  bound.takes_mean = true;
  return WithForm(ErrorBound::kSum, std::move(bound), std::move(axes));
}

ErrorBound AveragePoolBound(const NodeValues& values) { return AsMean(PoolBound(values), {}); }

ErrorBound GlobalAveragePoolBound(const NodeValues& values) {
  return AsMean(GlobalPoolBound(values), AxesFrom(values, 2));
}

// In opset 1, `p` is a float.
ErrorBound WithRootOfP(ErrorBound bound, const NodeValues& values) {
  if (values.node.opset > 1) bound.root = static_cast<double>(values.Int("p", 2));
  return bound;
}

ErrorBound LpPoolBound(const NodeValues& values) { return WithRootOfP(PoolBound(values), values); }

ErrorBound GlobalLpPoolBound(const NodeValues& values) {
  return WithRootOfP(GlobalPoolBound(values), values);
}

// For such a window the oracle gives a negative index, and a result that is not finite.
std::vector<int64_t> WindowsOfPadding(const NodeValues& values) {
  const Operand& y = values.output;
  if (y.dtype() == DType::kInt64)
    return IndicesWhere(y.size(), [&](int64_t i) { return y.Number(i) < 0; });
  if (!values[0].AllFinite()) return {};
  return ResultsThatAreNotFinite(values);
}

double ConvFanIn(const Node&, size_t, const Dims& weight) {
  return static_cast<double>(NumElements({weight.begin() + 1, weight.end()}));
}

double ConvTransposeFanIn(const Node& node, size_t input, const Dims& weight) {
  return ConvFanIn(node, input, weight) / static_cast<double>(weight[1]) *
         static_cast<double>(weight[0]) / static_cast<double>(node.Get<int64_t>("group", 1));
}

// How the window moves along one spatial axis.
struct WindowAxis {
  size_t index;
  int64_t size;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  // `auto_pad` asks for as many results as there are strides.
  bool same;

  int64_t span() const { return (taps - 1) * dilation + 1; }
  bool fits() const { return same || span() <= size + before + after; }
};

// Returns the axes, after checking what all windows need. A pool has no weights.
std::vector<WindowAxis> CheckedWindowAxes(const NodeValues& values, const Operand& weights) {
  const Node& node = values.node;
  const std::string padding = values.Text("auto_pad", "NOTSET");
  Need(padding == "NOTSET" || (!node.Has("pads") && values.Int("ceil_mode") == 0 &&
                               !node.Has("output_shape") && !node.Has("output_padding")),
       "one way to pad");
  std::vector<WindowAxis> axes;
  const size_t count = values[0].rank() - 2;
  for (size_t i = 0; i < count; ++i) {
    const WindowAxis axis{
        .index = i,
        .size = values[0].dims()[i + 2],
        .taps = weights.is_tensor() ? weights.dims()[i + 2] : values.At("kernel_shape", i, 1),
        .stride = values.At("strides", i, 1),
        .dilation = values.At("dilations", i, 1),
        .before = values.At("pads", i, 0),
        .after = values.At("pads", i + count, 0),
        .same = padding.starts_with("SAME")};
    Need(!axis.same || axis.stride <= axis.span(), "padding that is not negative");
    axes.push_back(axis);
  }
  return axes;
}

void NeedPlainConv(const NodeValues& values) {
  for (const WindowAxis& axis : CheckedWindowAxes(values, values[1]))
    Need(axis.fits(), "a window that fits");
}

void NeedPlainQLinearConv(const NodeValues& values) {
  for (const WindowAxis& axis : CheckedWindowAxes(values, values[3]))
    Need(axis.fits(), "a window that fits");
  NeedPlainScales(values);
}

void NeedPlainConvTranspose(const NodeValues& values) {
  for (const WindowAxis& axis : CheckedWindowAxes(values, values[1])) {
    Need(values.At("output_padding", axis.index, 0) < axis.stride,
         "less output_padding than stride");
    Need(values.node.opset >= 11 || (!axis.same && !values.node.Has("output_shape")), "opset 11");
    Need(values.At("output_shape", axis.index, 0) <= (axis.size - 1) * axis.stride + axis.span(),
         "no negative padding");
  }
}

void NeedPlainPool(const NodeValues& values) {
  for (const WindowAxis& axis : CheckedWindowAxes(values, Operand())) {
    Need(axis.fits(), "a window that fits");
    const int64_t last_start = (values.output.dims()[axis.index + 2] - 1) * axis.stride;
    Need(axis.before < axis.taps && axis.after < axis.taps && axis.dilation <= axis.size &&
             last_start < axis.size + axis.before + (axis.same ? axis.span() : 0),
         "an element in each window");
  }
  if (!values.node.has_output(1)) return;
  std::vector<double> numbers;
  for (int64_t i = 0; i < values[0].size(); ++i) numbers.push_back(values[0].Real(i));
  Need(AllDiffer(numbers), "no ties for the indices");
}

constexpr OperatorRecord kWindowRecords[] = {
    {.op = "AveragePool",
     .bound = AveragePoolBound,
     .unspecified = {.when = "a window holds only padding", .elements = WindowsOfPadding},
     .fuzzing = {.needs = NeedPlainPool, .alternatives = "MaxPool AveragePool"}},
    {.op = "Col2Im", .bound = Col2ImBound, .inputs = {.first_size = 1}},
    {.op = "Conv",
     .bound = ConvBound,
     .weights = {.constants = Constants::kFactors, .fan_in = ConvFanIn},
     .fuzzing = {.needs = NeedPlainConv, .may_change_constants = true}},
    {.op = "ConvInteger", .bound = IntegerProduct, .fuzzing = {.needs = NeedPlainConv}},
    {.op = "ConvTranspose",
     .bound = ConvTransposeBound,
     .weights = {.constants = Constants::kFactors, .fan_in = ConvTransposeFanIn},
     .fuzzing = {.needs = NeedPlainConvTranspose}},
    {.op = "DeformConv", .bound = DeformConvBound},
    {.op = "GlobalAveragePool",
     .bound = GlobalAveragePoolBound,
     .fuzzing = {.alternatives = "GlobalMaxPool GlobalAveragePool"}},
    {.op = "GlobalLpPool", .bound = GlobalLpPoolBound},
    {.op = "GlobalMaxPool",
     .bound = Moves,
     .unspecified = {.orders_numbers = Always},
     .fuzzing = {.alternatives = "GlobalMaxPool GlobalAveragePool"}},
    {.op = "LpPool", .bound = LpPoolBound, .fuzzing = {.needs = NeedPlainPool}},
    {.op = "MaxPool",
     .bound = MaxPoolBound,
     .unspecified = {.when = "a window holds only padding",
                     .orders_numbers = Always,
                     .elements = WindowsOfPadding},
     .weights = {.spread = Spread::kMaximum},
     .fuzzing = {.needs = NeedPlainPool, .alternatives = "MaxPool AveragePool"}},
    {.op = "MaxUnpool", .bound = Moves, .inputs = {.first_size = 2}},
    {.op = "QLinearConv",
     .bound = RequantizedProduct,
     .unspecified = {.when = "a scale is 0", .all = HasScaleOfZero},
     .fuzzing = {.needs = NeedPlainQLinearConv}},
};

}  // namespace

std::span<const OperatorRecord> WindowRecords() { return kWindowRecords; }

}  // namespace assay::operators
