// Operators that move elements to places that shapes and attributes decide.
#include <algorithm>

#include "assay/backends/llvm_cpu/loop/encoding.h"
#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

Outputs Reshape(Op& op) {
  const Array& x = op.In(0);
  Dims dims = op.AttributeOrInput("shape", 1).value_or(Dims());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 0 && !op.Flag("allowzero")) dims[axis] = x.dim(static_cast<int64_t>(axis));
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    Expect(NumElements(dims) > 0, "the size -1 is ambiguous beside a 0");
    *open = x.size() / NumElements(dims);
  }
  return x.Reshaped(dims);
}

Outputs FlattenAtAxis(Op& op) {
  const Array& x = op.In(0);
  const int axis =
      op.Int("axis", 1) == x.rank() ? x.rank() : NormalizeAxis(op.Int("axis", 1), x.rank());
  return x.Reshaped({NumElements(Part(x.dims(), 0, axis)), NumElements(Part(x.dims(), axis))});
}

Outputs Squeeze(Op& op) {
  const Array& x = op.In(0);
  const std::optional<Dims> given = op.AttributeOrInput("axes", 1);
  const Dims axes = NormalizeAxes(given.value_or(Dims()), x.rank());
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool goes = given ? std::ranges::count(axes, axis) > 0 : x.dim(axis) == 1;
    Expect(!goes || x.dim(axis) == 1, "axis ", axis, " of ", x.dims(), " is not of size 1");
    if (!goes) dims.push_back(x.dim(axis));
  }
  return x.Reshaped(dims);
}

Outputs Unsqueeze(Op& op) {
  Dims axes = op.AttributeOrInput("axes", 1).value_or(Dims());
  Dims dims = op.In(0).dims();
  axes = NormalizeAxes(axes, std::ssize(dims) + std::ssize(axes));
  std::ranges::sort(axes);
  for (const int64_t axis : axes) dims.insert(dims.begin() + axis, 1);
  return op.In(0).Reshaped(dims);
}

Outputs Transpose(Op& op) {
  Dims reversed = Iota(op.In(0).rank());
  std::ranges::reverse(reversed);
  return Permute(op, op.In(0), op.Ints("perm", reversed));
}

Outputs Expand(Op& op) {
  const Array& x = op.In(0);
  return Rearrange(op, x, BroadcastDims(x.dims(), op.KnownInts(1)),
                   [&](const Index& i) { return Part(i, i.size() - x.rank()); });
}

Outputs Tile(Op& op) {
  const Array& x = op.In(0);
  Dims dims = op.KnownInts(1);
  Expect(std::ssize(dims) == x.rank(), "repeats ", dims, " do not fit shape ", x.dims());
  for (int axis = 0; axis < x.rank(); ++axis) dims[axis] = NumElements({dims[axis], x.dim(axis)});
  return Rearrange(op, x, dims, [&](Index i) {
    for (int axis = 0; axis < x.rank(); ++axis) i[axis] = i[axis] % x.dim(axis);
    return i;
  });
}

Outputs Slice(Op& op) {
  const Array& x = op.In(0);
  const Dims starts = op.AttributeOrInput("starts", 1).value_or(Dims());
  const Dims ends = op.AttributeOrInput("ends", 2).value_or(Dims());
  const Dims axes =
      NormalizeAxes(op.AttributeOrInput("axes", 3).value_or(Iota(std::ssize(starts))), x.rank());
  const Dims steps = op.Has(4) ? op.KnownInts(4) : Dims(starts.size(), 1);
  Expect(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps differ in length");
  Dims dims = x.dims();
  Dims firsts;
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t size = x.dim(axes[k]);
    const int64_t step = steps[k];
    Expect(step != 0, "a step is 0");
    const auto place = [&](int64_t position, int64_t least) {
      return std::min(std::max(position < 0 ? position + size : position, least),
                      step > 0 ? size : size - 1);
    };
    const int64_t direction = step > 0 ? 1 : -1;
    firsts.push_back(place(starts[k], 0));
    const int64_t distance = place(ends[k], step > 0 ? 0 : -1) - firsts[k];
    dims[axes[k]] = distance * direction > 0 ? (distance - direction) / step + 1 : 0;
  }
  return Rearrange(op, x, dims, [&](Index i) {
    for (size_t k = 0; k < axes.size(); ++k) i[axes[k]] = i[axes[k]] * steps[k] + firsts[k];
    return i;
  });
}

Outputs Split(Op& op) {
  const Array& x = op.In(0);
  const int axis = NormalizeAxis(op.Int("axis", 0), x.rank());
  const int64_t count = std::ssize(op.node().outputs);
  const int64_t total = x.dim(axis);
  Dims sizes = op.AttributeOrInput("split", 1).value_or(Dims());
  if (sizes.empty()) {
    Expect(op.opset() >= 18 || total % count == 0, total, " does not split into ", count,
           " equal parts");
    const int64_t even = (total + count - 1) / count;
    for (int64_t k = 0; k < count; ++k)
      sizes.push_back(std::clamp<int64_t>(total - k * even, 0, even));
  }
  std::vector<Array> parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(Rearrange(op, x, With(x.dims(), axis, size),
                              [&](const Index& i) { return With(i, axis, i[axis] + start); }));
    start += size;
  }
  Expect(start == total && std::ssize(sizes) == count, "cannot split ", total, " into ", sizes);
  return Outputs(parts);
}

// The parts are [before, along, after]. Each element of a map selects from all its parts, so many
// are joined in groups.
Array JoinParts(Op& op, const std::vector<Array>& parts) {
  constexpr size_t kGroup = 8;
  if (parts.size() == 1) return parts[0];
  if (parts.size() > kGroup) {
    std::vector<Array> groups;
    for (size_t first = 0; first < parts.size(); first += kGroup) {
      groups.push_back(JoinParts(op, Part(parts, first, first + kGroup)));
    }
    return JoinParts(op, groups);
  }
  int64_t total = 0;
  for (const Array& part : parts) total += part.dim(1);
  return op.Map(parts[0].dtype(), With(parts[0].dims(), 1, total), [&](const Index& i) {
    Expr element = parts[0](i);
    int64_t start = 0;
    for (size_t k = 1; k < parts.size(); ++k) {
      start += parts[k - 1].dim(1);
      element = Select(i[1] < start, element, parts[k](With(i, 1, i[1] - start)));
    }
    return element;
  });
}

Outputs Concat(Op& op) {
  const Array& first = op.In(0);
  const int axis = NormalizeAxis(op.Int("axis", 1), first.rank());
  std::vector<Array> parts;
  for (const Array& part : op.Inputs()) {
    Expect(part.dtype() == first.dtype(), "the inputs differ in type");
    ExpectDims(part, With(first.dims(), axis, part.dim(axis)));
    parts.push_back(AroundAxis(part.Stored(), axis));
  }
  const Array whole = JoinParts(op, parts);
  return whole.Reshaped(With(first.dims(), axis, whole.dim(1))).As(first.dtype());
}

Outputs Pad(Op& op) {
  const Array& x = op.In(0);
  const Dims pads = op.AttributeOrInput("pads", 1).value_or(Dims());
  const Dims axes = NormalizeAxes(op.Has(3) ? op.KnownInts(3) : Iota(x.rank()), x.rank());
  Expect(Bounded(pads).size() == 2 * axes.size(), "pads ", pads, " do not fit axes ", axes);
  Dims dims = x.dims();
  Dims before(x.rank(), 0);
  // What negative pads leave of each axis.
  Dims left = x.dims();
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t after = pads[axes.size() + k];
    before[axes[k]] = pads[k];
    dims[axes[k]] += pads[k] + after;
    left[axes[k]] += std::min<int64_t>(pads[k], 0) + std::min<int64_t>(after, 0);
  }
  const std::string mode = op.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") {
    const Expr filler =
        op.Has(2) ? op.In(2).Stored().Flat(0) : Encode(x.dtype(), op.Float("value", 0));
    return Embed(op, x, dims, before, filler);
  }
  return Rearrange(op, x, dims, [&](Index i) {
    for (const int64_t axis : axes) {
      Expect(left[axis] > 0, "mode ", mode, " cannot pad an empty axis");
      const Expr position = i[axis] - std::max<int64_t>(before[axis], 0);
      const Expr inside = mode == "edge"   ? Clamp(position, 0, left[axis] - 1)
                          : mode == "wrap" ? FloorMod(position, left[axis])
                                           : Reflect(position, left[axis]);
      i[axis] = inside - std::min<int64_t>(before[axis], 0);
    }
    return i;
  });
}

int64_t BlockSize(const Op& op) {
  const Dims block = {op.Int("blocksize")};
  Expect(Bounded(block)[0] > 0 && op.In(0).rank() == 4, "needs a positive blocksize and rank 4");
  return block[0];
}

Outputs DepthToSpace(Op& op) {
  const Array& x = op.In(0);
  const int64_t b = BlockSize(op);
  const int64_t n = x.dim(0), c = x.dim(1) / (b * b), h = x.dim(2), w = x.dim(3);
  const Array moved = op.Choice("mode", {"DCR", "CRD"}) == "DCR"
                          ? Permute(op, x.Reshaped({n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                          : Permute(op, x.Reshaped({n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return moved.Reshaped({n, c, h * b, w * b});
}

Outputs SpaceToDepth(Op& op) {
  const Array& x = op.In(0);
  const int64_t b = BlockSize(op);
  const int64_t n = x.dim(0), c = x.dim(1), h = x.dim(2) / b, w = x.dim(3) / b;
  const Array moved = Permute(op, x.Reshaped({n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4});
  return moved.Reshaped({n, c * b * b, h, w});
}

Outputs Trilu(Op& op) {
  const Array x = op.In(0).Stored();
  Expect(x.rank() >= 2, "the input is not a batch of matrices");
  const auto element = [&](const Index& i) {
    const Expr diagonal = i.back() - i[i.size() - 2];
    const Expr k = op.ScalarOr(1, 0);
    return Select(op.Flag("upper", true) ? diagonal >= k : diagonal <= k, x(i), 0);
  };
  return op.Map(x.dtype(), x.dims(), element).As(op.In(0).dtype());
}

}  // namespace

void AddMovement(LoweringTable& table) {
  table.Add("Concat", Concat);
  table.Add("DepthToSpace", DepthToSpace);
  table.Add("Expand", Expand);
  table.Add("Flatten", FlattenAtAxis);
  table.Add("Identity", [](Op& op) { return op.In(0); });
  table.Add("Pad", Pad, 2);
  table.Add("Reshape", Reshape);
  table.Add("Slice", Slice);
  table.Add("SpaceToDepth", SpaceToDepth);
  table.Add("Split", Split);
  table.Add("Squeeze", Squeeze);
  table.Add("Tile", Tile, 6);
  table.Add("Transpose", Transpose);
  table.Add("Trilu", Trilu);
  table.Add("Unsqueeze", Unsqueeze);
}

}  // namespace assay::llvm_cpu
