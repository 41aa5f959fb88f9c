// Operators that make a tensor from a shape or a few scalars.
#include <algorithm>
#include <cmath>

#include "assay/backends/llvm_cpu/loop/encoding.h"
#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/onnx/rounded_size.h"

namespace assay::llvm_cpu {
namespace {

Outputs ShapeOf(Op& op) {
  const int64_t rank = op.In(0).rank();
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const Dims dims =
      Part(op.In(0).dims(), position(op.Int("start", 0)), position(op.Int("end", rank)));
  return op.Literal(Tensor::FromInts(DType::kInt64, {std::ssize(dims)}, dims));
}

Outputs SizeOf(Op& op) {
  return op.Literal(Tensor::FromInts(DType::kInt64, {}, {op.In(0).size()}));
}

Outputs ConstantOfShape(Op& op) {
  const Array value = op.Literal(op.node().Get("value", Tensor(DType::kFloat32, {})).Reshaped({}));
  const Array stored = value.Stored();
  return op.Map(stored.dtype(), op.KnownInts(0), [&](const Index&) { return stored({}); })
      .As(value.dtype());
}

Outputs EyeLike(Op& op) {
  const Array& x = op.In(0);
  Expect(x.rank() == 2, "the input is not a matrix");
  return op.Map(op.TypeAttribute("dtype", x.dtype()), x.dims(),
                [&](const Index& i) { return i[1] - i[0] == op.Int("k", 0); });
}

int64_t RangeLength(const Node& node, const Tensor& start, const Tensor& limit,
                    const Tensor& delta) {
  Expect(delta.GetDouble(0) != 0, "delta is 0");
  if (IsFloat(start.dtype())) {
    return RangeSize(start.dtype(), start.GetDouble(0), limit.GetDouble(0), delta.GetDouble(0))
        .For(node);
  }
  const bool rising = delta.GetInt(0) > 0;
  const int64_t low = (rising ? start : limit).GetInt(0);
  const int64_t high = (rising ? limit : start).GetInt(0);
  if (high <= low) return 0;
  const auto step = static_cast<uint64_t>(delta.GetInt(0));
  const uint64_t distance = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  return static_cast<int64_t>((distance - 1) / (rising ? step : -step) + 1);
}

Outputs Range(Op& op) {
  const int64_t length = RangeLength(op.node(), op.Known(0), op.Known(1), op.Known(2));
  const DType wide = IsFloat(op.In(0).dtype()) ? DType::kFloat64 : DType::kInt64;
  return op.Map(op.In(0).dtype(), {length}, [&](const Index& i) {
    return Cast(wide, op.In(0).Flat(0)) + Cast(wide, i[0]) * Cast(wide, op.In(2).Flat(0));
  });
}

Outputs OneHot(Op& op) {
  const Array& indices = op.In(0);
  const Array values = op.In(2).Stored().Reshaped({2});
  const int64_t depth = op.KnownInt(1);
  const int axis = NormalizeAxis(op.Int("axis", -1), indices.rank() + 1);
  Dims dims = indices.dims();
  dims.insert(dims.begin() + axis, depth);
  const auto element = [&](const Index& i) {
    Expr hot = ToIndex(indices(JoinIndex(Part(i, 0, axis), Part(i, axis + 1))));
    if (op.opset() >= 11) hot = Select(hot < 0, hot + depth, hot);
    return Select(hot == i[axis], values({1}), values({0}));
  };
  return op.Map(values.dtype(), dims, element).As(op.In(2).dtype());
}

}  // namespace

void AddGenerators(LoweringTable& table) {
  table.Add("ConstantOfShape", ConstantOfShape);
  table.Add("EyeLike", EyeLike);
  table.Add("OneHot", OneHot);
  table.Add("Range", Range);
  table.Add("Shape", ShapeOf);
  table.Add("Size", SizeOf);
}

}  // namespace assay::llvm_cpu
