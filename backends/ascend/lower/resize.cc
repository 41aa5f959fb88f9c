// Resize, an axis at a time. The geometry becomes tables of indices and weights, which the device
// gathers and sums with.
#include <algorithm>
#include <cmath>

#include "assay/backends/ascend/lower/op.h"
#include "assay/onnx/rounded_size.h"

namespace assay::ascend {
namespace {

// A fraction, so that a place that lies exactly on an element, or between two, comes out so.
struct Scale {
  double numerator;
  double denominator = 1;

  double value() const { return numerator / denominator; }
  double Times(int64_t size) const { return static_cast<double>(size) * numerator / denominator; }
  double Undo(double place) const { return place * denominator / numerator; }
};

struct Axis {
  int64_t index;
  int64_t input;
  int64_t output;
  Scale scale;
  double roi_start = 0;
  double roi_end = 1;
};

std::vector<double> KnownReals(const Op& op, size_t input) {
  return op.Has(input) ? Known(op.In(input)).ToDoubles() : std::vector<double>();
}

bool IsOld(const Op& op) { return op.Is("Upsample") || op.node.opset < 11; }

std::string Transform(const Op& op) {
  return op.Text("coordinate_transformation_mode", "asymmetric");
}

std::vector<Axis> Geometry(const Op& op) {
  const Array& x = op.In(0);
  const Dims indices = NormalizeAxes(op.Ints("axes", Sequential(0, x.rank())), x.rank());
  const size_t count = indices.size();
  std::vector<Scale> scales;
  for (const double scale : KnownReals(op, IsOld(op) ? 1 : 2)) scales.push_back({scale});
  for (const float scale : op.node.Get("scales", std::vector<float>())) scales.push_back({scale});
  const Dims sizes = Bounded(op.KnownInts(3));
  Require(scales.size() + sizes.size() == count && (scales.empty() || sizes.empty()),
          "it needs either ", count, " scales or ", count, " sizes");
  for (size_t i = 0; i < sizes.size(); ++i) {
    const auto input = static_cast<double>(x.dims[indices[i]]);
    Require(input > 0 || sizes[i] == 0, "it enlarges an empty axis");
    scales.push_back(input > 0 ? Scale{static_cast<double>(sizes[i]), input} : Scale{1});
  }
  const std::string policy =
      sizes.empty() ? "stretch" : op.Text("keep_aspect_ratio_policy", "stretch");
  if (policy != "stretch") {
    const auto [least, most] = std::ranges::minmax(scales, {}, &Scale::value);
    scales.assign(count, policy == "not_larger" ? least : most);
  }
  const bool crops = Transform(op) == "tf_crop_and_resize";
  const std::vector<double> roi = crops ? KnownReals(op, 1) : std::vector<double>();
  Require(!crops || roi.size() == 2 * count, "roi needs ", 2 * count, " numbers");

  std::vector<Axis> axes;
  for (size_t i = 0; i < count; ++i) {
    const int64_t input = x.dims[indices[i]];
    const double length = scales[i].Times(input);
    Require(scales[i].value() >= 0 && length <= INT32_MAX, "cannot scale by ", scales[i].value());
    const auto [to, from] = scales[i];
    const int64_t output = sizes.empty()         ? ScaledSize(input, to).For(op.node)
                           : policy == "stretch" ? sizes[i]
                                                 : ProportionalSize(input, to, from).For(op.node);
    axes.push_back(
        {indices[i], input, output, scales[i], crops ? roi[i] : 0, crops ? roi[count + i] : 1});
  }
  return axes;
}

// Where an element of the output lies in the input.
double Source(const std::string& transform, const Axis& axis, double place) {
  const auto input = static_cast<double>(axis.input);
  const double length = axis.scale.Times(axis.input);
  const double centred = axis.scale.Undo(place + 0.5) - 0.5;
  if (transform == "half_pixel") return centred;
  if (transform == "pytorch_half_pixel") return axis.output > 1 ? centred : 0;
  if (transform == "tf_half_pixel_for_nn") return centred + 0.5;
  if (transform == "asymmetric") return axis.scale.Undo(place);
  if (transform == "half_pixel_symmetric")
    return centred + input / 2 * (1 - static_cast<double>(axis.output) / length);
  if (transform == "align_corners") return axis.output > 1 ? place * (input - 1) / (length - 1) : 0;
  Require(transform == "tf_crop_and_resize", "there is no transformation '", transform, "'");
  const double span = (axis.roi_end - axis.roi_start) * (input - 1);
  return axis.roi_start * (input - 1) + (axis.output > 1 ? place * span / (length - 1) : span / 2);
}

int64_t Inside(double index, const Axis& axis) {
  return index > 0 ? static_cast<int64_t>(std::min(index, static_cast<double>(axis.input - 1))) : 0;
}

Array Nearest(const Op& op, const Array& x, const Axis& axis, const std::vector<double>& sources) {
  // Opset 10 does not say how to round. This is what its examples do.
  const std::string mode = op.Text("nearest_mode", axis.scale.value() < 1 ? "ceil" : "floor");
  Dims indices;
  for (const double source : sources) {
    indices.push_back(Inside(mode == "floor"               ? std::floor(source)
                             : mode == "ceil"              ? std::ceil(source)
                             : mode == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                           : std::ceil(source - 0.5),
                             axis));
  }
  return Take(x, axis.index, indices);
}

double Cubic(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Array Interpolate(const Op& op, const Array& x, const Axis& axis,
                  const std::vector<double>& sources) {
  const bool cubic = op.Text("mode") == "cubic";
  const double a = op.node.Get("cubic_coeff_a", -0.75F);
  const bool exclude_outside = op.Int("exclude_outside", 0) != 0;
  const double squeeze = op.Int("antialias", 0) != 0 ? std::min(axis.scale.value(), 1.0) : 1;
  const auto radius = static_cast<int64_t>(std::ceil((cubic ? 2 : 1) / squeeze));
  Dims indices;
  std::vector<double> weights;
  for (const double source : sources) {
    double total = 0;
    for (int64_t tap = 1 - radius; tap <= radius; ++tap) {
      const double index = std::floor(source) + static_cast<double>(tap);
      const double distance = std::abs(index - source) * squeeze;
      double weight = cubic ? Cubic(distance, a) : std::max(1 - distance, 0.0);
      if (exclude_outside && (index < 0 || index >= static_cast<double>(axis.input))) weight = 0;
      // An element that does not count must not bring in its infinity.
      indices.push_back(Inside(weight == 0 ? std::round(source) : index, axis));
      total += weights.emplace_back(weight);
    }
    for (auto weight = weights.end() - 2 * radius; weight != weights.end(); ++weight)
      *weight /= total;
  }
  const Dims taps = {axis.output, 2 * radius};
  const Array picked =
      Take(x, axis.index, op.builder.Constant(Tensor::FromInts(DType::kInt64, taps, indices)));
  const Dims spread = Joined(taps, Dims(x.rank() - 1 - axis.index, 1));
  const Array terms = picked * op.builder.Constant(Tensor::FromDoubles(x.dtype, spread, weights));
  return Select(Reduce(Aclnn::kReduceSum, terms, {axis.index + 1}), axis.index + 1, 0);
}

Items Resize(const Op& op) {
  if (op.node.opset < 7) throw Unsupported("opset ", op.node.opset);
  Array y = op.In(0);
  const bool nearest = op.Text("mode") == "nearest";
  if (!nearest && !IsFloat(y.dtype)) throw Unsupported("interpolation of ", y.dtype);
  const std::string transform = Transform(op);
  Array outside = op.builder.Constant(Scalar(0, DType::kBool));
  for (const Axis& axis : Geometry(op)) {
    std::vector<double> sources;
    Dims beyond;
    bool moves = axis.output != axis.input;
    for (int64_t i = 0; i < axis.output; ++i) {
      const double source = sources.emplace_back(Source(transform, axis, static_cast<double>(i)));
      beyond.push_back(source < 0 || source > static_cast<double>(axis.input - 1));
      moves |= source != static_cast<double>(i);
    }
    if (!moves) continue;
    y = nearest || sources.empty() ? Nearest(op, y, axis, sources)
                                   : Interpolate(op, y, axis, sources);
    if (transform != "tf_crop_and_resize") continue;
    const Array mask = op.builder.Constant(Tensor::FromInts(DType::kBool, {axis.output}, beyond));
    outside = Map(Aclnn::kLogicalOr, {outside, Along(mask, axis.index, y.rank())});
  }
  return {outside.rank() == 0 ? y : Where(outside, Like(y, op.Float("extrapolation_value")), y)};
}

constexpr Lowering kResizeLowerings[] = {{"Resize", Resize, kWiden}, {"Upsample", Resize, kWiden}};

}  // namespace

std::span<const Lowering> ResizeLowerings() { return kResizeLowerings; }

}  // namespace assay::ascend
