// Pools and upsampling, which work on each plane of an image.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "assay/backends/ascend/simulator/operators/op.h"
#include "assay/backends/ascend/simulator/operators/window.h"

namespace assay::ascend::sim::operators {
namespace {

// One number serves both axes. Four are the two beginnings and then the two ends.
int64_t Nth(const Dims& numbers, size_t i, int64_t if_empty) {
  return numbers.empty() ? if_empty : numbers[i % numbers.size()];
}

Dims Plane(const Array& array) { return {array.dims.end() - 2, array.dims.end()}; }

Array& OutputWithPlane(Op& op, const Array& self, int64_t height, int64_t width) {
  Dims dims = self.dims;
  dims[self.rank() - 2] = height;
  dims[self.rank() - 1] = width;
  return op.Output("out", self.dtype, dims);
}

Array TaggedInput(const Op& op) {
  Array self = op.Input("self", kFloats, 3, 4);
  op.RequireFormat("self", ChannelsFirst(self.rank()));
  op.RequireFormat("out", ChannelsFirst(self.rank()));
  return self;
}

// The input positions in [begin, end) make one position of the output.
struct Range {
  int64_t begin;
  int64_t end;
  // This axis's factor in the divisor.
  int64_t count;
};

// `divide` gets each window's sum and its number of elements.
void Average(const Array& self, const std::vector<Range> (&ranges)[2],
             const std::function<double(double, double)>& divide, Array& out) {
  const Dims plane = Plane(self);
  Number* next = out.data.data();
  for (int64_t i = 0; i < self.Count(0, self.rank() - 2); ++i) {
    for (const Range& rows : ranges[0]) {
      for (const Range& columns : ranges[1]) {
        double sum = 0;
        for (int64_t y = rows.begin; y < rows.end; ++y) {
          for (int64_t x = columns.begin; x < columns.end; ++x) {
            sum += self.data[(i * plane[0] + y) * plane[1] + x].real;
          }
        }
        next++->real = divide(sum, static_cast<double>(rows.count * columns.count));
      }
    }
  }
}

bool PoolsInHalves(const Op& op, DType dtype) {
  const int64_t math = op.Int("cubeMathType", 0, 3);
  if (dtype != DType::kFloat32) return dtype == DType::kFloat16;
  if (op.chip().cube_has_float32) {
    Require(math == 0 || math == 2, "float32 needs cubeMathType 0 or 2");
  } else {
    Require(math == 1 || math == 2, "on the ", op.chip().name,
            ", float32 needs cubeMathType 1 or 2");
  }
  return math != 0;
}

// The axis of an upsampled tensor's height. That of its width follows.
int HeightAxis(const Op& op) {
  const bool channels_last = op.Tensors("self").front().format == ACL_FORMAT_NHWC;
  op.RequireFormat("self", channels_last ? ACL_FORMAT_NHWC : ACL_FORMAT_NCHW);
  op.RequireFormat("out", channels_last ? ACL_FORMAT_NHWC : ACL_FORMAT_NCHW);
  return channels_last ? 1 : 2;
}

Array& UpsampledOutput(Op& op, const Array& self, int height_axis) {
  Require(self.Count(1, 4) > 0, "only the batch of ", self.dims, " may be empty");
  Dims dims = self.dims;
  std::ranges::copy(op.Ints("outputSize", {2}, 1), dims.begin() + height_axis);
  return op.Output("out", self.dtype, dims);
}

// Resizes one axis. `source` is where each new position lies among the old ones.
Array Resample(const Array& from, int axis, const std::vector<double>& source, bool linear) {
  const Lines lines(from, axis);
  const int64_t length = std::ssize(source);
  Array to = {from.dtype, from.dims, std::vector<Number>(lines.count * length)};
  to.dims[axis] = length;
  for (int64_t i = 0; i < length; ++i) {
    const double at = std::clamp(source[i], 0.0, static_cast<double>(lines.length - 1));
    const auto before = static_cast<int64_t>(at);
    const double share = linear ? at - std::floor(at) : 0;
    for (int64_t line = 0; line < lines.count; ++line) {
      Number x = from.data[lines.At(line, before)];
      if (share > 0) {
        x.real = (1 - share) * x.real + share * from.data[lines.At(line, before + 1)].real;
      }
      to.data[lines.At(line, i, length)] = x;
    }
  }
  return to;
}

}  // namespace

void AvgPool2d(Op& op) {
  Array self = TaggedInput(op);
  Require(self.size() > 0, "self is empty");
  const bool in_halves = PoolsInHalves(op, self.dtype);
  const Dims kernel = op.Ints("kernelSize", {1, 2}, 1);
  const Dims strides = op.Ints("strides", {0, 1, 2}, 1);
  const Dims pads = op.Ints("paddings", {1, 2}, 0);
  const Dims plane = Plane(self);
  WindowAxis window[2];
  for (size_t i = 0; i < 2; ++i) {
    const int64_t size = Nth(kernel, i, 0);
    window[i] = {size, Nth(strides, i, size), Nth(pads, i, 0), Nth(pads, i, 0)};
    Require(window[i].pad_begin <= size / 2, "the paddings ", pads, " pass half the kernel");
  }
  Array& out = OutputWithPlane(op, self, window[0].Places(plane[0], op.Flag("ceilMode")),
                               window[1].Places(plane[1], op.Flag("ceilMode")));
  if (op.planning()) return;
  const bool count_pads = op.Flag("countIncludePad");
  std::vector<Range> ranges[2];
  for (size_t i = 0; i < 2; ++i) {
    for (int64_t place = 0; place < Plane(out)[i]; ++place) {
      const int64_t begin = place * window[i].stride - window[i].pad_begin;
      const int64_t end = std::min(begin + window[i].kernel, plane[i] + window[i].pad_end);
      Range range = {std::max<int64_t>(begin, 0), std::min(end, plane[i]), end - begin};
      if (!count_pads) range.count = range.end - range.begin;
      ranges[i].push_back(range);
    }
  }
  const auto half = [&](double x) { return op.chip().Round(DType::kFloat16, x); };
  if (in_halves) {
    for (Number& x : self.data) x.real = half(x.real);
  }
  const auto divisor = static_cast<double>(op.Int("divisorOverride"));
  const auto divide = [&](double sum, double count) {
    if (divisor != 0) count = divisor;
    if (!in_halves) return sum / count;
    // The cube unit multiplies by the inverse of a fixed divisor. A varying one takes a second
    // step.
    return half(count_pads || divisor != 0 ? sum * half(1 / count) : half(sum) / count);
  };
  Average(self, ranges, divide, out);
}

void AdaptiveAvgPool2d(Op& op) {
  const Array self = TaggedInput(op);
  const Dims plane = Plane(self);
  Require(NumElements(plane) > 0, "the plane of ", self.dims, " is empty");
  const Dims size = op.Ints("outputSize", {2}, 1);
  Array& out = OutputWithPlane(op, self, size[0], size[1]);
  if (op.planning()) return;
  std::vector<Range> ranges[2];
  for (size_t i = 0; i < 2; ++i) {
    for (int64_t place = 0; place < size[i]; ++place) {
      const int64_t begin = place * plane[i] / size[i];
      const int64_t end = ((place + 1) * plane[i] + size[i] - 1) / size[i];
      ranges[i].push_back({begin, end, end - begin});
    }
  }
  Average(self, ranges, std::divides(), out);
}

void MaxPool(Op& op) {
  const Array self = op.Input("self", op.chip().max_pool_has_float32 ? kF32 | kF16 : kF16, 3, 4);
  if (op.Tensors("self").front().format != ACL_FORMAT_ND) {
    op.RequireFormat("self", ChannelsFirst(self.rank()));
  }
  op.Int("autoPad", 0, 0);
  op.Ints("dilations", {0, 1, 2, 4}, 1, 1);
  const Dims kernel = op.Ints("kernelShape", {1, 2}, 1);
  const Dims strides = op.Ints("strides", {0, 1, 2}, 1);
  const Dims pads = op.Ints("pads", {0, 1, 2, 4}, 0);
  const Dims plane = Plane(self);
  Dims places;
  std::vector<WindowAxis> window;
  for (size_t i = 0; i < 2; ++i) {
    const WindowAxis axis = {Nth(kernel, i, 0), Nth(strides, i, 1), Nth(pads, i, 0),
                             Nth(pads, i + 2, 0)};
    Require(axis.pad_begin + axis.pad_end <= axis.kernel, "the pads ", pads, " pass the kernel");
    places.push_back(axis.Places(plane[i], op.Flag("ceilMode")));
    window.push_back(axis);
  }
  Array& out = OutputWithPlane(op, self, places[0], places[1]);
  if (op.planning()) return;
  const std::vector<Dims> taps = Taps(window, plane, places);
  const int64_t count = NumElements(places);
  for (int64_t i = 0; i < std::ssize(out.data); ++i) {
    const Number* image = self.data.data() + i / count * plane[0] * plane[1];
    double largest = -std::numeric_limits<double>::infinity();
    for (const Dims& tap : taps) {
      const int64_t at = tap[i % count];
      if (at >= 0 && (image[at].real > largest || std::isnan(image[at].real))) {
        largest = image[at].real;
      }
    }
    out.data[i].real = largest;
  }
}

void UpsampleNearest2d(Op& op) {
  Array image = op.Input("self", kFloats | kF64 | kU8, 4, 4);
  const int height_axis = HeightAxis(op);
  Array& out = UpsampledOutput(op, image, height_axis);
  if (op.planning()) return;
  for (const int axis : {height_axis, height_axis + 1}) {
    std::vector<double> source;
    for (int64_t i = 0; i < out.dims[axis]; ++i) {
      const int64_t nearest = i * image.dims[axis] / out.dims[axis];
      source.push_back(static_cast<double>(nearest));
    }
    image = Resample(image, axis, source, /*linear=*/false);
  }
  out = image;
}

void UpsampleBilinear2d(Op& op) {
  Array image = op.Input("self", kFloats, 4, 4);
  const int height_axis = HeightAxis(op);
  Array& out = UpsampledOutput(op, image, height_axis);
  const double scales[] = {op.Float("scalesH"), op.Float("scalesW")};
  Require(scales[0] >= 0 && scales[1] >= 0, "a scale is negative or NaN");
  if (op.planning()) return;
  const bool align_corners = op.Flag("alignCorners");
  for (const int axis : {height_axis, height_axis + 1}) {
    const auto from = static_cast<double>(image.dims[axis]);
    const auto to = static_cast<double>(out.dims[axis]);
    const double scale = scales[axis - height_axis];
    const double step = scale > 0 ? 1 / scale : from / to;
    std::vector<double> source;
    for (int64_t place = 0; place < out.dims[axis]; ++place) {
      const auto i = static_cast<double>(place);
      source.push_back(align_corners ? i * (from - 1) / std::max(to - 1, 1.0)
                                     : (i + 0.5) * step - 0.5);
    }
    image = Resample(image, axis, source, /*linear=*/true);
  }
  out = image;
}

}  // namespace assay::ascend::sim::operators
