// Operators that rearrange elements or make new ones. Most are views.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/backends/ascend/lower/op.h"
#include "assay/onnx/rounded_size.h"

namespace assay::ascend {
namespace {

Items Identity(const Op& op) { return {op.At(0)}; }

Items ShapeOf(const Op& op) {
  const Array& x = op.In(0);
  if (op.Is("Size")) return {op.builder.Constant(Tensor::FromInts(DType::kInt64, {}, {x.size()}))};
  const auto bound = [&](int64_t axis) { return axis < 0 ? axis + x.rank() : axis; };
  const Dims sizes = Sublist(x.dims, bound(op.Int("start", 0)), bound(op.Int("end", x.rank())));
  return {op.builder.Constant(Tensor::FromInts(DType::kInt64, {std::ssize(sizes)}, sizes))};
}

Items ReshapeTo(const Op& op) {
  const Array& x = op.In(0);
  Dims dims = op.KnownInts(1, "shape");
  for (int64_t i = 0; i < std::ssize(dims); ++i) {
    if (dims[i] == 0 && op.Int("allowzero", 0) == 0) dims[i] = x.dim(i);
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    const int64_t rest = NumElements(dims);
    Require(rest > 0, "a size of -1 beside one of 0 could be anything");
    *open = x.size() / rest;
  }
  return {Reshape(x, dims)};
}

Items Flatten(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis =
      op.Int("axis") == x.rank() ? x.rank() : NormalizeAxis(op.Int("axis"), x.rank());
  return {Reshape(x, {NumElements(Sublist(x.dims, 0, axis)), NumElements(Sublist(x.dims, axis))})};
}

Items Squeeze(const Op& op) {
  const Array& x = op.In(0);
  const Dims axes = NormalizeAxes(op.KnownInts(1, "axes"), x.rank());
  const bool all = !op.Has(1) && axes.empty();
  Dims dims;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool goes = all ? x.dims[axis] == 1 : std::ranges::count(axes, axis) > 0;
    Require(!goes || x.dims[axis] == 1, "cannot squeeze axis ", axis, " of ", x.dims);
    if (!goes) dims.push_back(x.dims[axis]);
  }
  return {Reshape(x, dims)};
}

Items InsertAxes(const Op& op) {
  Array y = op.In(0);
  Dims axes = op.KnownInts(1, "axes");
  axes = NormalizeAxes(axes, y.rank() + std::ssize(axes));
  std::ranges::sort(axes);
  for (const int64_t axis : axes) y = Unsqueeze(y, axis);
  return {y};
}

Items Transpose(const Op& op) {
  Dims reversed = Sequential(0, op.In(0).rank());
  std::ranges::reverse(reversed);
  return {Permute(op.In(0), op.Ints("perm", reversed))};
}

Items Expand(const Op& op) {
  return {BroadcastTo(op.In(0), BroadcastDims(op.In(0).dims, op.KnownInts(1)))};
}

Items Tile(const Op& op) {
  if (op.node.opset < 6) throw Unsupported("opset ", op.node.opset);
  Array y = op.In(0);
  const Dims repeats = Bounded(op.KnownInts(1));
  Require(std::ssize(repeats) == y.rank(), "it has ", repeats.size(), " repeats at rank ",
          y.rank());
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    const Array once = Unsqueeze(y, axis);
    const Array often = BroadcastTo(once, With(once.dims, axis, repeats[axis]));
    y = Reshape(often, With(y.dims, axis, NumElements({y.dims[axis], repeats[axis]})));
  }
  return {y};
}

Items Slice(const Op& op) {
  Array y = op.In(0);
  const Dims starts = op.KnownInts(1, "starts");
  const Dims ends = op.KnownInts(2, "ends");
  Dims axes = NormalizeAxes(op.KnownInts(3, "axes"), y.rank());
  if (axes.empty()) axes = Sequential(0, std::ssize(starts));
  const Dims steps = op.Has(4) ? op.KnownInts(4) : Dims(starts.size(), 1);
  Require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "its starts, ends, axes and steps differ in length");
  for (size_t i = 0; i < axes.size(); ++i) {
    Require(steps[i] != 0, "a step is 0");
    const int64_t size = y.dim(axes[i]);
    if (size == 0) continue;
    const auto place = [&](int64_t index, int64_t lowest, int64_t highest) {
      return std::clamp(index < 0 ? index + size : index, lowest, highest);
    };
    const bool forward = steps[i] > 0;
    const int64_t step = std::abs(std::clamp(steps[i], -size, size));
    const int64_t start = place(starts[i], 0, forward ? size : size - 1);
    const int64_t span =
        forward ? place(ends[i], 0, size) - start : start - place(ends[i], -1, size - 1);
    const int64_t count = (std::max<int64_t>(span, 0) + step - 1) / step;
    // A stride is never negative.
    y = forward ? Narrow(y, axes[i], start, count, step)
                : Flip(Narrow(y, axes[i], start - (count - 1) * step, count, step), axes[i]);
  }
  return {y};
}

Items Split(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis = op.Int("axis", 0);
  const int64_t length = x.dim(axis);
  const int64_t count = std::ssize(op.node.outputs);
  Dims sizes = op.KnownInts(1, "split");
  if (sizes.empty()) {
    const int64_t each = (length + count - 1) / count;
    for (int64_t i = 0; i < count; ++i)
      sizes.push_back(std::clamp<int64_t>(length - i * each, 0, each));
  }
  Items parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.emplace_back(Narrow(x, axis, start, size));
    start += size;
  }
  Require(start == length && std::ssize(sizes) == count, "cannot split ", length, " into ", count,
          " parts of sizes ", sizes);
  return parts;
}

Items Join(const Op& op) { return {Concat(op.Tensors(), op.Int("axis", 1))}; }

// Where each element of an axis that is padded with its own elements comes from.
Dims PadSources(const std::string& mode, int64_t size, int64_t before, int64_t after) {
  Require(mode == "edge" || mode == "reflect" || mode == "wrap", "there is no mode '", mode, "'");
  Require(size > 0, "cannot pad an empty axis with its own elements");
  const int64_t period = mode == "wrap" ? size : std::max<int64_t>(2 * size - 2, 1);
  Dims sources = Sequential(-before, size + after);
  for (int64_t& index : sources) {
    const int64_t phase = (index % period + period) % period;
    index = mode == "edge" ? std::clamp<int64_t>(index, 0, size - 1)
                           : (phase < size ? phase : period - phase);
  }
  return sources;
}

Items PadAxes(const Op& op) {
  const Array& x = op.In(0);
  const Dims pads = Bounded(op.KnownInts(1, op.node.opset < 2 ? "paddings" : "pads"));
  const Dims axes = op.Has(3) ? NormalizeAxes(op.KnownInts(3), x.rank()) : Sequential(0, x.rank());
  Require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(),
          " axes");
  const std::string mode = op.Text("mode");
  const bool constant = mode == "constant";
  // The other modes crop first, and then repeat what is left.
  const int64_t most = constant ? INT64_MAX : 0;
  Dims before(x.rank());
  Dims after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = std::min(pads[i], most);
    after[axes[i]] = std::min(pads[axes.size() + i], most);
  }
  const Tensor value = constant && op.Has(2) && op.In(2).size() > 0
                           ? Known(Cast(Reshape(op.In(2), {}), x.dtype))
                           : Scalar(op.node.Get("value", 0.0F), x.dtype);
  Array y = Pad(x, before, after, value);
  for (size_t i = 0; !constant && i < axes.size(); ++i) {
    const int64_t first = std::max<int64_t>(pads[i], 0);
    const int64_t last = std::max<int64_t>(pads[axes.size() + i], 0);
    if (first + last > 0) y = Take(y, axes[i], PadSources(mode, y.dims[axes[i]], first, last));
  }
  return {y};
}

Items MoveBlocks(const Op& op) {
  const Array& x = op.In(0);
  const int64_t b = Bounded({op.Int("blocksize")})[0];
  Require(x.rank() == 4 && b > 0, "it needs four axes and a positive block size");
  const int64_t n = x.dims[0], c = x.dims[1], h = x.dims[2], w = x.dims[3];
  if (op.Is("SpaceToDepth")) {
    const Array blocks = Permute(Reshape(x, {n, c, h / b, b, w / b, b}), {0, 3, 5, 1, 2, 4});
    return {Reshape(blocks, {n, NumElements({c, b, b}), h / b, w / b})};
  }
  const int64_t depth = c / b / b;
  const Array blocks = op.Text("mode") == "CRD"
                           ? Permute(Reshape(x, {n, depth, b, b, h, w}), {0, 1, 4, 2, 5, 3})
                           : Permute(Reshape(x, {n, b, b, depth, h, w}), {0, 3, 4, 1, 5, 2});
  return {Reshape(blocks, {n, depth, NumElements({h, b}), NumElements({w, b})})};
}

Items Trilu(const Op& op) {
  const Array& x = op.In(0);
  const int64_t diagonal = std::clamp(op.Has(1) ? op.KnownInt(1) : 0, -x.dim(-2), x.dim(-1));
  return {Apply(op.Int("upper") != 0 ? Aclnn::kTriu : Aclnn::kTril, x, {diagonal}, x.dims)};
}

Items ConstantOfShape(const Op& op) {
  return {Full(op.builder, op.node.Get("value", Scalar(0, DType::kFloat32)), op.KnownInts(0))};
}

Items EyeLike(const Op& op) {
  const Array& x = op.In(0);
  Require(x.rank() == 2, "it needs a matrix");
  const Array rows = Unsqueeze(Iota(op.builder, x.dims[0]), 1);
  const auto shift = static_cast<double>(std::clamp(op.Int("k"), -x.dims[0], x.dims[1]));
  return {Cast(Equal(rows + shift, Iota(op.builder, x.dims[1])),
               op.node.Has("dtype") ? DTypeFromOnnx(op.Int("dtype")) : x.dtype)};
}

// aclnnArange works out a length of its own, which for floats may differ by one.
Items Range(const Op& op) {
  const auto value = [&](size_t input) { return Known(Reshape(op.In(input), {})); };
  const DType dtype = op.In(0).dtype;
  const double delta = value(2).GetDouble(0);
  // A difference of large integers is exact only as an integer.
  int64_t whole = 0;
  const bool exact =
      !IsFloat(dtype) && !__builtin_sub_overflow(op.KnownInt(1), op.KnownInt(0), &whole);
  const double start = value(0).GetDouble(0);
  const double limit = value(1).GetDouble(0);
  const double span = exact ? static_cast<double>(whole) : limit - start;
  const double count = IsFloat(dtype) && delta != 0
                           ? static_cast<double>(RangeSize(dtype, start, limit, delta).For(op.node))
                           : std::max(std::ceil(span / delta), 0.0);
  Require(delta != 0 && count <= INT32_MAX, "its length is not a reasonable number");
  const Array steps = Widen(Reshape(op.In(2), {}));
  const Array indices = Cast(Iota(op.builder, static_cast<int64_t>(count)), steps.dtype);
  return {Cast(Widen(Reshape(op.In(0), {})) + indices * steps, dtype)};
}

// ONNX's functions for these compute in float32, whatever the type of the result.
Items CosineWindow(const Op& op) {
  const int64_t size = op.KnownInt(0);
  Require(size >= 0 && size <= INT32_MAX, "its length is not a reasonable number");
  const auto period = static_cast<double>(op.Int("periodic") != 0 ? size : size - 1);
  const Array angle =
      Cast(Iota(op.builder, size), DType::kFloat64) * (2 * std::numbers::pi / period);
  const Array cosine = Map(Aclnn::kCos, {angle});
  const double mean = op.Is("HannWindow") ? 0.5 : 25.0 / 46;
  const Array y = op.Is("BlackmanWindow")
                      ? cosine * -0.5 + 0.42 + Map(Aclnn::kCos, {angle * 2}) * 0.08
                      : cosine * (mean - 1) + mean;
  return {Cast(y, DTypeFromOnnx(op.Int("output_datatype")))};
}

// ONNX's function for it gives Range vectors in place of scalars, and has float32 coordinates.
Items AffineGrid(const Op& op) {
  const Array& theta = op.In(0);
  const Dims size = Bounded(op.KnownInts(1));
  const int64_t axes = std::ssize(size) - 2;
  Require((axes == 2 || axes == 3) && theta.dims == Dims{size[0], axes, axes + 1}, "a theta of ",
          theta.dims, " does not suit the size ", size);
  const Array matrices = Reshape(theta, Joined(Joined({size[0]}, Dims(axes, 1)), {axes, axes + 1}));
  Array grid = Select(matrices, -1, axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const auto length = static_cast<double>(size[2 + axis]);
    const Array twice = Cast(Iota(op.builder, size[2 + axis]), theta.dtype) * 2;
    const Array places = op.Int("align_corners") == 0 ? (twice + (1 - length)) / length
                         : length > 1                 ? (twice + (1 - length)) / (length - 1)
                                                      : twice + -1;
    // The first coordinate is along the last axis.
    grid = grid + Along(places, 1 + axis, axes + 2) * Select(matrices, -1, axes - 1 - axis);
  }
  return {grid};
}

// clang-format off
constexpr Lowering kMovementLowerings[] = {
    {"Identity", Identity}, {"Shape", ShapeOf}, {"Size", ShapeOf}, {"Reshape", ReshapeTo},
    {"Flatten", Flatten}, {"Squeeze", Squeeze}, {"Unsqueeze", InsertAxes}, {"Transpose", Transpose},
    {"Expand", Expand}, {"Tile", Tile}, {"Slice", Slice}, {"Split", Split}, {"Concat", Join},
    {"Pad", PadAxes}, {"DepthToSpace", MoveBlocks}, {"SpaceToDepth", MoveBlocks}, {"Trilu", Trilu},
    {"ConstantOfShape", ConstantOfShape}, {"EyeLike", EyeLike}, {"Range", Range},
    {"BlackmanWindow", CosineWindow}, {"HammingWindow", CosineWindow}, {"HannWindow", CosineWindow},
    {"AffineGrid", AffineGrid, kWiden}};
// clang-format on

}  // namespace

std::span<const Lowering> MovementLowerings() { return kMovementLowerings; }

}  // namespace assay::ascend
