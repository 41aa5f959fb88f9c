// Operators that make up a tensor.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/inference.h"

namespace assay::reference {
namespace {

Results Constant(const Call& call) { return Array::Widen(ConstantValue(call.node())); }

Results ConstantOfShape(const Call& call) {
  const Array value = Array::Widen(call.node().Get("value", Tensor(DType::kFloat32, {})));
  Require(value.size() == 1, "the value is ", value, " instead of one element");
  Array y(value.dtype(), call.IntsOf(0));
  if (y.size() > 0) y.Copy(0, value, 0);
  for (int64_t done = 1; done < y.size(); done *= 2) {
    y.Copy(done, y, 0, std::min(done, y.size() - done));
  }
  return y;
}

Results EyeLike(const Call& call) {
  RequireRank(call[0], 2, "the input");
  const int64_t k = call.Int("k");
  Array y(call.ElementType("dtype", call[0].dtype()), call[0].dims());
  const int64_t columns = y.dim(1);
  for (int64_t i = 0; i < y.size(); ++i) y.SetNumber(i, i % columns - i / columns == k);
  return y;
}

// max(ceil((limit - start) / delta), 0). A shape cannot be nearly right, so this rounds just as
// ONNX's shape inference does: the difference, and not the quotient.
int64_t RangeLength(const Call& call) {
  const auto operand = [&](size_t input) { return call[input].Rounded().OnlyNumber(); };
  Require(operand(2) != 0, "delta is zero");
  long double steps = (operand(1) - operand(0)) / operand(2);
  if (const DType dtype = call[0].dtype(); IsFloat(dtype)) {
    const DType working = Bits(dtype) == 16 ? call.ElementType("stash_type", dtype) : dtype;
    const auto distance = static_cast<double>(operand(1)) - static_cast<double>(operand(0));
    steps = RoundTo(working, distance) / static_cast<double>(operand(2));
  }
  const long double length = std::ceil(steps);
  Require(length < 0x1p62L, "the range has no end");
  return static_cast<int64_t>(std::max(length, 0.0L));
}

Results Range(const Call& call) {
  const int64_t length = RangeLength(call);
  const Array steps = Array::OfInts({length}, Iota(length));
  return Add(call[0].Reshaped({}), Multiply(steps.As(call[0].dtype()), call[2].Reshaped({})));
}

constexpr Kernel kGenerateKernels[] = {
    {"Constant", Constant, Role::kMoves},
    {"ConstantOfShape", ConstantOfShape, Role::kMoves},
    {"EyeLike", EyeLike, Role::kMoves},
    {"Range", Range},
};

}  // namespace

std::span<const Kernel> GenerateKernels() { return kGenerateKernels; }

}  // namespace assay::reference
