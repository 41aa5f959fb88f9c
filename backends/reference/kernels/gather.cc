// Operators that read or write at indices that are data.
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/limits.h"

namespace assay::reference {
namespace {

Results Gather(const Call& call) {
  const Array& data = call[0];
  const int axis = Axis(call.Int("axis"), data.rank());
  Ints positions = call.IntsOf(1);
  for (int64_t& position : positions) position = Position(position, data.dim(axis));
  const Dims front = Joined(SubDims(data.dims(), 0, axis), call[1].dims());
  return TakeAlong(data, axis, positions).Reshaped(Joined(front, SubDims(data.dims(), axis + 1)));
}

// The elements of the data that an operator's indices name, and the shape that they form.
struct Selection {
  Dims dims;
  Ints offsets;
};

// Each index replaces one of its own coordinates.
Selection SelectElements(const Call& call) {
  const Array& data = call[0];
  const Array& indices = call[1];
  const int axis = Axis(call.Int("axis"), data.rank());
  RequireRank(indices, data.rank(), "indices");
  for (int i = 0; i < data.rank(); ++i) {
    Require(i == axis || indices.dim(i) <= data.dim(i), "the indices ", indices, " exceed ", data);
  }
  const Ints strides = StridesOf(data.dims());
  Ints offsets = StridedOffsets(indices.dims(), WithDim(strides, axis, 0));
  for (int64_t i = 0; i < indices.size(); ++i) {
    offsets[i] += Position(indices.ints()[i], data.dims()[axis]) * strides[axis];
  }
  return {indices.dims(), offsets};
}

// The last axis of the indices holds the leading coordinates of a slice.
Selection SelectSlices(const Call& call) {
  const Array& data = call[0];
  const Array& indices = call[1];
  const int64_t batch_rank = call.Int("batch_dims", 0);
  const int64_t depth = indices.dim(-1);
  Require(batch_rank >= 0 && batch_rank < indices.rank() && batch_rank + depth <= data.rank() &&
              SubDims(data.dims(), 0, batch_rank) == SubDims(indices.dims(), 0, batch_rank),
          "the indices ", indices, " do not fit ", data);
  const Dims tuples = SubDims(indices.dims(), 0, indices.rank() - 1);
  const Dims slice = SubDims(data.dims(), batch_rank + depth);
  const int64_t tuples_per_batch = NumElements(SubDims(tuples, batch_rank));
  const int64_t slice_size = NumElements(slice);
  Selection selection{Joined(tuples, slice)};
  CheckElements(NumElements(selection.dims));
  selection.offsets.reserve(NumElements(selection.dims));
  for (int64_t tuple = 0, count = NumElements(tuples); tuple < count; ++tuple) {
    int64_t start = tuple / tuples_per_batch;
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t size = data.dims()[batch_rank + i];
      start = start * size + Position(indices.ints()[tuple * depth + i], size);
    }
    for (int64_t i = 0; i < slice_size; ++i) selection.offsets.push_back(start * slice_size + i);
  }
  return selection;
}

template <Selection (*Select)(const Call&)>
Results GatherBy(const Call& call) {
  const Selection selection = Select(call);
  return Take(call[0], selection.dims, selection.offsets);
}

// Of several updates to one element, any may stay. In the oracle's own run it is the last.
Array Scatter(const Call& call, const Selection& selection) {
  const Array& updates = call[2];
  RequireDims(updates, selection.dims, "updates");
  RequireSameType(call[0], updates);
  const std::string_view reduction = call.Choice("reduction", {"none", "add", "mul", "max", "min"});
  Array y = call[0].Clone();
  if (reduction == "none") {
    std::vector<double> priorities(y.size(), -1);
    for (int64_t i = 0; i < updates.size(); ++i) {
      const int64_t offset = selection.offsets[i];
      const double priority = call.Draw();
      if (priority < priorities[offset]) continue;
      priorities[offset] = priority;
      y.Copy(offset, updates, i);
    }
    return y;
  }
  if (IsComplex(y.dtype())) throw Unsupported("arithmetic on ", y.dtype());
  WithNumberType(y.dtype(), [&]<typename T>(T) {
    T (*combine)(T, T) = kMin;
    if (reduction == "mul") combine = kTimes;
    if (reduction == "add") combine = kPlus;
    if (reduction == "max" || (reduction == "add" && y.dtype() == DType::kBool)) combine = kMax;
    for (int64_t i = 0; i < updates.size(); ++i) {
      T& element = y.mutable_as<T>()[selection.offsets[i]];
      element = combine(element, updates.as<T>()[i]);
    }
  });
  return y;
}

template <Selection (*Select)(const Call&)>
Results ScatterBy(const Call& call) {
  return Scatter(call, Select(call));
}

Results TensorScatter(const Call& call) {
  const Array& cache = call[0];
  const Array& update = call[1];
  const int axis = Axis(call.Int("axis"), cache.rank());
  Require(axis > 0, "the axis is that of the batch");
  RequireDims(update, WithDim(cache.dims(), axis, update.dim(axis)), "update");
  if (call.Has(2)) RequireDims(call[2], {cache.dim(0)}, "write_indices");
  const bool circular = call.Choice("mode", {"linear", "circular"}) == "circular";
  const int64_t length = cache.dim(axis);
  Require(update.dim(axis) <= length, "the update ", update, " is longer than ", cache);
  Array y = cache.Clone();
  for (int64_t i = 0; i < update.size(); ++i) {
    Ints at = Coordinates(i, update.dims());
    at[axis] = CheckedSum(at[axis], call.Has(2) ? call[2].ints()[at[0]] : 0);
    at[axis] = circular ? Modulo(at[axis], length) : Position(at[axis], length);
    y.Copy(Offset(at, y.dims()), update, i);
  }
  return y;
}

// An index outside the depth selects nothing.
Results OneHot(const Call& call) {
  const Ints indices = call.IntsOf(0);
  const int64_t depth = call[1].Rounded().OnlyInt();
  RequireDims(call[2], {2}, "values");
  const Dims dims = Joined(call[0].dims(), {depth});
  CheckElements(NumElements(dims));
  Ints is_on(NumElements(dims));
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t index = indices[i] < 0 && call.opset() >= 11 ? indices[i] + depth : indices[i];
    if (index >= 0 && index < depth) is_on[i * depth + index] = 1;
  }
  const Array y = Take(call[2], dims, is_on);
  return MoveAxis(y, y.rank() - 1, Axis(call.Int("axis"), y.rank()));
}

constexpr Kernel kGatherKernels[] = {
    {"Gather", Gather},
    {"GatherElements", GatherBy<SelectElements>},
    {"GatherND", GatherBy<SelectSlices>},
    {"OneHot", OneHot},
    {"Scatter", ScatterBy<SelectElements>},
    {"ScatterElements", ScatterBy<SelectElements>},
    {"ScatterND", ScatterBy<SelectSlices>},
    {"TensorScatter", TensorScatter},
};

}  // namespace

std::span<const Kernel> GatherKernels() { return kGatherKernels; }

}  // namespace assay::reference
