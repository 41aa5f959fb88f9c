// Operators that read or change a shape, and keep every element.
#include <algorithm>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

Results Identity(const Call& call) { return {call.Input(0)}; }

Results Shape(const Call& call) {
  const int64_t rank = call[0].rank();
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const Dims dims =
      SubDims(call[0].dims(), clamped(call.Int("start", 0)), clamped(call.Int("end", rank)));
  return Array::OfInts({std::ssize(dims)}, dims);
}

Results Size(const Call& call) { return Array::OfInts({}, {call[0].size()}); }

Results Reshape(const Call& call) {
  const Array& x = call[0];
  const Ints shape = call.AttributeOrInput("shape", 1).value_or(Ints());
  Dims dims = shape;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0 && !call.Flag("allowzero")) dims[i] = x.dim(i);
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    const int64_t rest = std::ranges::min(dims) < 0 ? 0 : NumElements(dims);
    Require(rest > 0 && x.size() % rest == 0, "cannot reshape ", x.dims(), " to ", shape);
    *open = x.size() / rest;
  }
  return x.Reshaped(dims);
}

Results Flatten(const Call& call) {
  const Array& x = call[0];
  const int axis = call.Int("axis") == x.rank() ? x.rank() : Axis(call.Int("axis"), x.rank());
  return x.Reshaped(
      {NumElements(SubDims(x.dims(), 0, axis)), NumElements(SubDims(x.dims(), axis))});
}

Results Squeeze(const Call& call) {
  const Array& x = call[0];
  const std::optional<Ints> given = call.AttributeOrInput("axes", 1);
  const Ints axes = Axes(given.value_or(Ints()), x.rank());
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool dropped = given ? std::ranges::count(axes, axis) > 0 : x.dim(axis) == 1;
    Require(!dropped || x.dim(axis) == 1, "cannot squeeze axis ", axis, " of ", x);
    if (!dropped) dims.push_back(x.dim(axis));
  }
  return x.Reshaped(dims);
}

Results Unsqueeze(const Call& call) {
  const Ints given = call.opset() < 13 ? call.IntList("axes") : call.IntsOf(1);
  const int64_t rank = call[0].rank() + std::ssize(given);
  const Ints axes = Axes(given, rank);
  Dims dims;
  for (int axis = 0, next = 0; axis < rank; ++axis) {
    dims.push_back(std::ranges::count(axes, axis) > 0 ? 1 : call[0].dim(next++));
  }
  return call[0].Reshaped(dims);
}

Results Transpose(const Call& call) {
  const Array& x = call[0];
  Ints permutation = Iota(x.rank());
  std::ranges::reverse(permutation);
  if (call.HasAttribute("perm")) permutation = Axes(call.IntList("perm", x.rank(), 0), x.rank());
  return Transposed(x, permutation);
}

Results Expand(const Call& call) {
  return BroadcastTo(call[0], BroadcastDims(call[0].dims(), call.IntsOf(1)));
}

Results Tile(const Call& call) {
  const Array& x = call[0];
  const Ints repeats =
      call.opset() >= 6
          ? call.IntsOf(1)
          : WithDim(Ints(x.rank(), 1), Axis(call[2].OnlyInt(), x.rank()), call[1].OnlyInt());
  Require(std::ssize(repeats) == x.rank(), "the repeats ", repeats, " do not fit ", x);
  // Broadcasts [1, d0, 1, d1, ...] to [r0, d0, r1, d1, ...].
  Dims single;
  Dims repeated;
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    single = Joined(single, {1, x.dim(axis)});
    repeated = Joined(repeated, {repeats[axis], x.dim(axis)});
    dims.push_back(CheckedProduct(repeats[axis], x.dim(axis)));
  }
  return BroadcastTo(x.Reshaped(single), repeated).Reshaped(dims);
}

Results Concat(const Call& call) { return Concatenate(call.AllArrays(), call.Int("axis", 1)); }

Results Split(const Call& call) {
  const Array& x = call[0];
  const int axis = Axis(call.Int("axis", 0), x.rank());
  const int64_t count = std::ssize(call.node().outputs);
  Ints sizes = call.AttributeOrInput("split", 1).value_or(Ints());
  if (sizes.empty() && count > 0) {
    Require(call.Int("num_outputs", count) == count, "num_outputs is not the number of outputs");
    Require(call.opset() >= 18 || x.dim(axis) % count == 0, "cannot split ", x.dim(axis),
            " elements into ", count, " equal parts");
    sizes.assign(count, CeilDiv(x.dim(axis), count));
    sizes.back() = x.dim(axis) - sizes[0] * (count - 1);
  }
  Require(std::ssize(sizes) == count, "the sizes ", sizes, " are not one for each output");
  const Arrays parts = SplitAlong(x, axis, sizes);
  return Data(parts.begin(), parts.end());
}

int64_t BlockSize(const Call& call) {
  RequireRank(call[0], 4, "the input");
  Require(call.Int("blocksize") > 0, "blocksize is not positive");
  return call.Int("blocksize");
}

Results DepthToSpace(const Call& call) {
  const Array& x = call[0];
  const int64_t block = BlockSize(call);
  const int64_t n = x.dim(0), c = x.dim(1) / block / block, h = x.dim(2), w = x.dim(3);
  const Array y = call.Choice("mode", {"DCR", "CRD"}) == "DCR"
                      ? Transposed(x.Reshaped({n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2})
                      : Transposed(x.Reshaped({n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3});
  return y.Reshaped({n, c, h * block, w * block});
}

Results SpaceToDepth(const Call& call) {
  const Array& x = call[0];
  const int64_t block = BlockSize(call);
  const int64_t n = x.dim(0), c = x.dim(1), h = x.dim(2) / block, w = x.dim(3) / block;
  const Array y = Transposed(x.Reshaped({n, c, h, block, w, block}), {0, 3, 5, 1, 2, 4});
  return y.Reshaped({n, c * block * block, h, w});
}

constexpr Kernel kShapeKernels[] = {
    {"Concat", Concat},
    {"DepthToSpace", DepthToSpace},
    {"Expand", Expand},
    {"Flatten", Flatten},
    {"Identity", Identity},
    {"Reshape", Reshape},
    {"Shape", Shape},
    {"Size", Size},
    {"SpaceToDepth", SpaceToDepth},
    {"Split", Split},
    {"Squeeze", Squeeze},
    {"Tile", Tile},
    {"Transpose", Transpose},
    {"Unsqueeze", Unsqueeze},
};

}  // namespace

std::span<const Kernel> ShapeKernels() { return kShapeKernels; }

}  // namespace assay::reference
