// Operators that keep, drop or add whole regions of a tensor.
#include <algorithm>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/limits.h"

namespace assay::reference {
namespace {

Ints SlicePositions(int64_t size, int64_t start, int64_t end, int64_t step) {
  Require(step != 0, "a step is zero");
  if (size == 0) return {};
  if (start < 0) start += size;
  if (end < 0) end += size;
  start = std::clamp<int64_t>(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? std::clamp<int64_t>(end, 0, size) : std::clamp<int64_t>(end, -1, size - 1);
  step = std::clamp(step, -size, size);
  Ints positions;
  for (int64_t i = start; step > 0 ? i < end : i > end; i += step) positions.push_back(i);
  return positions;
}

Results Slice(const Call& call) {
  Array y = call[0];
  const Ints starts = call.opset() < 10 ? call.IntList("starts") : call.IntsOf(1);
  const Ints ends = call.opset() < 10 ? call.IntList("ends") : call.IntsOf(2);
  const size_t count = starts.size();
  const Ints axes = Axes(call.AttributeOrInput("axes", 3).value_or(Iota(count)), y.rank());
  const Ints steps = call.Has(4) ? call.IntsOf(4) : Ints(count, 1);
  Require(ends.size() == count && axes.size() == count && steps.size() == count,
          "starts, ends, axes and steps differ in length");
  for (size_t i = 0; i < count; ++i) {
    y = TakeAlong(y, axes[i], SlicePositions(y.dim(axes[i]), starts[i], ends[i], steps[i]));
  }
  return y;
}

// Where each element of a padded axis comes from, or -1 for the constant. Negative pads crop
// first, so the other modes repeat only what is left.
Ints PadPositions(int64_t size, int64_t before, int64_t after, std::string_view mode) {
  const int64_t padded = CheckedSum(CheckedSum(size, before), after);
  Require(padded >= 0, "the pads ", before, " and ", after, " remove more than ", size);
  const int64_t first = std::max<int64_t>(CheckedProduct(before, -1), 0);
  const int64_t kept = CheckedSum(size - first, std::min<int64_t>(after, 0));
  Require(kept > 0 || padded == 0 || mode == "constant", "there is no element to repeat");
  Ints positions = Iota(padded, -std::max<int64_t>(before, 0));
  for (int64_t& i : positions) {
    if (i >= 0 && i < kept) {
      i += first;
    } else if (mode == "constant") {
      i = -1;
    } else if (mode == "edge" || kept == 1) {
      i = first + std::clamp<int64_t>(i, 0, kept - 1);
    } else if (mode == "wrap") {
      i = first + Modulo(i, kept);
    } else {
      const int64_t period = 2 * (kept - 1);
      i = first + std::min(Modulo(i, period), Modulo(-i, period));
    }
  }
  return positions;
}

Results Pad(const Call& call) {
  Array y = call[0];
  const std::string_view mode = call.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Ints pads =
      call.AttributeOrInput(call.opset() < 2 ? "paddings" : "pads", 1).value_or(Ints());
  const Ints axes = call.Has(3) ? Axes(call.IntsOf(3), y.rank()) : Iota(y.rank());
  Require(pads.size() == 2 * axes.size(), "the pads ", pads, " are not two for each axis");
  Array fill(y.dtype(), Dims());
  if (call.HasAttribute("value")) fill.SetNumber(0, call.Float("value"));
  if (call.Has(2) && call[2].size() > 0) fill = call[2].Reshaped({});
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t before = pads[i];
    const int64_t after = pads[axes.size() + i];
    if (before == 0 && after == 0) continue;
    y = TakeAlong(y, axes[i], PadPositions(y.dim(axes[i]), before, after, mode), &fill);
  }
  return y;
}

Results Compress(const Call& call) {
  const Array x = call.HasAttribute("axis") ? call[0] : call[0].Reshaped({call[0].size()});
  const int axis = Axis(call.Int("axis", 0), x.rank());
  RequireRank(call[1], 1, "the condition");
  Ints positions;
  for (int64_t i = 0; i < call[1].size(); ++i) {
    if (call[1].ints()[i]) positions.push_back(Position(i, x.dim(axis)));
  }
  return TakeAlong(x, axis, positions);
}

Results Trilu(const Call& call) {
  const Array& x = call[0];
  const int64_t k = call.Has(1) ? call[1].OnlyInt() : 0;
  const bool upper = call.Flag("upper");
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  Array y(x.dtype(), x.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t diagonal = i % columns - i / columns % rows;
    if (upper ? diagonal >= k : diagonal <= k) y.Copy(i, x, i);
  }
  return y;
}

Results ReverseSequence(const Call& call) {
  const Array& x = call[0];
  const Ints axes = Axes({call.Int("batch_axis"), call.Int("time_axis")}, x.rank());
  RequireDims(call[1], {x.dim(axes[0])}, "sequence_lens");
  const Ints lengths = call.IntsOf(1);
  for (const int64_t length : lengths) {
    Require(length >= 0 && length <= x.dim(axes[1]), "the length ", length, " does not fit ", x);
  }
  Ints offsets(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    Ints at = Coordinates(i, x.dims());
    const int64_t length = lengths[at[axes[0]]];
    int64_t& time = at[axes[1]];
    if (time < length) time = length - 1 - time;
    offsets[i] = Offset(at, x.dims());
  }
  return Take(x, x.dims(), offsets);
}

// An odd element is cropped from the end, or padded there.
Results CenterCropPad(const Call& call) {
  Array y = call[0];
  const Ints axes =
      call.HasAttribute("axes") ? Axes(call.IntList("axes"), y.rank()) : Iota(y.rank());
  RequireDims(call[1], {std::ssize(axes)}, "the shape");
  Dims dims = y.dims();
  for (size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = call[1].ints()[i];
  if (NumElements(dims) == 0) return Array(y.dtype(), dims);
  for (const int64_t axis : axes) {
    const int64_t size = y.dim(axis);
    CheckElements(dims[axis]);
    Ints positions = Iota(dims[axis], (size - dims[axis]) / 2);
    for (int64_t& position : positions) position = position < 0 || position >= size ? -1 : position;
    y = TakeAlong(y, static_cast<int>(axis), positions);
  }
  return y;
}

constexpr Kernel kSliceKernels[] = {
    {"CenterCropPad", CenterCropPad},     {"Compress", Compress}, {"Pad", Pad},
    {"ReverseSequence", ReverseSequence}, {"Slice", Slice},       {"Trilu", Trilu},
};

}  // namespace

std::span<const Kernel> SliceKernels() { return kSliceKernels; }

}  // namespace assay::reference
