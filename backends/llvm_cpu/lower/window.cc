#include "assay/backends/llvm_cpu/lower/window.h"

#include <algorithm>

namespace assay::llvm_cpu {
namespace {

Dims ReadList(const Op& op, const char* key, size_t count, int64_t least) {
  Dims list = op.Ints(key, Dims(count, least));
  Expect(list.size() == count, key, " should have ", count, " numbers");
  for (const int64_t number : Bounded(list)) Expect(number >= least, key, " has ", number);
  return list;
}

Window Read(const Op& op, const Dims& sizes, const Dims& kernel) {
  const size_t rank = Bounded(sizes).size();
  Expect(kernel.size() == rank && op.Ints("kernel_shape", kernel) == kernel &&
             std::ranges::all_of(Bounded(kernel), [](int64_t size) { return size > 0; }),
         "kernel ", kernel, " does not fit spatial shape ", sizes, " or kernel_shape");
  const Dims pads = ReadList(op, "pads", 2 * rank, 0);
  return {.kernel = kernel,
          .strides = ReadList(op, "strides", rank, 1),
          .dilations = ReadList(op, "dilations", rank, 1),
          .pads_begin = Part(pads, 0, rank),
          .pads_end = Part(pads, rank)};
}

std::string AutoPad(const Op& op) {
  return op.Choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

int64_t Span(const Window& window, size_t axis) {
  return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

void SplitPadding(Window& window, size_t axis, int64_t total, bool extra_at_end) {
  const int64_t half = total >> 1;
  window.pads_begin[axis] = extra_at_end ? half : total - half;
  window.pads_end[axis] = total - window.pads_begin[axis];
}

}  // namespace

Window Window::Over(const Op& op, const Dims& input, const Dims& kernel) {
  Window window = Read(op, input, kernel);
  window.input = input;
  const std::string auto_pad = AutoPad(op);
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t span = Span(window, axis);
    if (auto_pad != "NOTSET") {
      const int64_t needed =
          ((input[axis] + stride - 1) / stride - 1) * stride + span - input[axis];
      SplitPadding(window, axis, auto_pad == "VALID" ? 0 : std::max<int64_t>(needed, 0),
                   auto_pad == "SAME_UPPER");
    }
    const bool round_up = op.Flag("ceil_mode") && auto_pad == "NOTSET";
    const int64_t room = window.Padded()[axis] - span + (round_up ? stride - 1 : 0);
    Expect(room >= -stride, "kernel ", kernel, " is larger than the padded input ", input);
    int64_t count = (room + stride) / stride;
    // No window starts in the padding at the end.
    if (round_up && (count - 1) * stride >= input[axis] + window.pads_begin[axis]) --count;
    window.output.push_back(count);
  }
  return window;
}

Window Window::Transposed(const Op& op, const Dims& output, const Dims& kernel) {
  Window window = Read(op, output, kernel);
  window.output = output;
  const std::string auto_pad = AutoPad(op);
  const Dims extra = ReadList(op, "output_padding", output.size(), 0);
  Dims wanted = op.Ints("output_shape", {});
  if (wanted.size() == output.size() + 2) wanted = Part(wanted, 2);
  Expect(wanted.empty() || Bounded(wanted).size() == output.size(),
         "output_shape has the wrong rank");
  for (size_t axis = 0; axis < output.size(); ++axis) {
    const int64_t full =
        (output[axis] - 1) * window.strides[axis] + Span(window, axis) + extra[axis];
    int64_t size = full - window.pads_begin[axis] - window.pads_end[axis];
    if (!wanted.empty() || auto_pad.starts_with("SAME")) {
      size = wanted.empty() ? output[axis] * window.strides[axis] : wanted[axis];
      // What is wanted beyond the full size is added at the end.
      SplitPadding(window, axis, std::max<int64_t>(full - size, 0), auto_pad == "SAME_UPPER");
    }
    window.input.push_back(size);
  }
  return window;
}

Dims Window::Padded() const {
  Dims padded = input;
  for (size_t axis = 0; axis < input.size(); ++axis)
    padded[axis] += pads_begin[axis] + pads_end[axis];
  return padded;
}

Index Window::Source(const Index& window, const Index& tap) const {
  Index source;
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    source.push_back(window[axis] * strides[axis] + tap[axis] * dilations[axis] - pads_begin[axis]);
  }
  return source;
}

Window::Covering Window::Inverse(const Index& position, const Index& tap) const {
  Covering covering{.exists = Bool(true)};
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const Expr start = position[axis] + pads_begin[axis] - tap[axis] * dilations[axis];
    covering.window.push_back(start / strides[axis]);
    covering.exists = covering.exists && start % strides[axis] == 0;
  }
  covering.exists = covering.exists && Inside(covering.window, output);
  return covering;
}

}  // namespace assay::llvm_cpu
