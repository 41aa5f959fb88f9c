// Operators that read indices from device memory, so that a bad one shows only when they run.
#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim::operators {
namespace {

int64_t Checked(Number index, int64_t size, bool negative_allowed) {
  const int64_t low = negative_allowed ? -size : 0;
  if (index.integer < low || index.integer >= size) {
    Misuse(ASSAY_SIM_OUT_OF_BOUNDS, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "the index ", index.integer,
           " is outside ", low, " to ", size - 1);
  }
  return index.integer < 0 ? index.integer + size : index.integer;
}

void RequireWithin(const Array& index, const Array& array, int except_axis) {
  for (int axis = 0; axis < index.rank(); ++axis) {
    Require(axis == except_axis || index.dims[axis] <= array.dims[axis], "index has the shape ",
            index.dims, ", larger than ", array.dims);
  }
}

// Where each element of `index` points: at its own position, except along `axis`.
Dims ElementOffsets(const Array& self, int axis, const Array& index, bool negative_allowed) {
  const Lines lines(self, axis);
  Dims strides = DenseStrides(self.dims);
  if (!strides.empty()) strides[axis] = 0;
  Dims offsets = Offsets(index.dims, strides);
  for (size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] += Checked(index.data[i], lines.length, negative_allowed) * lines.inner;
  }
  return offsets;
}

// The last axis of `indices` holds positions along the first axes of `self`.
Dims SliceDims(const Array& self, const Array& indices) {
  const int64_t depth = indices.dims.back();
  Require(depth >= 1 && depth <= self.rank(), "indices ", indices.dims, " do not fit ", self.dims);
  Dims dims(indices.dims.begin(), indices.dims.end() - 1);
  dims.insert(dims.end(), self.dims.begin() + depth, self.dims.end());
  return dims;
}

Dims SliceOffsets(const Array& self, const Array& indices, bool negative_allowed) {
  const auto depth = static_cast<int>(indices.dims.back());
  const Dims strides = DenseStrides(self.dims);
  Dims starts(indices.data.size() / depth);
  for (size_t i = 0; i < indices.data.size(); ++i) {
    starts[i / depth] +=
        Checked(indices.data[i], self.dims[i % depth], negative_allowed) * strides[i % depth];
  }
  return Sums({starts, Offsets({self.Count(depth, self.rank())}, {1})});
}

}  // namespace

void GatherV2(Op& op) {
  op.OnlyMove();
  const Array self = op.Input("self", kCommon, 1);
  const Array index = op.Input("index", kIndices, 1);
  const int axis = Axis(op.Int("dim"), self.rank());
  Dims dims = self.dims;
  dims.insert(dims.erase(dims.begin() + axis), index.dims.begin(), index.dims.end());
  Array& out = op.Output("out", self.dtype, dims);
  if (op.planning()) return;
  const Lines lines(self, axis);
  Dims picked;
  for (const Number at : index.data) {
    picked.push_back(Checked(at, lines.length, /*negative_allowed=*/false) * lines.inner);
  }
  out.data = self.Pick(Sums({Offsets({self.Count(0, axis)}, {lines.length * lines.inner}), picked,
                             Offsets({lines.inner}, {1})}));
}

void Gather(Op& op) {
  op.OnlyMove();
  const Array self = op.Input("self", kAll);
  const Array index = op.Input("index", kIndices, self.rank(), self.rank());
  const int axis = Axis(op.Int("dim"), self.rank());
  RequireWithin(index, self, axis);
  Array& out = op.Output("out", self.dtype, index.dims);
  if (op.planning()) return;
  out.data = self.Pick(ElementOffsets(self, axis, index, /*negative_allowed=*/true));
}

void GatherNd(Op& op) {
  op.OnlyMove();
  const Array self = op.Input("self", kCommon & ~kF64 & ~kI16, 1);
  const Array indices = op.Input("indices", kIndices, 1);
  Array& out = op.Output("out", self.dtype, SliceDims(self, indices));
  if (op.planning()) return;
  out.data = self.Pick(SliceOffsets(self, indices, op.Flag("negativeIndexSupport")));
}

void Scatter(Op& op) {
  enum Reduce { kReplace, kAdd, kMultiply };
  const Array self = op.Input("self", kCommon);
  const Array index = op.Input("index", kIndices, self.rank(), self.rank());
  const Array source = op.Input("src", Only(self.dtype), self.rank(), self.rank());
  const int axis = Axis(op.Int("dim"), self.rank());
  const int64_t reduce = op.Int("reduce", kReplace, kMultiply);
  if (reduce == kReplace) op.OnlyMove();
  RequireWithin(index, self, axis);
  RequireWithin(index, source, /*except_axis=*/-1);
  op.AllowInPlace();
  Array& out = op.Output("out", self.dtype, self.dims);
  if (op.planning()) return;
  out.data = self.data;
  const Dims offsets = ElementOffsets(self, axis, index, /*negative_allowed=*/false);
  const std::vector<Number> updates = source.Pick(Offsets(index.dims, DenseStrides(source.dims)));
  for (size_t i = 0; i < offsets.size(); ++i) {
    Number& x = out.data[offsets[i]];
    if (reduce == kReplace) {
      x = updates[i];
    } else if (IsFloat(self.dtype)) {
      x.real = reduce == kAdd ? x.real + updates[i].real : x.real * updates[i].real;
    } else {
      const uint64_t update = updates[i].integer;
      x.integer = static_cast<int64_t>(reduce == kAdd ? x.integer + update : x.integer * update);
    }
  }
}

void ScatterNd(Op& op) {
  op.OnlyMove();
  const Array data = op.Input("data", kFloats | kBool, 1);
  const Array indices = op.Input("indices", kIndices, 1);
  const Array updates = op.Input("updates", Only(data.dtype));
  Require(updates.dims == SliceDims(data, indices), "updates has the shape ", updates.dims,
          ", not ", SliceDims(data, indices));
  op.AllowInPlace();
  Array& out = op.Output("out", data.dtype, data.dims);
  if (op.planning()) return;
  out.data = data.data;
  const Dims offsets = SliceOffsets(data, indices, /*negative_allowed=*/false);
  for (size_t i = 0; i < offsets.size(); ++i) out.data[offsets[i]] = updates.data[i];
}

}  // namespace assay::ascend::sim::operators
