#include "assay/backends/reference/kernels/window.h"

#include <algorithm>
#include <utility>

#include "assay/backends/reference/kernels/arithmetic.h"

namespace assay::reference {
namespace {

// The upper limit keeps all the arithmetic on these within 64 bits.
Ints Bounded(Ints numbers, int64_t least, const char* what) {
  for (const int64_t number : numbers) {
    Require(number >= least && number < int64_t{1} << 30, what, " is out of range: ", numbers);
  }
  return numbers;
}

Window ReadAttributes(const Call& call, size_t rank, const Dims& kernel) {
  Require(kernel.size() == rank, "the kernel ", kernel, " does not have ", rank, " axes");
  const Ints pads = Bounded(call.IntList("pads", 2 * rank, 0), 0, "pads");
  return {.kernel = Bounded(kernel, 1, "the kernel's shape"),
          .strides = Bounded(call.IntList("strides", rank, 1), 1, "strides"),
          .dilations = Bounded(call.IntList("dilations", rank, 1), 1, "dilations"),
          .pads_before = SubDims(pads, 0, rank),
          .pads_after = SubDims(pads, rank)};
}

std::string_view AutoPad(const Call& call) {
  return call.Choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

int64_t Extent(const Window& window, size_t axis) {
  return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

// An odd one goes to the end for SAME_UPPER, and otherwise to the beginning.
void SplitPadding(int64_t total, std::string_view auto_pad, size_t axis, Window& window) {
  total = std::max<int64_t>(total, 0);
  window.pads_before[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
  window.pads_after[axis] = total - window.pads_before[axis];
}

}  // namespace

Window Window::Over(const Call& call, const Dims& image, const Dims& kernel) {
  Window window = ReadAttributes(call, image.size(), kernel);
  window.image = image;
  const std::string_view auto_pad = AutoPad(call);
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t extent = Extent(window, axis);
    if (auto_pad == "VALID") SplitPadding(0, auto_pad, axis, window);
    if (auto_pad.starts_with("SAME")) {
      const int64_t count = CeilDiv(image[axis], stride);
      SplitPadding((count - 1) * stride + extent - image[axis], auto_pad, axis, window);
    }
    const int64_t image_end = window.pads_before[axis] + image[axis];
    const int64_t room = image_end + window.pads_after[axis] - extent;
    int64_t count = FloorDiv(room, stride) + 1;
    // Under auto_pad, the specification's formulas give the same size with or without ceil_mode.
    if (call.Flag("ceil_mode") && auto_pad == "NOTSET") {
      count = CeilDiv(room, stride) + 1;
      if ((count - 1) * stride >= image_end) --count;
    }
    Require(count >= 0, "the kernel ", kernel, " does not fit the image ", image);
    window.positions.push_back(count);
  }
  return window;
}

Window Window::From(const Call& call, const Dims& positions, const Dims& kernel) {
  const size_t rank = positions.size();
  Window window = ReadAttributes(call, rank, kernel);
  window.positions = Bounded(positions, 0, "the input's shape");
  const std::string_view auto_pad = AutoPad(call);
  const Ints extra = Bounded(call.IntList("output_padding", rank, 0), 0, "output_padding");
  Ints wanted = Bounded(call.IntList("output_shape"), 0, "output_shape");
  // Early exporters included the batch and the channels.
  if (wanted.size() == rank + 2) wanted = SubDims(wanted, 2);
  Require(wanted.empty() || wanted.size() == rank, "output_shape does not have ", rank, " axes");
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t full = stride * (positions[axis] - 1) + extra[axis] + Extent(window, axis);
    int64_t size = full;
    if (!wanted.empty()) {
      size = wanted[axis];
    } else if (auto_pad.starts_with("SAME")) {
      size = positions[axis] * stride;
    } else if (auto_pad == "NOTSET") {
      size -= window.pads_before[axis] + window.pads_after[axis];
    }
    if (!wanted.empty() || auto_pad != "NOTSET") SplitPadding(full - size, auto_pad, axis, window);
    window.image.push_back(size);
  }
  return window;
}

Ints Window::Sources(int64_t tap) const {
  const Ints tap_at = Coordinates(tap, kernel);
  Ints sources = {0};
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t first = tap_at[axis] * dilations[axis] - pads_before[axis];
    Ints longer;
    for (const int64_t outer : sources) {
      for (int64_t i = 0; i < positions[axis]; ++i) {
        const int64_t at = first + i * strides[axis];
        if (outer == kBeyondPadding || at >= image[axis] + pads_after[axis]) {
          longer.push_back(kBeyondPadding);
        } else if (outer == kPadding || at < 0 || at >= image[axis]) {
          longer.push_back(kPadding);
        } else {
          longer.push_back(outer * image[axis] + at);
        }
      }
    }
    sources = std::move(longer);
  }
  return sources;
}

Dims SpatialDims(const Array& x) {
  Require(x.rank() > 2, x, " has no spatial axis");
  return SubDims(x.dims(), 2);
}

}  // namespace assay::reference
