// Resize and Upsample. Interpolation is separable, so they work on one axis after another.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/sampling.h"
#include "assay/onnx/rounded_size.h"

namespace assay::reference {
namespace {

// A fraction, so that a coordinate that falls on a pixel, or halfway between two, does so exactly.
struct Scale {
  double numerator = 1;
  double denominator = 1;

  double value() const { return numerator / denominator; }
  double Times(double x) const { return x * numerator / denominator; }
  double Undo(double x) const { return x * denominator / numerator; }
};

struct ResizedAxis {
  int axis;
  int64_t input;
  int64_t output = 0;
  Scale scale;
  double roi_start = 0;
  double roi_end = 1;
};

bool HasElements(const Call& call, size_t input) {
  return call.Has(input) && call[input].size() > 0;
}

// Empty if sizes are given instead.
std::vector<double> GivenScales(const Call& call) {
  if (call.HasAttribute("height_scale")) {
    return {1, 1, call.Float("height_scale"), call.Float("width_scale")};
  }
  const size_t input = call.opset() < 11 ? 1 : 2;
  if (!call.Has(input)) return call.FloatList("scales");
  const Array scales = call[input].Rounded();
  return {scales.reals().begin(), scales.reals().end()};
}

int64_t ChosenSize(const Call& call, const RoundedSize& size) {
  return call.surroundings().ChooseSize(size.usual, size.other);
}

void ApplySizes(const Call& call, std::vector<ResizedAxis>& axes) {
  const Ints sizes = call.IntsOf(3);
  Require(sizes.size() == axes.size(), "the sizes ", sizes, " are not one for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].output = sizes[i];
    axes[i].scale = {static_cast<double>(sizes[i]), static_cast<double>(axes[i].input)};
  }
  const std::string_view policy =
      call.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch") return;
  const auto [least, most] =
      std::ranges::minmax(axes, {}, [](const ResizedAxis& axis) { return axis.scale.value(); });
  for (ResizedAxis& axis : axes) {
    axis.scale = (policy == "not_larger" ? least : most).scale;
    axis.output = ChosenSize(
        call, ProportionalSize(axis.input, axis.scale.numerator, axis.scale.denominator));
  }
}

// As in ONNX's shape inference, the region of interest has no part in the output's size.
std::vector<ResizedAxis> ReadAxes(const Call& call) {
  const Array& x = call[0];
  std::vector<ResizedAxis> axes;
  for (const int64_t axis :
       call.HasAttribute("axes") ? Axes(call.IntList("axes"), x.rank()) : Iota(x.rank())) {
    axes.push_back({.axis = static_cast<int>(axis), .input = x.dim(axis)});
  }
  const std::vector<double> scales = GivenScales(call);
  Require(scales.empty() == HasElements(call, 3), "exactly one of scales and sizes is needed");
  if (scales.empty()) {
    ApplySizes(call, axes);
    return axes;
  }
  Require(scales.size() == axes.size(), "the scales ", scales, " are not one for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    Require(scales[i] > 0, "the scales ", scales, " are not positive");
    axes[i].scale = {scales[i]};
    axes[i].output = ChosenSize(call, ScaledSize(axes[i].input, scales[i]));
  }
  return axes;
}

std::string_view CoordinateMode(const Call& call) {
  return call.Choice("coordinate_transformation_mode",
                     {"asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                      "align_corners", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

double OriginalCoordinate(std::string_view mode, const ResizedAxis& axis, double x) {
  const auto input = static_cast<double>(axis.input);
  const double width = axis.scale.Times(input);  // It may be a fraction.
  const double half_pixel = axis.scale.Undo(x + 0.5) - 0.5;
  if (mode == "asymmetric") return axis.scale.Undo(x);
  if (mode == "half_pixel") return half_pixel;
  if (mode == "half_pixel_symmetric") {
    return input / 2 * (1 - static_cast<double>(axis.output) / width) + half_pixel;
  }
  if (mode == "pytorch_half_pixel") return axis.output > 1 ? half_pixel : 0;
  if (mode == "tf_half_pixel_for_nn") return axis.scale.Undo(x + 0.5);
  if (mode == "align_corners") return axis.output > 1 ? x * (input - 1) / (width - 1) : 0;
  if (axis.output == 1) return 0.5 * (axis.roi_start + axis.roi_end) * (input - 1);
  return axis.roi_start * (input - 1) +
         x * (axis.roi_end - axis.roi_start) * (input - 1) / (width - 1);
}

// How far off a backend's coordinate may be, which decides where it lies on a tie. It is computed
// in float32, and so exactly if the scale has only a few bits, as 3 and 0.5 do.
double CoordinateError(std::string_view mode, const ResizedAxis& axis, double x) {
  const double width = axis.scale.Times(static_cast<double>(axis.input));
  const double ratio = mode == "align_corners" ? (width - 1) / static_cast<double>(axis.input - 1)
                                               : axis.scale.value();
  if (mode == "tf_crop_and_resize") {
    const bool exact = axis.roi_start == 0 && (x == 0 || (axis.roi_end == 1 && ratio == 1));
    return exact ? 0 : 0x1p-22 * static_cast<double>(axis.input - 1);
  }
  if (mode == "half_pixel_symmetric" && width != static_cast<double>(axis.output))
    return 0x1p-22 * static_cast<double>(axis.input);
  if (ratio * 64 == std::trunc(ratio * 64)) return 0;
  // Nothing is added to these two, so their first pixel is exact.
  return 0x1p-22 * (mode == "asymmetric" || mode == "align_corners" ? x : std::fabs(x) + 1);
}

int64_t NearestPixel(const Call& call, const ResizedAxis& axis, double x) {
  std::string_view mode =
      call.Choice("nearest_mode", {"floor", "ceil", "round_prefer_floor", "round_prefer_ceil"});
  // Opset 10 does not say. This is what its example does.
  if (call.opset() < 11 && axis.scale.value() < 1) mode = "ceil";
  const double fraction = x - std::floor(x);
  const bool up = (mode == "ceil" && fraction > 0) ||
                  (mode == "round_prefer_floor" && fraction > 0.5) ||
                  (mode == "round_prefer_ceil" && fraction >= 0.5);
  return std::clamp<int64_t>(PixelAt(x) + up, 0, axis.input - 1);
}

// Pixels beyond the edge repeat it.
Blend FilterAt(const Call& call, const ResizedAxis& axis, bool cubic, double x) {
  const double squeeze = call.Flag("antialias") ? std::min(axis.scale.value(), 1.0) : 1;
  const double radius = (cubic ? 2 : 1) / squeeze;
  const double a = call.Float("cubic_coeff_a", 0);
  const bool exclude_outside = call.Flag("exclude_outside");
  Blend blend;
  double total = 0;
  for (int64_t i = PixelAt(x - radius); i <= PixelAt(x + radius); ++i) {
    const double distance = (static_cast<double>(i) - x) * squeeze;
    const double weight = cubic ? CubicWeight(distance, a) : LinearWeight(distance);
    const int64_t inside = std::clamp<int64_t>(i, 0, axis.input - 1);
    if (weight == 0 || (exclude_outside && i != inside)) continue;
    blend.push_back({inside, weight});
    total += weight;
  }
  for (Weighted& pixel : blend) pixel.weight /= total;
  return blend;
}

Array BlendAlong(const Array& x, int axis, const std::vector<Blend>& blends) {
  Array y(x.dtype(), WithDim(x.dims(), axis, std::ssize(blends)));
  const int64_t slice = NumElements(SubDims(x.dims(), axis + 1));
  const auto in = x.reals();
  const auto out = y.mutable_reals();
  for (int64_t to = 0, outer = 0; to < y.size(); ++outer) {
    for (const Blend& blend : blends) {
      for (const auto& [position, weight] : blend) {
        const int64_t from = (outer * x.dims()[axis] + position) * slice;
        for (int64_t i = 0; i < slice; ++i) out[to + i] += weight * in[from + i];
      }
      to += slice;
    }
  }
  return y;
}

// ONNX does not say how interpolated integers are rounded. The oracle's own run takes the nearest
// that their type holds.
Array ToType(const Call& call, const Array& y, DType dtype) {
  if (y.dtype() == dtype || IsFloat(dtype)) return y;
  Array result(dtype, y.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    // Truncating takes a whole step off a sum that falls just short.
    const long double number = std::nearbyint(y.Number(i) + 0.75 * call.Draw());
    result.SetNumber(i, std::clamp(number, Lowest(dtype), Highest(dtype)));
  }
  return result;
}

Results Resize(const Call& call) {
  const std::string_view mode = call.Choice("mode", {"nearest", "linear", "bilinear", "cubic"});
  Require(mode != "cubic" || call.opset() >= 11, "the mode cubic needs opset 11");
  const std::string_view coordinate_mode = CoordinateMode(call);
  const bool crops = coordinate_mode == "tf_crop_and_resize";
  std::vector<ResizedAxis> axes = ReadAxes(call);
  if (crops) RequireDims(call[1], {2 * std::ssize(axes)}, "roi");
  Dims dims = call[0].dims();
  for (size_t i = 0; i < axes.size(); ++i) {
    dims[axes[i].axis] = axes[i].output;
    if (crops) axes[i].roi_start = call[1].reals()[i];
    if (crops) axes[i].roi_end = call[1].reals()[axes.size() + i];
  }
  if (NumElements(dims) == 0) return Array(call[0].dtype(), dims);
  Require(call[0].size() > 0, "cannot resize ", call[0], " to ", dims);

  Array y = mode == "nearest" || IsFloat(call[0].dtype()) ? call[0] : call[0].As(DType::kFloat64);
  // For each axis, its positions, with -1 for those that fall outside the input.
  std::vector<Ints> inside;
  for (const ResizedAxis& axis : axes) {
    inside.push_back(Iota(axis.output));
    Ints nearest;
    std::vector<Blend> blends;
    for (int64_t& i : inside.back()) {
      double x = OriginalCoordinate(coordinate_mode, axis, static_cast<double>(i));
      if (mode == "nearest" || crops) x += call.Draw() * CoordinateError(coordinate_mode, axis, x);
      if (crops && !(x >= 0 && x <= static_cast<double>(axis.input - 1))) i = -1;
      if (mode == "nearest") {
        nearest.push_back(NearestPixel(call, axis, x));
      } else {
        blends.push_back(i < 0 ? Blend() : FilterAt(call, axis, mode == "cubic", x));
      }
    }
    y = mode == "nearest" ? TakeAlong(y, axis.axis, nearest) : BlendAlong(y, axis.axis, blends);
  }
  for (size_t i = 0; crops && i < axes.size(); ++i) {
    const Array fill = Array::Scalar(y.dtype(), call.Float("extrapolation_value"));
    y = TakeAlong(y, axes[i].axis, inside[i], &fill);
  }
  return ToType(call, y, call[0].dtype());
}

constexpr Kernel kResizeKernels[] = {
    {"Resize", Resize},
    {"Upsample", Resize},
};

}  // namespace

std::span<const Kernel> ResizeKernels() { return kResizeKernels; }

}  // namespace assay::reference
