// The operators that sample an image at coordinates.
#include <algorithm>
#include <cmath>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// A coordinate's error grows with the coordinate, and picks up a part of the next element.
ErrorBound InterpolationBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(16);
  bound.of_largest = 4 * values.LongestAxis();
  return bound;
}

bool TakesNearest(const NodeValues& values) { return values.Text("mode", "nearest") == "nearest"; }

ErrorBound ResizeBound(const NodeValues& values) {
  ErrorBound bound = TakesNearest(values) ? Moves(values) : InterpolationBound(values);
  bound.has_choices = true;
  bound.data_inputs = 1;
  return bound;
}

// A neighbour of no weight may or may not be multiplied in.
bool ImageIsNotFinite(const NodeValues& values) { return !values[0].AllFinite(); }

bool InterpolatesWhatIsNotFinite(const NodeValues& values) {
  return !TakesNearest(values) && ImageIsNotFinite(values);
}

// A lone pixel has no two corners to align. Runtimes put it at -1, 0 or 1.
bool AlignsLonePixel(const NodeValues& values) {
  if (values.Int("align_corners") == 0) return false;
  const Dims size = values[1].Ints();
  return std::ranges::count(std::span(size).subspan(2), 1) > 0;
}

// The rounding of a coordinate must not decide which element is the nearest.
void NeedNoTie(const NodeValues& values, const std::string& mode, double from, double to,
               double scale) {
  const std::string rounding = values.Text("nearest_mode", "round_prefer_floor");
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

void NeedPlainResize(const NodeValues& values) {
  const bool nearest = TakesNearest(values);
  Need(values[0].size() > 0 && (nearest || IsFloat(values[0].dtype())), "floats to interpolate");
  if (values.node.opset < 11) {
    for (int axis = 0; axis < values[0].rank(); ++axis)
      Need(nearest && values.output.dims()[axis] % values[0].dims()[axis] == 0, "opset 11");
    return;
  }
  const std::string mode = values.Text("coordinate_transformation_mode", "half_pixel");
  Need(mode != "half_pixel_symmetric" || values.node.opset >= 19, "opset 19");
  Need(!nearest || (values.Int("antialias") == 0 && values.Int("exclude_outside") == 0),
       "a filter");
  Need(!nearest || mode != "tf_crop_and_resize", "no ties in a region");
  const bool any_length =
      mode == "half_pixel" || mode == "asymmetric" || mode == "half_pixel_symmetric";
  Need(values.Text("keep_aspect_ratio_policy", "stretch") == "stretch" ||
           (any_length && !nearest && values.HasElements(3)),
       "sizes to adjust");
  const int64_t count = values[values.HasElements(2) ? 2 : 3].size();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t axis = (values.At("axes", i, i) + values[0].rank()) % values[0].rank();
    const auto from = static_cast<double>(values[0].dims()[axis]);
    const auto to = static_cast<double>(values.output.dims()[axis]);
    const double scale = values.HasElements(2) ? values[2].Real(i) : to / from;
    if (scale == 1) continue;
    Need(any_length || !values.HasElements(2) || from * scale == to, "a whole resized length");
    Need(mode != "align_corners" || to > 1, "two corners");
    if (nearest) NeedNoTie(values, mode, from, to, scale);
  }
}

constexpr OperatorRecord kImageRecords[] = {
    {.op = "AffineGrid",
     .bound = ByFunctionBody,
     .unspecified = {.when = "it aligns the corners of one pixel", .all = AlignsLonePixel},
     .inputs = {.first_size = 1}},
    {.op = "GridSample",
     .bound = InterpolationBound,
     .unspecified = {.when = "the image is not finite", .all = ImageIsNotFinite}},
    {.op = "MaxRoiPool",
     .bound = MovesByValue,
     .unspecified = {.orders_numbers = Always},
     .inputs = {.first_size = 1}},
    {.op = "NonMaxSuppression",
     .bound = MovesByValue,
     .unspecified = {.when = "a NaN upsets the order", .all = AnyInputHasNan}},
    {.op = "Resize",
     .bound = ResizeBound,
     .unspecified = {.when = "it interpolates an image that is not finite",
                     .all = InterpolatesWhatIsNotFinite},
     .inputs = {.first_size = 1},
     .fuzzing = {.empty = Empty::kAllowed, .needs = NeedPlainResize}},
    {.op = "RoiAlign",
     .bound = InterpolationBound,
     .unspecified = {.when = "the image is not finite", .all = ImageIsNotFinite},
     .inputs = {.first_size = 1}},
    {.op = "Upsample",
     .bound = ResizeBound,
     .unspecified = {.when = "it interpolates an image that is not finite",
                     .all = InterpolatesWhatIsNotFinite},
     .inputs = {.first_size = 1},
     .fuzzing = {.needs = NeedPlainResize}},
};

}  // namespace

std::span<const OperatorRecord> ImageRecords() { return kImageRecords; }

}  // namespace assay::operators
