// Gathers and scatters: operators that move elements to places that data decides.

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

// Checks that each index is within an axis of this size, counting from either end.
void CheckIndices(Op& op, const Array& indices, const ElementFn& size) {
  const auto fits = [&](const Index& i) {
    const Expr index = ToIndex(indices(i));
    return index >= -size(i) && index < size(i);
  };
  op.Check(indices.dims(), fits, StrCat("an index is out of range for shape ", op.In(0).dims()));
}

Expr FromEitherEnd(const Expr& index, int64_t size) {
  return ToIndex(index) + Select(index < 0, size, 0);
}

using Locator = std::function<Index(const Index&)>;

// From a position in `indices` to one in the data, as in GatherElements.
Locator LocateElements(Op& op) {
  const Array& data = op.In(0);
  const Array& indices = op.In(1);
  const int axis = NormalizeAxis(op.Int("axis", 0), data.rank());
  for (int other = 0; other < data.rank(); ++other) {
    Expect(
        indices.rank() == data.rank() && (other == axis || indices.dim(other) <= data.dim(other)),
        "indices ", indices.dims(), " do not fit data ", data.dims());
  }
  CheckIndices(op, indices, [&](const Index&) { return data.dim(axis); });
  return [=](const Index& i) { return With(i, axis, FromEitherEnd(indices(i), data.dim(axis))); };
}

// The shape of the slices that tuples of indices name, as in GatherND, and where each element is.
std::pair<Dims, Locator> LocateSlices(Op& op, int64_t batch_rank) {
  const Array& data = op.In(0);
  const Array& indices = op.In(1);
  const int64_t depth = indices.dim(-1);
  const int outer = indices.rank() - 1;
  Expect(batch_rank >= 0 && batch_rank <= outer && batch_rank + depth <= data.rank() &&
             Part(data.dims(), 0, batch_rank) == Part(indices.dims(), 0, batch_rank),
         "indices ", indices.dims(), " do not fit data ", data.dims());
  const Array sizes = op.Literal(Tensor::FromInts(DType::kInt64, {data.rank()}, data.dims()));
  CheckIndices(op, indices, [&](const Index& i) { return sizes({i.back() + batch_rank}); });
  const auto locate = [=](const Index& i) {
    Index position = Part(i, 0, batch_rank);
    for (int64_t k = 0; k < depth; ++k) {
      position.push_back(
          FromEitherEnd(indices(JoinIndex(Part(i, 0, outer), {k})), data.dim(batch_rank + k)));
    }
    return JoinIndex(position, Part(i, outer));
  };
  return {Join(Part(indices.dims(), 0, outer), Part(data.dims(), batch_rank + depth)), locate};
}

// A copy of the data with each update put, or combined, where `locate` says.
Array Scatter(Op& op, Array data, Array updates, const Locator& locate) {
  const DType dtype = data.dtype();
  const std::string reduction = op.Choice("reduction", {"none", "add", "mul", "max", "min"});
  if (reduction == "none") {
    data = data.Stored();
    updates = updates.Stored();
  }
  // A narrow float is rounded once, after the last update.
  const bool widen = IsFloat(data.dtype()) && data.dtype() != data.compute_type();
  const Array result = op.Allocate(widen ? data.compute_type() : data.dtype(), data.dims(), data);
  op.ForAll(updates.dims(), [&](const Index& i) {
    const Index place = locate(i);
    const Expr old = result(place);
    const Expr update = updates(i);
    const bool is_or = reduction == "add" && dtype == DType::kBool;
    op.Store(result, place,
             reduction == "none"           ? update
             : reduction == "max" || is_or ? Max(old, update)
             : reduction == "min"          ? Min(old, update)
             : reduction == "add"          ? old + update
                                           : old * update);
  });
  return widen ? op.Map(dtype, result.dims(), result) : result.Stored().As(dtype);
}

Outputs Gather(Op& op) {
  const Array& data = op.In(0);
  const Array& indices = op.In(1);
  const int axis = NormalizeAxis(op.Int("axis", 0), data.rank());
  const int end = axis + indices.rank();
  CheckIndices(op, indices, [&](const Index&) { return data.dim(axis); });
  const Dims dims =
      Join(Join(Part(data.dims(), 0, axis), indices.dims()), Part(data.dims(), axis + 1));
  return Rearrange(op, data, dims, [&](const Index& i) {
    const Expr picked = FromEitherEnd(indices(Part(i, axis, end)), data.dim(axis));
    return JoinIndex(JoinIndex(Part(i, 0, axis), {picked}), Part(i, end));
  });
}

Outputs GatherElements(Op& op) {
  return Rearrange(op, op.In(0), op.In(1).dims(), LocateElements(op));
}

Outputs GatherND(Op& op) {
  const auto [dims, locate] = LocateSlices(op, op.Int("batch_dims", 0));
  return Rearrange(op, op.In(0), dims, locate);
}

Outputs ScatterElements(Op& op) {
  ExpectDims(op.In(2), op.In(1).dims());
  return Scatter(op, op.In(0), op.In(2), LocateElements(op));
}

Outputs ScatterND(Op& op) {
  const auto [dims, locate] = LocateSlices(op, 0);
  ExpectDims(op.In(2), dims);
  return Scatter(op, op.In(0), op.In(2), locate);
}

Outputs TensorScatter(Op& op) {
  const Array& cache = op.In(0);
  const Array& update = op.In(1);
  const int axis = NormalizeAxis(op.Int("axis", -2), cache.rank());
  ExpectDims(update, With(cache.dims(), axis, update.dim(axis)));
  const int64_t slack = cache.dim(axis) - update.dim(axis);
  Expect(axis > 0 && slack >= 0, "the update does not fit the cache along axis ", axis);
  if (op.Has(2)) ExpectDims(op.In(2), {cache.dim(0)});
  const auto start = [&](const Index& i) { return op.Has(2) ? op.In(2)({i[0]}) : 0; };
  const bool circular = op.Choice("mode", {"linear", "circular"}) == "circular";
  if (!circular) {
    op.Check(
        {cache.dim(0)}, [&](const Index& i) { return Inside({start(i)}, {slack + 1}); },
        "a write index is out of range");
  }
  return Scatter(op, cache, update, [&](const Index& i) {
    const Expr position = start(i) + i[axis];
    return With(i, axis, circular ? FloorMod(position, cache.dim(axis)) : position);
  });
}

Outputs ReverseSequence(Op& op) {
  const Array& x = op.In(0);
  const Array& lengths = op.In(1);
  const Dims axes = NormalizeAxes({op.Int("batch_axis", 1), op.Int("time_axis", 0)}, x.rank());
  const int time = static_cast<int>(axes[1]);
  ExpectDims(lengths, {x.dim(axes[0])});
  op.Check(
      lengths.dims(), [&](const Index& i) { return Inside({lengths(i)}, {x.dim(time) + 1}); },
      "a sequence length is out of range");
  return Rearrange(op, x, x.dims(), [&](const Index& i) {
    const Expr length = lengths({i[axes[0]]});
    return With(i, time, Select(i[time] < length, length - 1 - i[time], i[time]));
  });
}

}  // namespace

void AddIndexing(LoweringTable& table) {
  table.Add("Gather", Gather);
  table.Add("GatherElements", GatherElements);
  table.Add("GatherND", GatherND);
  table.Add("ReverseSequence", ReverseSequence);
  table.Add("Scatter", ScatterElements);
  table.Add("ScatterElements", ScatterElements);
  table.Add("ScatterND", ScatterND);
  table.Add("TensorScatter", TensorScatter);
}

}  // namespace assay::llvm_cpu
