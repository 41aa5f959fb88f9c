// Pooling.
#include <algorithm>
#include <cmath>
#include <limits>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/window.h"

namespace assay::reference {
namespace {

// A global pool has no attributes, and its kernel is the image.
Window PoolWindow(const Call& call) {
  const Dims image = SpatialDims(call[0]);
  const bool global = call.node().op.starts_with("Global");
  return Window::Over(call, image, global ? image : call.IntList("kernel_shape"));
}

Dims PooledDims(const Array& x, const Window& window) {
  return Joined(SubDims(x.dims(), 0, 2), window.positions);
}

// Calls visit(to, from) for each tap of each window, taps in order. `to` is an offset in the
// result, and `from` is one in x or a kind of padding.
template <typename Visitor>
void ForEachTap(const Array& x, const Window& window, const Visitor& visit) {
  const int64_t size = NumElements(PooledDims(x, window));
  const int64_t image = NumElements(window.image);
  const int64_t taps = size == 0 ? 0 : NumElements(window.kernel);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Ints sources = window.Sources(tap);
    for (int64_t to = 0, plane = 0; to < size; plane += image) {
      for (const int64_t source : sources) visit(to++, source < 0 ? source : plane + source);
    }
  }
}

Results AveragePool(const Call& call) {
  const Window window = PoolWindow(call);
  const bool count_padding = call.Flag("count_include_pad");
  const auto x = call[0].reals();
  Array y(call[0].dtype(), PooledDims(call[0], window));
  const auto sums = y.mutable_reals();
  Ints counts(y.size());
  ForEachTap(call[0], window, [&](int64_t to, int64_t from) {
    if (from >= 0) sums[to] += x[from];
    if (from >= 0 || (from == Window::kPadding && count_padding)) ++counts[to];
  });
  for (int64_t i = 0; i < y.size(); ++i) sums[i] /= static_cast<double>(counts[i]);
  return y;
}

Results LpPool(const Call& call) {
  const Window window = PoolWindow(call);
  const double p = call.opset() < 2 ? call.Float("p") : static_cast<double>(call.Int("p"));
  const auto x = call[0].reals();
  Array y(call[0].dtype(), PooledDims(call[0], window));
  const auto sums = y.mutable_reals();
  ForEachTap(call[0], window, [&](int64_t to, int64_t from) {
    if (from >= 0) sums[to] += std::pow(std::fabs(x[from]), p);
  });
  for (double& sum : sums) sum = std::pow(sum, 1 / p);
  return y;
}

// The same element's offset if each plane were stored with its first axis fastest.
int64_t ColumnMajor(int64_t offset, Dims image) {
  const int64_t within = offset % NumElements(image);
  Ints at = Coordinates(within, image);
  std::ranges::reverse(at);
  std::ranges::reverse(image);
  return offset - within + Offset(at, image);
}

// Padding never wins. Of equal elements the first does.
Results MaxPool(const Call& call) {
  const Window window = PoolWindow(call);
  const DType dtype = call[0].dtype();
  const Array input = call[0].As(DType::kFloat64);  // The only integers here have 8 bits.
  const auto x = input.reals();
  Array y(DType::kFloat64, PooledDims(input, window));
  Array indices(DType::kInt64, y.dims());
  const auto best = y.mutable_reals();
  const auto where = indices.mutable_ints();
  std::ranges::fill(best, static_cast<double>(Lowest(dtype)));
  std::ranges::fill(where, -1);
  ForEachTap(input, window, [&](int64_t to, int64_t from) {
    if (from < 0 || (where[to] >= 0 && !Precedes(best[to], x[from]))) return;
    best[to] = x[from];
    where[to] = from;
  });
  if (call.Flag("storage_order")) {
    for (int64_t& index : where) index = index < 0 ? index : ColumnMajor(index, window.image);
  }
  return {y.As(dtype), indices};
}

// The indices refer to the shape that the attributes imply. A larger output_shape adds zeros at
// the end of each axis, as in ONNX's own example.
Results MaxUnpool(const Call& call) {
  const Array& x = call[0];
  RequireDims(call[1], x.dims(), "I");
  const Window window = Window::From(call, SpatialDims(x), call.IntList("kernel_shape"));
  const Dims implied = Joined(SubDims(x.dims(), 0, 2), window.image);
  const int64_t size = NumElements(implied);
  Array y(x.dtype(), call.Has(2) ? call.IntsOf(2) : implied);
  RequireRank(y, x.rank(), "output_shape");
  for (int64_t i = 0; i < x.size(); ++i) {
    const int64_t index = call[1].ints()[i];
    Require(index >= 0 && index < size, "index ", index, " is outside ", implied);
    const Ints at = Coordinates(index, implied);
    Require(std::ranges::equal(at, y.dims(), std::less()), "index ", index, " is outside ", y);
    y.Copy(Offset(at, y.dims()), x, i);
  }
  return y;
}

constexpr Kernel kPoolKernels[] = {
    {"AveragePool", AveragePool}, {"GlobalAveragePool", AveragePool},
    {"GlobalLpPool", LpPool},     {"GlobalMaxPool", MaxPool},
    {"LpPool", LpPool},           {"MaxPool", MaxPool},
    {"MaxUnpool", MaxUnpool},
};

}  // namespace

std::span<const Kernel> PoolKernels() { return kPoolKernels; }

}  // namespace assay::reference
