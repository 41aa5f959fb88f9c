// Convolutions and pools. A pool that CANN's operators cannot do is a reduction of a view.
#include <algorithm>

#include "assay/backends/ascend/lower/cube.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

// Each list has an entry for each spatial axis.
struct Window {
  Dims kernel, strides, dilations, before, after, output;

  size_t rank() const { return kernel.size(); }
  int64_t Extent(size_t i) const { return (kernel[i] - 1) * dilations[i] + 1; }
  bool is_dense() const { return dilations == Dims(rank(), 1); }
};

Dims Setting(const Op& op, const char* key, size_t count, int64_t lowest) {
  Dims list = Bounded(op.Ints(key, Dims(count, lowest)));
  Require(list.size() == count && std::ranges::min(list) >= lowest, key, " cannot be ", list);
  return list;
}

// All but the output, and the pads that follow from it.
Window ReadAttributes(const Op& op, const Dims& kernel) {
  const size_t rank = kernel.size();
  Require(rank > 0 && op.In(0).dims.size() == rank + 2 && std::ranges::min(Bounded(kernel)) > 0,
          "a kernel of ", kernel, " does not suit ", op.In(0).dims);
  const Dims pads =
      op.Text("auto_pad") == "VALID" ? Dims(2 * rank) : Setting(op, "pads", 2 * rank, 0);
  return {kernel, Setting(op, "strides", rank, 1), Setting(op, "dilations", rank, 1),
          Sublist(pads, 0, rank), Sublist(pads, rank)};
}

void SharePadding(const Op& op, size_t i, int64_t total, Window& window) {
  const int64_t half = total >> 1;
  window.before[i] = op.Text("auto_pad") == "SAME_UPPER" ? half : total - half;
  window.after[i] = total - window.before[i];
}

Window SlidingWindow(const Op& op, const Dims& kernel) {
  Window w = ReadAttributes(op, kernel);
  for (size_t i = 0; i < w.rank(); ++i) {
    const int64_t size = op.In(0).dims[2 + i];
    const int64_t stride = w.strides[i];
    if (op.Text("auto_pad").starts_with("SAME")) {
      const int64_t reach = ((size + stride - 1) / stride - 1) * stride + w.Extent(i);
      SharePadding(op, i, std::max<int64_t>(reach - size, 0), w);
    }
    // The sizes under auto_pad do not depend on ceil_mode.
    const bool ceil = op.Int("ceil_mode", 0) != 0 && op.Text("auto_pad") == "NOTSET";
    const int64_t room = size + w.before[i] + w.after[i] - w.Extent(i) + (ceil ? stride - 1 : 0);
    Require(room >= -stride, "a kernel of ", kernel, " does not fit in ", op.In(0).dims);
    int64_t count = (room + stride) / stride;
    if (ceil && (count - 1) * stride >= size + w.before[i]) --count;
    w.output.push_back(count);
  }
  return w;
}

Dims OutputDims(const Array& x, int64_t channels, const Window& w) {
  return Joined({x.dims[0], channels}, w.output);
}

Array PadSpatially(const Array& x, const Dims& before, const Dims& after, const Tensor& value) {
  return Pad(x, Joined({0, 0}, before), Joined({0, 0}, after), value);
}

void RefuseWhatTheChipCannotConvolve(const Op& op, const Array& x, const Window& w) {
  const Chip& chip = op.builder.chip();
  const auto limit = [&](const char* what, const Dims& numbers, int64_t most) {
    if (const int64_t largest = std::ranges::max(numbers); largest > most)
      throw Unsupported("aclnnConvolution with ", what, largest, " on the ", chip.name);
  };
  if (w.rank() > 3) throw Unsupported("aclnnConvolution over ", w.rank(), " axes");
  const auto without_depth = [&](const Dims& sizes) {
    return Sublist(sizes, w.rank() == 3 ? 1 : 0);
  };
  limit("an axis of size ", Joined(x.dims, op.In(1).dims), 1'000'000);
  limit("a group count of ", {op.Int("group")}, 65535);
  limit("an image of size ", without_depth(Sublist(x.dims, 2)), chip.largest_convolved_image);
  limit("a kernel of size ", w.kernel, chip.largest_convolution_kernel);
  if (op.Is("ConvTranspose")) {
    limit("a kernel of size ", without_depth(w.kernel), 255);
    limit("a dilation of ", w.dilations, 255);
  }
  if (w.rank() == 3) {
    limit("a kernel of size ", without_depth(w.kernel), 511);
    limit("a stride of ", without_depth(w.strides), 63);
    limit("a dilation of ", without_depth(w.dilations), 255);
  }
}

Array Convolve(const Op& op, const Array& x, const Argument& bias, const Window& w,
               const Dims& padding, int64_t channels) {
  RefuseWhatTheChipCannotConvolve(op, x, w);
  Require(op.In(1).dtype == x.dtype, "the weights are ", op.In(1).dtype);
  const Array image = ForCube(op, x);
  const Array y = op.builder.Uninitialized(image.dtype, OutputDims(x, channels, w));
  op.builder.Launch(kConvolution,
                    {ChannelsFirst(image), ChannelsFirst(ForCube(op, op.In(1))), bias, w.strides,
                     padding, w.dilations, op.Is("ConvTranspose"), Dims(w.rank()), op.Int("group"),
                     Out(ChannelsFirst(y)), op.builder.target().cube_math_type()});
  return Cast(y, x.dtype);
}

Items Conv(const Op& op) {
  constexpr int64_t kWidestPad = 255;
  Array x = op.In(0);
  const Array& weights = op.In(1);
  const Window w = SlidingWindow(op, Sublist(weights.dims, 2));
  const int64_t groups = op.Int("group");
  const int64_t channels = weights.dims[0];
  Require(
      groups > 0 && channels % groups == 0 && NumElements({weights.dims[1], groups}) == x.dims[1],
      "weights of ", weights.dims, " in ", groups, " groups do not suit ", x.dims);
  Dims padding = w.before;
  if (std::ranges::max(Joined(w.before, w.after)) > kWidestPad ||
      (w.before != w.after && w.rank() != 2)) {
    x = PadSpatially(x, w.before, w.after, Scalar(0, x.dtype));
    padding = Dims(w.rank());
  } else if (w.before != w.after) {
    padding = {w.before[0], w.after[0], w.before[1], w.after[1]};
  }
  if (!op.Has(2)) return {Convolve(op, x, nullptr, w, padding, channels)};
  const Array bias = Reshape(op.In(2), {channels});
  if (Takes(kConvolution, x)) return {Convolve(op, x, bias, w, padding, channels)};
  // Only the product may lose precision, and the bias may hold a folded normalisation.
  return {Convolve(op, x, nullptr, w, padding, channels) + Along(bias, 1, x.rank())};
}

// CANN pads both ends alike, so this computes the whole result and then crops or extends it.
Items ConvTranspose(const Op& op) {
  const Array& x = op.In(0);
  const Array& weights = op.In(1);
  Window w = ReadAttributes(op, Sublist(weights.dims, 2));
  const int64_t groups = op.Int("group");
  Require(groups > 0 && x.dims[1] % groups == 0 && weights.dims[0] == x.dims[1], "weights of ",
          weights.dims, " in ", groups, " groups do not suit ", x.dims);
  const Dims extra = Setting(op, "output_padding", w.rank(), 0);
  Dims wanted = Bounded(op.Ints("output_shape"));
  if (wanted.size() == w.rank() + 2) wanted = Sublist(wanted, 2);
  Require(wanted.empty() || wanted.size() == w.rank(), "output_shape cannot be ", wanted);
  Dims before;
  Dims after;
  for (size_t i = 0; i < w.rank(); ++i) {
    const int64_t stretched = NumElements({x.dims[2 + i], w.strides[i]});
    w.output.push_back(stretched - w.strides[i] + w.Extent(i));
    const int64_t total = w.output[i] + extra[i] - (wanted.empty() ? stretched : wanted[i]);
    if (!wanted.empty() || op.Text("auto_pad").starts_with("SAME")) {
      SharePadding(op, i, std::max<int64_t>(total, 0), w);
      w.after[i] = total - w.before[i];
    }
    before.push_back(-w.before[i]);
    after.push_back(extra[i] - w.after[i]);
  }
  const int64_t channels = NumElements({weights.dims[1], groups});
  const Array y = PadSpatially(Convolve(op, x, nullptr, w, Dims(w.rank()), channels), before, after,
                               Scalar(0, x.dtype));
  return {op.Has(2) ? y + Along(Reshape(op.In(2), {channels}), 1, y.rank()) : y};
}

// [N, C, output..., kernel...]. With ceil_mode, the last window may reach beyond the pads.
Array Windows(const Array& x, const Window& w, const Tensor& padding) {
  Dims after;
  for (size_t i = 0; i < w.rank(); ++i) {
    const int64_t reach = (w.output[i] - 1) * w.strides[i] + w.Extent(i);
    after.push_back(std::max<int64_t>(reach - w.before[i] - x.dims[2 + i], 0));
  }
  Array y = PadSpatially(x, w.before, after, padding);
  y.dims = Joined(OutputDims(x, x.dims[1], w), w.kernel);
  for (size_t i = 0; i < w.rank(); ++i) {
    y.strides.push_back(y.strides[2 + i] * w.dilations[i]);
    y.strides[2 + i] *= w.strides[i];
  }
  return y;
}

Array FoldWindows(Aclnn reduction, const Array& windows) {
  const int64_t rank = windows.rank() / 2 + 1;
  return Reshape(Reduce(reduction, windows, Sequential(rank, windows.rank())),
                 Sublist(windows.dims, 0, rank));
}

Array SumWindows(const Array& x, const Window& w) {
  return FoldWindows(kReduceSum, Windows(x, w, Scalar(0, x.dtype)));
}

// Whether CANN's two-dimensional pools take this window.
bool IsPlain(const Op& op, const Window& w) {
  const auto fits = [&](size_t i) { return 2 * std::max(w.before[i], w.after[i]) <= w.kernel[i]; };
  return w.rank() == 2 && w.is_dense() && op.Int("ceil_mode", 0) == 0 && fits(0) && fits(1);
}

// The index of the first element that equals its window's maximum, or is NaN.
Array MaxIndices(const Op& op, const Window& w, const Array& windows, const Array& maxima) {
  const Array& x = op.In(0);
  const Array all = Iota(op.builder, x.size());
  const Tensor last = Tensor::FromInts(DType::kInt64, {}, {x.size() - 1});
  const Array wins =
      Map(kLogicalOr, {Equal(windows, Reshape(maxima, Joined(maxima.dims, Dims(w.rank(), 1)))),
                       Not(Equal(windows, windows))});
  Array indices = FoldWindows(
      kAmin, Where(wins, Windows(Reshape(all, x.dims), w, last), op.builder.Constant(last)));
  if (op.Int("storage_order", 0) == 0) return indices;
  Dims dims = x.dims;
  Dims order = Sequential(0, x.rank());
  std::reverse(dims.begin() + 2, dims.end());
  std::reverse(order.begin() + 2, order.end());
  return Take(Reshape(Permute(Reshape(all, dims), order), all.dims), 0, indices);
}

Items MaxPool(const Op& op) {
  const Array& x = op.In(0);
  const Window w = SlidingWindow(op, op.Ints("kernel_shape"));
  if (IsPlain(op, w) && Takes(kMaxPool, x) && !op.node.has_output(1)) {
    const Array y = op.builder.Uninitialized(x.dtype, OutputDims(x, x.dims[1], w));
    // Unlike a convolution's, these pads are in ONNX's order.
    op.builder.Launch(kMaxPool, {ChannelsFirst(x), w.kernel, w.strides, 0,
                                 Joined(w.before, w.after), w.dilations, 0, Out(ChannelsFirst(y))});
    return {y};
  }
  const Array windows = Windows(x, w, Extreme(x.dtype, false));
  const Array y = FoldWindows(kAmax, windows);
  return op.node.has_output(1) ? Items{y, MaxIndices(op, w, windows, y)} : Items{y};
}

Items AveragePool(const Op& op) {
  const Array& x = op.In(0);
  const Window w = SlidingWindow(op, op.Ints("kernel_shape"));
  const bool count_pads = op.Int("count_include_pad", 0) != 0;
  // In float16, aclnnAvgPool2d would round the sum or the divisor's inverse to that type.
  const Array wide = Widen(x);
  if (IsPlain(op, w) && w.before == w.after && Takes(kAvgPool2d, wide)) {
    const Array y = op.builder.Uninitialized(wide.dtype, OutputDims(x, x.dims[1], w));
    op.builder.Launch(kAvgPool2d, {ChannelsFirst(wide), w.kernel, w.strides, w.before, false,
                                   count_pads, 0, 0, Out(ChannelsFirst(y))});
    return {Cast(y, x.dtype)};
  }
  Window counted = w;
  Dims plane = Joined({1, 1}, Sublist(x.dims, 2));
  for (size_t i = 0; count_pads && i < w.rank(); ++i) {
    plane[2 + i] += w.before[i] + w.after[i];
    counted.before[i] = 0;
  }
  return {
      Cast(SumWindows(wide, w) / SumWindows(BroadcastTo(Like(wide, 1), plane), counted), x.dtype)};
}

Items LpPool(const Op& op) {
  const double p = op.node.opset < 2 ? op.Float("p") : static_cast<double>(op.Int("p"));
  const Array powers = Pow(Abs(op.In(0)), p);
  return {Pow(op.Is("LpPool") ? SumWindows(powers, SlidingWindow(op, op.Ints("kernel_shape")))
                              : Reduce(kReduceSum, powers, Sequential(2, powers.rank())),
              1 / p)};
}

Items GlobalPool(const Op& op) {
  return {Reduce(op.Is("GlobalMaxPool") ? kAmax : kMean, op.In(0), Sequential(2, op.In(0).rank()))};
}

// A pool along the channels.
Items Lrn(const Op& op) {
  const Array& x = op.In(0);
  const int64_t size = Bounded({op.Int("size")})[0];
  Require(size > 0, "size is ", size);
  const Dims plane = {x.dim(1), NumElements(Sublist(x.dims, 2))};
  const Window w{{size, 1}, {1, 1}, {1, 1}, {(size - 1) / 2, 0}, {size / 2, 0}, plane};
  const Array sums = Reshape(SumWindows(Reshape(x * x, Joined({x.dims[0], 1}, plane)), w), x.dims);
  return {x / Pow(sums * (op.Float("alpha") / static_cast<double>(size)) + op.Float("bias"),
                  op.Float("beta"))};
}

// clang-format off
constexpr Lowering kWindowLowerings[] = {
    {"Conv", Conv}, {"ConvTranspose", ConvTranspose, kWiden}, {"MaxPool", MaxPool},
    {"AveragePool", AveragePool}, {"LpPool", LpPool, kWiden}, {"GlobalLpPool", LpPool, kWiden},
    {"GlobalMaxPool", GlobalPool}, {"GlobalAveragePool", GlobalPool}, {"LRN", Lrn, kWiden}};
// clang-format on

}  // namespace

std::span<const Lowering> WindowLowerings() { return kWindowLowerings; }

}  // namespace assay::ascend
