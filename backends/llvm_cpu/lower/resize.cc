// Resize, one axis at a time.
#include <algorithm>
#include <cmath>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"
#include "assay/onnx/rounded_size.h"

namespace assay::llvm_cpu {
namespace {

// How one axis changes. The scale is kept as a fraction, so that positions that are exactly on
// an element, or between two, come out so.
struct Stretch {
  int axis;
  int64_t from;
  int64_t to;
  double numerator;
  double denominator;
  // The region of interest, as fractions of the axis.
  Expr roi_begin = 0.0;
  Expr roi_end = 1.0;

  double scale() const { return numerator / denominator; }
  double exact_size() const { return static_cast<double>(from) * numerator / denominator; }
};

int64_t WholeSize(double size) {
  Expect(size >= 0 && size < 0x1p40, "cannot resize to ", size, " elements");
  return static_cast<int64_t>(size);
}

std::vector<Stretch> ReadStretches(const Op& op) {
  const Array& x = op.In(0);
  const Dims axes = NormalizeAxes(op.Ints("axes", Iota(x.rank())), x.rank());
  const bool by_size = op.Has(3) && op.In(3).size() > 0;
  std::vector<double> given;
  if (op.node().Has("scales")) {
    for (const float scale : op.node().Get<std::vector<float>>("scales")) given.push_back(scale);
  } else {
    given = op.Known(by_size ? 3 : op.opset() < 11 ? 1 : 2).ToDoubles();
  }
  Expect(given.size() == axes.size(), "needs a scale or a size for each of ", axes.size(), " axes");
  std::vector<Stretch> stretches;
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t from = x.dim(axes[k]);
    const auto size = static_cast<double>(from);
    const int64_t to = by_size ? WholeSize(given[k]) : ScaledSize(from, given[k]).For(op.node());
    Expect(to < int64_t{1} << 40, "cannot resize to ", to, " elements");
    Stretch stretch{static_cast<int>(axes[k]), from, to, given[k], by_size ? size : 1};
    Expect(from > 0 || stretch.to == 0, "cannot enlarge an empty axis");
    if (op.opset() >= 11 && op.Has(1) && op.In(1).size() == 2 * std::ssize(axes)) {
      stretch.roi_begin = ToDouble(op.In(1).Flat(static_cast<int64_t>(k)));
      stretch.roi_end = ToDouble(op.In(1).Flat(static_cast<int64_t>(k + axes.size())));
    }
    stretches.push_back(stretch);
  }
  const std::string policy =
      op.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (!by_size || policy == "stretch") return stretches;
  const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
  const Stretch& common = policy == "not_larger" ? least : most;
  for (Stretch& stretch : stretches) {
    stretch.numerator = common.numerator;
    stretch.denominator = common.denominator;
    stretch.to =
        ProportionalSize(stretch.from, common.numerator, common.denominator).For(op.node());
  }
  return stretches;
}

std::string Transformation(const Op& op) {
  if (op.opset() < 11) return "asymmetric";
  return op.Choice("coordinate_transformation_mode",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

// Where an output position lies in the input.
Expr Coordinate(const Op& op, const Stretch& s, const Expr& position) {
  const std::string mode = Transformation(op);
  const Expr x = ToDouble(position);
  const auto unscaled = [&](const Expr& value) { return value * s.denominator / s.numerator; };
  const auto last = static_cast<double>(s.from - 1);
  const bool single = s.to == 1;
  if (mode == "asymmetric") return unscaled(x);
  if (mode == "tf_half_pixel_for_nn") return unscaled(x + 0.5);
  if (mode == "align_corners") return single ? 0.0 : x * last / (s.exact_size() - 1);
  if (mode == "tf_crop_and_resize") {
    if (single) return (s.roi_begin + s.roi_end) * 0.5 * last;
    return s.roi_begin * last + x * (s.roi_end - s.roi_begin) * last / (s.exact_size() - 1);
  }
  if (mode == "pytorch_half_pixel" && single) return 0.0;
  Expr centred = unscaled(x + 0.5) - 0.5;
  if (mode != "half_pixel_symmetric") return centred;
  return centred +
         static_cast<double>(s.from) / 2 * (1 - static_cast<double>(s.to) / s.exact_size());
}

Expr Nearest(const Op& op, const Stretch& s, const Expr& position) {
  const Expr x = Coordinate(op, s, position);
  const std::string mode =
      op.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  // Opset 10 does not say how to round. This is what its examples do.
  if (op.opset() < 11) return s.scale() < 1 ? Ceil(x) : Floor(x);
  if (mode == "floor") return Floor(x);
  if (mode == "ceil") return Ceil(x);
  return mode == "round_prefer_floor" ? Ceil(x - 0.5) : Floor(x + 0.5);
}

Array Interpolate(Op& op, const Array& x, const Stretch& s, bool cubic) {
  // To antialias, the filter is widened by as much as the axis shrinks.
  const double squeeze = op.Flag("antialias") && s.to > 0 ? std::min(s.scale(), 1.0) : 1.0;
  const int64_t reach = WholeSize(std::ceil((cubic ? 2 : 1) / squeeze));
  const Array first = op.Map(DType::kInt64, {s.to}, [&](const Index& i) {
    return Floor(Coordinate(op, s, i[0])) - (reach - 1);
  });
  const auto raw_weight = [&](const Expr& position, const Expr& tap) {
    const Expr source = first({position}) + tap;
    const Expr distance = (ToDouble(source) - Coordinate(op, s, position)) * squeeze;
    const Expr weight =
        cubic ? CubicWeight(distance, op.Float("cubic_coeff_a", -0.75F)) : TriangleWeight(distance);
    return op.Flag("exclude_outside") ? Select(Inside({source}, {s.from}), weight, 0) : weight;
  };
  const Array weights = op.Map(DType::kFloat64, {s.to, 2 * reach}, [&](const Index& i) {
    return raw_weight(i[0], i[1]) / Sum(DType::kFloat64, {2 * reach},
                                        [&](const Index& k) { return raw_weight(i[0], k[0]); });
  });
  return op.Map(DType::kFloat64, With(x.dims(), s.axis, s.to), [&](const Index& i) {
    return Sum(DType::kFloat64, {2 * reach}, [&](const Index& k) {
      const Expr weight = weights({i[s.axis], k[0]});
      // Reading clamps to the edge. A sample without weight must not spread a NaN.
      return Select(weight == 0, 0,
                    weight * ToDouble(x(With(i, s.axis, first({i[s.axis]}) + k[0]))));
    });
  });
}

Outputs Resize(Op& op) {
  const Array& x = op.In(0);
  const std::string transformation = Transformation(op);
  const bool crops = transformation == "tf_crop_and_resize";
  std::vector<Stretch> stretches = ReadStretches(op);
  if (crops) ExpectDims(op.In(1), {2 * std::ssize(stretches)});
  std::erase_if(stretches, [&](const Stretch& s) {
    return s.numerator == s.denominator && !transformation.starts_with("tf_");
  });
  const std::string mode = op.Choice("mode", {"nearest", "linear", "cubic"});
  Array result = x;
  for (const Stretch& s : stretches) {
    if (mode != "nearest") {
      result = Interpolate(op, result, s, mode == "cubic");
      continue;
    }
    const Array sources =
        op.Map(DType::kInt64, {s.to}, [&](const Index& i) { return Nearest(op, s, i[0]); });
    result = Rearrange(op, result, With(result.dims(), s.axis, s.to),
                       [&](const Index& i) { return With(i, s.axis, sources({i[s.axis]})); });
  }
  if (!crops && result.dtype() == x.dtype()) return result;
  return op.Map(x.dtype(), result.dims(), [&](const Index& i) {
    Expr value = result(i);
    if (IsInteger(x.dtype()) && IsFloat(value.type())) {
      value = Clamp(Round(value), ToDouble(Lowest(x.compute_type())),
                    ToDouble(Highest(x.compute_type())));
    }
    if (!crops) return value;
    Expr inside = Bool(true);
    for (const Stretch& s : stretches) {
      const Expr source = Coordinate(op, s, i[s.axis]);
      inside = inside && source >= 0 && source <= s.from - 1;
    }
    return Select(inside, value, Cast(value.type(), op.Float("extrapolation_value", 0)));
  });
}

}  // namespace

void AddResize(LoweringTable& table) {
  table.Add("Resize", Resize);
  table.Add("Upsample", Resize, 7);
}

}  // namespace assay::llvm_cpu
