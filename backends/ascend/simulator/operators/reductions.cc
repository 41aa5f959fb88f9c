// Operators that work along axes.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim::operators {
namespace {

using Group = std::span<const Number>;

Number Added(DType dtype, Number a, Number b) {
  if (IsFloat(dtype)) return {a.real + b.real};
  return {.integer = static_cast<int64_t>(static_cast<uint64_t>(a.integer) + b.integer)};
}

Number Zero(DType dtype) { return Convert({0}, DType::kFloat64, dtype); }

Number Sum(DType dtype, Group group) {
  Number sum = Zero(dtype);
  for (const Number x : group) sum = Added(dtype, sum, x);
  return sum;
}

Number Product(DType dtype, Group group) {
  Number product = Convert({1}, DType::kFloat64, dtype);
  for (const Number x : group) {
    if (IsFloat(dtype)) {
      product.real *= x.real;
    } else {
      product.integer = static_cast<int64_t>(static_cast<uint64_t>(product.integer) * x.integer);
    }
  }
  return product;
}

Number Average(DType dtype, Group group) {
  const double sum = Convert(Sum(dtype, group), dtype, DType::kFloat64).real;
  return Convert({sum / static_cast<double>(group.size())}, DType::kFloat64, dtype);
}

// NaN is greater than any number.
bool Greater(DType dtype, Number a, Number b) {
  const std::partial_ordering order = Compare(dtype, a, b);
  return order == std::partial_ordering::unordered ? !std::isnan(b.real) : std::is_gt(order);
}

// The first of the largest or smallest elements, unless there is a NaN.
int64_t Extreme(DType dtype, Group group, bool largest) {
  int64_t best = 0;
  for (int64_t i = 0; i < std::ssize(group); ++i) {
    if (IsFloat(dtype) && std::isnan(group[i].real)) return i;
    if (largest ? Greater(dtype, group[i], group[best]) : Greater(dtype, group[best], group[i])) {
      best = i;
    }
  }
  return best;
}

Number LogOfSumOfPowers(DType dtype, Group group) {
  if (group.empty()) return {-std::numeric_limits<double>::infinity()};
  const double largest = group[Extreme(dtype, group, true)].real;
  const double shift = std::isinf(largest) ? 0 : largest;
  double sum = 0;
  for (const Number x : group) sum += std::exp(x.real - shift);
  return {shift + std::log(sum)};
}

struct Reduction {
  // No axes means all of them.
  Dims axes;
  bool keep = false;
  DType result = DType::kUndefined;
  Op::Fit fit = Op::kConverted;
  bool needs_elements = false;
};

void Reduce(Op& op, const Array& self, const Reduction& how, Number (*fold)(DType, Group)) {
  const std::vector<int> axes = Axes(how.axes, self.rank());
  // With the kept axes first, each result's elements lie together.
  const Dims strides = DenseStrides(self.dims);
  Dims out_dims;
  Dims moved_dims;
  Dims moved_strides;
  int64_t length = 1;
  for (int axis = 0, kept = 0; axis < self.rank(); ++axis) {
    const bool reduced = axes.empty() || std::ranges::count(axes, axis) > 0;
    const int at = reduced ? axis : kept++;
    moved_dims.insert(moved_dims.begin() + at, self.dims[axis]);
    moved_strides.insert(moved_strides.begin() + at, strides[axis]);
    if (reduced) length *= self.dims[axis];
    if (!reduced || how.keep) out_dims.push_back(reduced ? 1 : self.dims[axis]);
  }
  Require(length > 0 || !how.needs_elements, "a reduced axis of ", self.dims, " is empty");
  Array& out = op.Output("out", how.result, out_dims, how.fit);
  if (op.planning()) return;
  const std::vector<Number> groups = self.Pick(Offsets(moved_dims, moved_strides));
  for (size_t i = 0; i < out.data.size(); ++i) {
    out.data[i] = fold(self.dtype, Group(groups).subspan(i * length, length));
  }
}

// For the operators that first cast their input to `dtype`.
Array CastInput(const Op& op, Types types) {
  Array self = op.Input("self", types);
  self.ConvertTo(op.Type("dtype", types));
  return self;
}

void ReduceToExtreme(Op& op, Number (*fold)(DType, Group)) {
  const Array self = op.Input("self", kCommon);
  Reduce(op, self, {op.Ints("dim"), op.Flag("keepDim"), self.dtype, Op::kExact, true}, fold);
}

void ReduceToIndex(Op& op, Number (*fold)(DType, Group)) {
  const DType result = op.TensorType("out");
  Require((Only(result) & kIndices) != 0, "out has the unsupported dtype ", result);
  Reduce(op, op.Input("self", kNumbers),
         {{op.Int("dim")}, op.Flag("keepdim"), result, Op::kExact, true}, fold);
}

void Normalize(Op& op, int min_rank, bool logarithm) {
  const Array self = op.Input("self", kFloats | kF64, min_rank);
  const Lines lines(self, Axis(op.Int("dim"), self.rank()));
  Array& out = op.Output("out", self.dtype, self.dims, Op::kConverted);
  if (op.planning()) return;
  for (int64_t line = 0; line < lines.count; ++line) {
    const auto x = [&](int64_t i) { return self.data[lines.At(line, i)].real; };
    double largest = -std::numeric_limits<double>::infinity();
    for (int64_t i = 0; i < lines.length; ++i) largest = std::max(largest, x(i));
    double sum = 0;
    for (int64_t i = 0; i < lines.length; ++i) sum += std::exp(x(i) - largest);
    for (int64_t i = 0; i < lines.length; ++i) {
      out.data[lines.At(line, i)].real =
          logarithm ? x(i) - largest - std::log(sum) : std::exp(x(i) - largest) / sum;
    }
  }
}

}  // namespace

void ReduceSum(Op& op) {
  const Array self = CastInput(op, kCommon);
  Reduce(op, self, {op.Ints("dims"), op.Flag("keepDims"), self.dtype}, Sum);
}

void Mean(Op& op) {
  const Array self = CastInput(op, kNumbers);
  Require(!op.Ints("dim").empty() || self.rank() == 0,
          "what an empty dim means is not documented: list the axes");
  Reduce(op, self, {op.Ints("dim"), op.Flag("keepDim"), self.dtype}, Average);
}

void ProdDim(Op& op) {
  const Array self = CastInput(op, kCommon);
  Reduce(op, self, {{op.Int("dim")}, op.Flag("keepDim"), self.dtype, Op::kExact}, Product);
}

void LogSumExp(Op& op) {
  Array self = op.Input("self", kCommon & ~kF64);
  Require((Only(op.TensorType("out")) & kFloats) != 0, "out has the unsupported dtype ",
          op.TensorType("out"));
  if (!IsFloat(self.dtype)) self.ConvertTo(DType::kFloat32);
  Reduce(op, self, {op.Ints("dim"), op.Flag("keepDim"), self.dtype}, LogOfSumOfPowers);
}

void Amax(Op& op) {
  ReduceToExtreme(op, [](DType dtype, Group x) { return x[Extreme(dtype, x, true)]; });
}

void Amin(Op& op) {
  ReduceToExtreme(op, [](DType dtype, Group x) { return x[Extreme(dtype, x, false)]; });
}

void ArgMax(Op& op) {
  ReduceToIndex(op,
                [](DType dtype, Group x) { return Number{.integer = Extreme(dtype, x, true)}; });
}

void ArgMin(Op& op) {
  if (!IsFloat(op.TensorType("self")))
    op.Input("self", kNumbers, 0, op.chip().highest_rank_of_integer_arg_min);
  ReduceToIndex(op,
                [](DType dtype, Group x) { return Number{.integer = Extreme(dtype, x, false)}; });
}

void Softmax(Op& op) { Normalize(op, /*min_rank=*/0, /*logarithm=*/false); }
void LogSoftmax(Op& op) { Normalize(op, /*min_rank=*/1, /*logarithm=*/true); }

void Topk(Op& op) {
  op.OnlyMove();
  Array self = op.Input("self", kNumbers);
  const int axis = Axis(op.Int("dim"), self.rank());
  const Lines lines(self, axis);
  const int64_t k = op.Int("k", self.rank() == 0, lines.length);
  const bool largest = op.Flag("largest");
  Require(op.Flag("sorted"), "sorted must be true");
  Dims dims = self.dims;
  if (!dims.empty()) dims[axis] = k;
  Array& values = op.Output("valuesOut", self.dtype, dims);
  Array& indices = op.Output("indicesOut", DType::kInt64, dims);
  if (op.planning()) return;
  // Other sizes go to the chip's CPU cores, which keep the type.
  if (op.chip().topk_rounds_to_float16 && self.dtype == DType::kFloat32 &&
      (self.size() <= 32768 || k >= 8)) {
    for (Number& x : self.data) x.real = op.chip().Round(DType::kFloat16, x.real);
  }
  Dims order(lines.length);
  for (int64_t line = 0; line < lines.count; ++line) {
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t i, int64_t j) {
      Number a = self.data[lines.At(line, i)];
      Number b = self.data[lines.At(line, j)];
      if (!largest) std::swap(a, b);
      return Greater(self.dtype, a, b) || (!Greater(self.dtype, b, a) && i < j);
    });
    for (int64_t i = 0; i < k; ++i) {
      values.data[lines.At(line, i, k)] = self.data[lines.At(line, order[i])];
      indices.data[lines.At(line, i, k)].integer = order[i];
    }
  }
}

void CumsumV2(Op& op) {
  const Array self = op.Input("self", kNumbers);
  const Lines lines(self, Axis(op.Int("dim"), self.rank()));
  const bool exclusive = op.Flag("exclusive");
  const bool reverse = op.Flag("reverse");
  Array& out = op.Output("out", self.dtype, self.dims);
  if (op.planning()) return;
  for (int64_t line = 0; line < lines.count; ++line) {
    Number sum = Zero(self.dtype);
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t at = lines.At(line, reverse ? lines.length - 1 - i : i);
      const Number next = Added(self.dtype, sum, self.data[at]);
      out.data[at] = exclusive ? sum : next;
      sum = next;
    }
  }
}

}  // namespace assay::ascend::sim::operators
