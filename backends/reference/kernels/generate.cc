// Operators that make up a tensor.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/rounded_size.h"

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

// max(ceil((limit - start) / delta), 0).
int64_t RangeLength(const Call& call) {
  const auto operand = [&](size_t input) { return call[input].Rounded().OnlyNumber(); };
  Require(operand(2) != 0, "delta is zero");
  if (const DType dtype = call[0].dtype(); IsFloat(dtype)) {
    const auto real = [&](size_t input) { return static_cast<double>(operand(input)); };
    const RoundedSize size = RangeSize(dtype, real(0), real(1), real(2));
    return call.surroundings().ChooseSize(size.usual, size.other);
  }
  const long double length = std::ceil((operand(1) - operand(0)) / operand(2));
  Require(length < 0x1p62L, "the range has no end");
  return static_cast<int64_t>(std::max(length, 0.0L));
}

Results Range(const Call& call) {
  const int64_t length = RangeLength(call);
  const Array steps = Array::OfInts({length}, Iota(length));
  return Add(call[0].Reshaped({}), Multiply(steps.As(call[0].dtype()), call[2].Reshaped({})));
}

// Applies each matrix to the centres of the pixels, which lie between -1 and 1 on each axis.
Results AffineGrid(const Call& call) {
  const Ints size = call.IntsOf(1);
  Require(size.size() == 4 || size.size() == 5, "size ", size, " is not of an image or a volume");
  const Dims image = SubDims(size, 2);
  const int64_t rank = std::ssize(image);
  RequireDims(call[0], {size[0], rank, rank + 1}, "theta");
  Array y(call[0].dtype(), Joined(Joined({size[0]}, image), {rank}));
  const bool aligned = call.Flag("align_corners");
  for (int64_t i = 0; i < y.size(); ++i) {
    const Ints at = Coordinates(i, y.dims());
    const auto row = call[0].reals().subspan((at[0] * rank + at.back()) * (rank + 1));
    double sum = row[rank];
    // The matrix lists the last axis first.
    for (int64_t column = 0; column < rank; ++column) {
      const auto twice = static_cast<double>(2 * at[rank - column]);
      const auto length = static_cast<double>(y.dim(rank - column));
      sum +=
          row[column] * ((aligned ? twice / std::max(length - 1, 1.0) : (twice + 1) / length) - 1);
    }
    y.mutable_reals()[i] = sum;
  }
  return y;
}

constexpr Kernel kGenerateKernels[] = {
    {"AffineGrid", AffineGrid}, {"Constant", Constant}, {"ConstantOfShape", ConstantOfShape},
    {"EyeLike", EyeLike},       {"Range", Range},
};

}  // namespace

std::span<const Kernel> GenerateKernels() { return kGenerateKernels; }

}  // namespace assay::reference
