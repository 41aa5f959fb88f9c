// Operators whose indices are data. The device does not check an index, so each is clamped first.
#include <algorithm>

#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

Array FromTheStart(const Array& indices, int64_t size) {
  const Array wide = Cast(indices, DType::kInt64);
  return Where(Less(wide, Like(wide, 0)), wide + static_cast<double>(size), wide);
}

Array InRange(const Array& indices, int64_t size) {
  Require(size > 0 || indices.size() == 0, "it indexes an empty axis");
  return Clamp(FromTheStart(indices, size), 0, static_cast<double>(size - 1));
}

Items Gather(const Op& op) {
  const int64_t axis = op.Int("axis");
  return {Take(op.In(0), axis, InRange(op.In(1), op.In(0).dim(axis)))};
}

// For the operators that have an index for each element.
Array ElementIndices(const Array& x, int64_t axis, const Array& indices) {
  Require(indices.rank() == x.rank(), "the indices have rank ", indices.rank(), ", not ", x.rank());
  for (int64_t i = 0; i < x.rank(); ++i)
    Require(i == axis || indices.dims[i] <= x.dims[i], "indices ", indices.dims, " exceed ",
            x.dims);
  return InRange(indices, x.dims[axis]);
}

Array TakeElements(const Array& x, int64_t axis, const Array& indices) {
  return Apply(kGather, x, {axis, ElementIndices(x, axis, indices)}, indices.dims);
}

Items GatherElements(const Op& op) {
  return {TakeElements(op.In(0), NormalizeAxis(op.Int("axis"), op.In(0).rank()), op.In(1))};
}

Array Put(const Array& x, int64_t axis, const Array& indices, const Array& updates,
          const std::string& reduction = "none") {
  Require(updates.dims == indices.dims && updates.dtype == x.dtype, "the updates are ",
          updates.dtype, updates.dims, ", not ", x.dtype, indices.dims);
  const int mode = reduction == "add" ? 1 : reduction == "mul" ? 2 : 0;
  if (mode == 0 && reduction != "none") throw Unsupported("aclnnScatter with ", reduction);
  if (indices.size() == 0) return x;
  return Apply(kScatter, x,
               {axis, ElementIndices(x, axis, indices), CastFor(kScatter, updates), mode}, x.dims);
}

Items ScatterElements(const Op& op) {
  return {Put(op.In(0), NormalizeAxis(op.Int("axis"), op.In(0).rank()), op.In(1), op.In(2),
              op.Text("reduction", "none"))};
}

// The data as a matrix, with a row for each slice that a tuple of indices can name.
struct Rows {
  Rows(const Array& x, const Array& tuples, int64_t batch_axes) {
    const int64_t depth = batch_axes + tuples.dim(-1);
    Require(batch_axes >= 0 && batch_axes < tuples.rank() && depth <= x.rank() &&
                Sublist(x.dims, 0, batch_axes) == Sublist(tuples.dims, 0, batch_axes),
            "indices ", tuples.dims, " do not suit ", x.dims);
    const Dims batch = Sublist(x.dims, 0, batch_axes);
    const Dims outer = Sublist(tuples.dims, 0, tuples.rank() - 1);
    const Array batches = Iota(*x.builder, NumElements(batch));
    indices =
        BroadcastTo(Reshape(batches, Joined(batch, Dims(outer.size() - batch_axes, 1))), outer);
    for (int64_t axis = batch_axes; axis < depth; ++axis) {
      indices = indices * static_cast<double>(x.dims[axis]) +
                InRange(Select(tuples, -1, axis - batch_axes), x.dims[axis]);
    }
    slice_dims = Joined(outer, Sublist(x.dims, depth));
    matrix =
        Reshape(x, {NumElements(Sublist(x.dims, 0, depth)), NumElements(Sublist(x.dims, depth))});
  }

  Array matrix;
  Array indices;
  Dims slice_dims;
};

Items GatherND(const Op& op) {
  const Rows rows(op.In(0), op.In(1), Bounded({op.Int("batch_dims", 0)})[0]);
  return {Reshape(Take(rows.matrix, 0, rows.indices), rows.slice_dims)};
}

Items ScatterND(const Op& op) {
  const Rows rows(op.In(0), op.In(1), 0);
  Require(op.In(2).dims == rows.slice_dims, "the updates are ", op.In(2).dims, ", not ",
          rows.slice_dims);
  const Dims dims = {rows.indices.size(), rows.matrix.dims[1]};
  const Array indices = BroadcastTo(Reshape(rows.indices, {dims[0], 1}), dims);
  return {
      Reshape(Put(rows.matrix, 0, indices, Reshape(op.In(2), dims), op.Text("reduction", "none")),
              op.In(0).dims)};
}

Items TensorScatter(const Op& op) {
  const Array& cache = op.In(0);
  const Array& update = op.In(1);
  const int64_t axis = NormalizeAxis(op.Int("axis"), cache.rank());
  Array indices = Along(Iota(op.builder, update.dim(axis)), axis, cache.rank());
  if (op.Has(2)) indices = indices + Along(op.In(2), 0, cache.rank());
  if (op.Text("mode") == "circular")
    indices = FlooredRemainder(indices, Like(indices, static_cast<double>(cache.dims[axis])));
  return {Put(cache, axis, BroadcastTo(indices, update.dims), update)};
}

Items OneHot(const Op& op) {
  const int64_t depth = Bounded({op.KnownInt(1)})[0];
  const Array& values = op.In(2);
  // Until opset 11, a negative index names nothing.
  const Array hot =
      Unsqueeze(FromTheStart(op.In(0), op.node.opset < 11 ? 0 : depth), op.Int("axis"));
  return {Where(Equal(hot, Along(Iota(op.builder, depth), op.Int("axis"), hot.rank())),
                Reshape(Select(values, 0, 1), {}), Reshape(Select(values, 0, 0), {}))};
}

Items ReverseSequence(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis = NormalizeAxis(op.Int("time_axis"), x.rank());
  const Array time = Along(Iota(op.builder, x.dims[axis]), axis, x.rank());
  const Array lengths = Along(op.In(1), op.Int("batch_axis"), x.rank());
  const Array sources = Where(Less(time, lengths), lengths - time + -1, time);
  return {TakeElements(x, axis, BroadcastTo(sources, x.dims))};
}

// The positions of the true elements. Their number is a shape that depends on data.
Array Positions(const Array& mask) {
  Builder& builder = *mask.builder;
  const Array flat = Reshape(mask, {mask.size()});
  const Array ones = Cast(flat, DType::kInt64);
  const int64_t count = Known(Reduce(kReduceSum, ones, {0})).GetInt(0);
  if (count < 0 || count > mask.size()) throw BackendFailure("the device counted ", count);
  // The false ones all go to a spare place at the end.
  const Array places = Where(flat, Apply(kCumsumV2, ones, {0, true, false}, ones.dims),
                             Like(ones, static_cast<double>(count)));
  const Array zeros = Contiguous(BroadcastTo(Like(ones, 0), {count + 1}));
  return Narrow(Put(zeros, 0, places, Iota(builder, mask.size())), 0, 0, count);
}

Items NonZero(const Op& op) {
  const Array& x = op.In(0);
  const Array positions = Positions(Cast(x, DType::kBool));
  if (x.rank() == 0 || positions.size() == 0)
    return {op.builder.Uninitialized(DType::kInt64, {x.rank(), positions.size()})};
  const auto column = [&](const Dims& numbers) {
    return op.builder.Constant(Tensor::FromInts(DType::kInt64, {x.rank(), 1}, numbers));
  };
  return {FlooredRemainder(positions / column(RowMajorStrides(x.dims)), column(x.dims))};
}

Items Compress(const Op& op) {
  const Array x = op.node.Has("axis") ? op.In(0) : Reshape(op.In(0), {op.In(0).size()});
  const int64_t axis = op.Int("axis", 0);
  const Array& mask = op.In(1);
  return {Take(x, axis, Positions(Narrow(mask, 0, 0, std::min(mask.dim(0), x.dim(axis)))))};
}

// clang-format off
constexpr Lowering kIndexingLowerings[] = {
    {"Gather", Gather}, {"GatherElements", GatherElements}, {"GatherND", GatherND},
    {"Scatter", ScatterElements}, {"ScatterElements", ScatterElements}, {"ScatterND", ScatterND},
    {"TensorScatter", TensorScatter}, {"OneHot", OneHot}, {"ReverseSequence", ReverseSequence},
    {"NonZero", NonZero}, {"Compress", Compress}};
// clang-format on

}  // namespace

std::span<const Lowering> IndexingLowerings() { return kIndexingLowerings; }

}  // namespace assay::ascend
