// Operators that move or make elements by their position alone.
#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim::operators {
namespace {

constexpr Types kSliceable = kCommon & ~kF64 & ~kI16;

// What an axis of the result finds beyond the ends of its source.
enum class Beyond { kFill, kWrap, kMirror, kEdge };

// Position i of an axis of the result comes from position `start + i * step` of the source.
struct Walk {
  int64_t size;
  int64_t start = 0;
  int64_t step = 1;
};

std::vector<Walk> WholeAxes(const Array& self) {
  std::vector<Walk> walks;
  for (const int64_t size : self.dims) walks.push_back({size});
  return walks;
}

// Negative for a place that is filled.
int64_t Source(int64_t at, int64_t size, Beyond beyond) {
  if (at >= 0 && at < size) return at;
  if (beyond == Beyond::kWrap) return at % size;
  if (beyond == Beyond::kMirror) return at < 0 ? -at : 2 * (size - 1) - at;
  return beyond == Beyond::kEdge ? std::clamp<int64_t>(at, 0, size - 1) : -1;
}

void Rearrange(Op& op, const Array& self, const std::vector<Walk>& walks, size_t member = 0,
               Beyond beyond = Beyond::kFill, Number fill = {}) {
  op.OnlyMove();
  Dims dims;
  for (const Walk& walk : walks) dims.push_back(walk.size);
  Array& out = op.Output("out", self.dtype, dims, Op::kExact, member);
  if (out.data.empty()) return;
  const Dims strides = DenseStrides(self.dims);
  std::vector<Dims> terms(walks.size());
  for (size_t axis = 0; axis < walks.size(); ++axis) {
    for (int64_t i = 0; i < dims[axis]; ++i) {
      const int64_t at = Source(walks[axis].start + i * walks[axis].step, self.dims[axis], beyond);
      terms[axis].push_back(at < 0 ? -kMaxElements : at * strides[axis]);
    }
  }
  const Dims offsets = Sums(terms);
  for (size_t i = 0; i < offsets.size(); ++i) {
    out.data[i] = offsets[i] < 0 ? fill : self.data[offsets[i]];
  }
}

// `pads` has a pair for each axis, from the last one backwards.
void Pad(Op& op, const Array& self, const Dims& pads, Beyond beyond, Number fill = {}) {
  std::vector<Walk> walks = WholeAxes(self);
  for (size_t i = 0; i < pads.size(); i += 2) {
    Walk& walk = walks[walks.size() - 1 - i / 2];
    const auto [begin, end] = std::pair(pads[i], pads[i + 1]);
    const int64_t limit = beyond == Beyond::kFill ? kMaxElements : walk.size;
    Require(begin < limit && end < limit, "the padding ", pads, " is too wide for ", self.dims);
    Require(begin >= -walk.size && end >= -walk.size && begin + end >= -walk.size, "the padding ",
            pads, " crops more than there is of ", self.dims);
    walk = {walk.size + begin + end, -begin};
  }
  Rearrange(op, self, walks, 0, beyond, fill);
}

void Triangle(Op& op, bool upper) {
  op.OnlyMove();
  const Array self = op.Input("self", kAll, 2);
  const int64_t diagonal = op.Int("diagonal");
  Array& out = op.Output("out", self.dtype, self.dims);
  const int64_t rows = self.dims[self.rank() - 2];
  const int64_t columns = self.dims.back();
  for (int64_t i = 0; i < std::ssize(out.data); ++i) {
    const int64_t above = i % columns - i / columns % rows;
    if (upper ? above >= diagonal : above <= diagonal) out.data[i] = self.data[i];
  }
}

void IntegerRange(Op& op, DType dtype) {
  const int64_t start = op.Int("start");
  const int64_t step = op.Int("step");
  // Unsigned, so that no distance overflows.
  const auto ahead = [step](uint64_t x) { return step < 0 ? -x : x; };
  const uint64_t distance = ahead(static_cast<uint64_t>(op.Int("end")) - start);
  const uint64_t length = distance == 0 ? 0 : (distance - 1) / ahead(step) + 1;
  Array& out = op.Output("out", dtype, {static_cast<int64_t>(length)});
  for (size_t i = 0; i < out.data.size(); ++i) {
    out.data[i].integer = static_cast<int64_t>(start + i * step);
  }
}

void RealRange(Op& op, DType dtype) {
  const DType working = dtype == DType::kFloat32 ? dtype : DType::kFloat64;
  const auto round = [working](double x) { return Convert({x}, working, working).real; };
  const double start = op.Scalar("start", working).real;
  const double step = op.Scalar("step", working).real;
  const double length = std::ceil(round(round(op.Scalar("end", working).real - start) / step));
  Require(length <= static_cast<double>(kMaxElements), "the range has no finite length");
  Array& out = op.Output("out", dtype, {static_cast<int64_t>(length)});
  for (size_t i = 0; i < out.data.size(); ++i) {
    out.data[i] = Convert({start + static_cast<double>(i) * step}, working, dtype);
  }
}

}  // namespace

void Cat(Op& op) {
  op.OnlyMove();
  std::vector<Array> parts = op.Inputs("tensors", kCommon, 1);
  Require(!parts.empty(), "tensors is empty");
  const int axis = Axis(op.Int("dim"), parts[0].rank());
  DType dtype = parts[0].dtype;
  Dims dims = parts[0].dims;
  int64_t length = 0;
  for (const Array& part : parts) {
    if (part.rank() > axis) dims[axis] = part.dims[axis];
    Require(part.dims == dims, "the shapes ", parts[0].dims, " and ", part.dims, " do not join");
    dtype = Promote(dtype, part.dtype);
    length += dims[axis];
  }
  dims[axis] = length;
  Array& out = op.Output("out", dtype, dims, Op::kConverted);
  if (op.planning()) return;
  int64_t start = 0;
  for (Array& part : parts) {
    part.ConvertTo(dtype);
    const Dims offsets = Offsets(part.dims, DenseStrides(dims), start);
    for (size_t i = 0; i < offsets.size(); ++i) out.data[offsets[i]] = part.data[i];
    start += part.dims[axis] * DenseStrides(dims)[axis];
  }
}

void SplitWithSize(Op& op) {
  const Array self = op.Input("self", kAll, 1);
  const int axis = Axis(op.Int("dim"), self.rank());
  const Dims sizes = op.Ints("splitSize", {op.Tensors("out").size()}, 0, self.dims[axis]);
  Require(self.dtype != DType::kFloat64 || sizes.size() <= 32, "float64 has at most 32 outputs");
  std::vector<Walk> walks = WholeAxes(self);
  int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    walks[axis] = {sizes[i], start};
    Rearrange(op, self, walks, i);
    start += sizes[i];
  }
  Require(start == self.dims[axis], "splitSize ", sizes, " does not sum to ", self.dims[axis]);
}

void SliceV2(Op& op) {
  const Array self = op.Input("self", kSliceable, 1);
  const std::vector<int> axes = Axes(op.Ints("axes"), self.rank());
  const Dims starts = op.Ints("starts", {axes.size()}, INT64_MIN, INT64_MAX);
  const Dims ends = op.Ints("ends", {axes.size()}, INT64_MIN, INT64_MAX);
  const Dims steps = op.Ints("steps", {axes.size()}, 1, INT64_MAX);
  std::vector<Walk> walks = WholeAxes(self);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = self.dims[axes[i]];
    const auto bound = [size](int64_t x) {
      return std::clamp<int64_t>(x < 0 ? x + size : x, 0, size);
    };
    const int64_t distance = bound(ends[i]) - bound(starts[i]);
    walks[axes[i]] = {distance <= 0 ? 0 : (distance - 1) / steps[i] + 1, bound(starts[i]),
                      steps[i]};
  }
  Rearrange(op, self, walks);
}

void Flip(Op& op) {
  const Array self = op.Input("self", kCommon, 1);
  std::vector<Walk> walks = WholeAxes(self);
  for (const int axis : Axes(op.Ints("dims"), self.rank())) {
    walks[axis] = {self.dims[axis], self.dims[axis] - 1, -1};
  }
  Rearrange(op, self, walks);
}

void Permute(Op& op) {
  op.OnlyMove();
  const Array self = op.Input("self", kAll);
  Dims dims;
  Dims strides;
  for (const int axis : Axes(op.Ints("dims", {self.dims.size()}, -kMaxRank), self.rank())) {
    dims.push_back(self.dims[axis]);
    strides.push_back(DenseStrides(self.dims)[axis]);
  }
  Array& out = op.Output("out", self.dtype, dims);
  if (!op.planning()) out.data = self.Pick(Offsets(dims, strides));
}

void Expand(Op& op) {
  op.OnlyMove();
  Array self = op.Input("self", kSliceable);
  Dims dims = op.Ints("size");
  // A size of -1 keeps an axis as it is.
  for (size_t i = 1; i <= std::min(dims.size(), self.dims.size()); ++i) {
    if (dims[dims.size() - i] == -1) dims[dims.size() - i] = self.dims[self.dims.size() - i];
  }
  Array& out = op.Output("out", self.dtype, dims);
  self.BroadcastTo(dims);
  out = std::move(self);
}

void Repeat(Op& op) {
  Array self = op.Input("self", kAll);
  const Dims repeats = op.Ints("repeats", {op.Ints("repeats").size()}, 0);
  Require(repeats.size() >= self.dims.size(), "repeats ", repeats, " is shorter than ", self.dims);
  const int most = !repeats.empty() && repeats[0] != 1 ? 4 : 3;
  Require(std::ssize(repeats) - std::ranges::count(repeats, 1) <= most, "repeats ", repeats,
          " has more than ", most, " that are not 1");
  self.dims.insert(self.dims.begin(), repeats.size() - self.dims.size(), 1);
  std::vector<Walk> walks = WholeAxes(self);
  for (size_t i = 0; i < walks.size(); ++i) walks[i].size *= repeats[i];
  Rearrange(op, self, walks, 0, Beyond::kWrap);
}

void ConstantPadNd(Op& op) {
  const Array self = op.Input("self", kAll);
  const Dims& pads = op.Ints("pad");
  Require(pads.size() % 2 == 0 && pads.size() <= 2 * self.dims.size(), "pad ", pads,
          " is not pairs for the axes of ", self.dims);
  Pad(op, self, pads, Beyond::kFill, op.Scalar("value", self.dtype));
}

void ReflectionPad2d(Op& op) {
  Pad(op, op.Input("self", kCommon, 3, 4), op.Ints("padding", {4}, 0), Beyond::kMirror);
}

void ReplicationPad2d(Op& op) {
  Pad(op, op.Input("self", kNumbers, 3, 4), op.Ints("padding", {4}, 0), Beyond::kEdge);
}

void Tril(Op& op) { Triangle(op, /*upper=*/false); }
void Triu(Op& op) { Triangle(op, /*upper=*/true); }

void Arange(Op& op) {
  const DType dtype = op.TensorType("out");
  Require((Only(dtype) & (kFloats | kF64 | kIndices)) != 0, "out has the unsupported dtype ",
          dtype);
  const bool integers = !IsFloat(dtype) && !IsFloat(op.ScalarType("start")) &&
                        !IsFloat(op.ScalarType("end")) && !IsFloat(op.ScalarType("step"));
  const DType as = integers ? DType::kInt64 : DType::kFloat64;
  const double step = op.Scalar("step", DType::kFloat64).real;
  const std::partial_ordering order = Compare(as, op.Scalar("start", as), op.Scalar("end", as));
  Require((step > 0 && std::is_lteq(order)) || (step < 0 && std::is_gteq(order)),
          "step is 0, or leads away from end");
  (integers ? IntegerRange : RealRange)(op, dtype);
}

void InplaceCopy(Op& op) {
  op.OnlyMove();
  Array source = op.Input("src", kAll);
  op.AllowInPlace();
  Array& out = op.Output("selfRef", op.TensorType("selfRef"), op.Tensors("selfRef").front().dims);
  source.ConvertTo(out.dtype);
  source.BroadcastTo(out.dims);
  out = std::move(source);
}

void InplaceFillScalar(Op& op) {
  op.OnlyMove();
  op.AllowInPlace();
  Array& out = op.Output("selfRef", op.TensorType("selfRef"), op.Tensors("selfRef").front().dims);
  std::ranges::fill(out.data, op.Scalar("value", out.dtype));
}

}  // namespace assay::ascend::sim::operators
