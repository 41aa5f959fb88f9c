// Convolutions, as one matrix product over the channels for each tap of the kernel.
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"
#include "assay/backends/reference/kernels/product.h"
#include "assay/backends/reference/kernels/sampling.h"
#include "assay/backends/reference/kernels/window.h"

namespace assay::reference {
namespace {

Dims KernelDims(const Call& call, const Array& w) {
  Dims kernel = SpatialDims(w);
  const Ints declared = call.IntList("kernel_shape");
  Require(declared.empty() || declared == kernel, "kernel_shape is ", declared, " but W is ", w);
  return kernel;
}

// The weights of one group at one tap: rows are W's first axis, and columns its second.
Matrix<double> WeightsAt(const Array& w, int64_t groups, int64_t group, int64_t tap) {
  const int64_t taps = NumElements(SpatialDims(w));
  const int64_t rows = w.dim(0) / groups;
  const int64_t row_size = w.dim(1) * taps;
  return {&w.reals()[group * rows * row_size + tap], rows, w.dim(1), row_size, taps};
}

// What Conv and DeformConv share. `read(tap)` gives a function that, for a plane of x (counted
// over the batch and the channels), writes what lies under that tap at each position.
template <typename Reader>
Array Correlate(const Call& call, const Array& x, const Array& w, const Window& window,
                const Reader& read) {
  RequireSameType(x, w);
  const int64_t groups = call.Int("group");
  const int64_t channels = w.dim(1);
  Require(groups > 0 && CheckedProduct(channels, groups) == x.dim(1) && w.dim(0) % groups == 0,
          "W ", w.dims(), " does not fit X ", x.dims(), " in ", groups, " groups");
  Array y(x.dtype(), Joined({x.dim(0), w.dim(0)}, window.positions));
  if (y.size() == 0 || w.size() == 0) return y;
  const int64_t positions = NumElements(window.positions);
  const int64_t maps = w.dim(0) / groups;
  std::vector<double> patch(NumElements({channels, positions}));
  for (int64_t tap = 0; tap < NumElements(window.kernel); ++tap) {
    const auto read_plane = read(tap);
    for (int64_t i = 0; i < x.dim(0) * groups; ++i) {
      for (int64_t c = 0; c < channels; ++c) read_plane(i * channels + c, &patch[c * positions]);
      MultiplyAdd(WeightsAt(w, groups, i % groups, tap), {patch.data(), channels, positions},
                  &y.mutable_reals()[i * maps * positions]);
    }
  }
  return y;
}

Results Conv(const Call& call) {
  return AddChannelBias(Convolve(call, call[0], call[1]), call.Optional(2));
}

Results DeformConv(const Call& call) {
  const Array& x = call[0];
  const Window window = Window::Over(call, SpatialDims(x), KernelDims(call, call[1]));
  const int64_t rank = std::ssize(window.image);
  const int64_t taps = NumElements(window.kernel);
  const int64_t positions = NumElements(window.positions);
  const int64_t groups = call.Int("offset_group");
  Require(groups > 0 && x.dim(1) % groups == 0, "offset_group does not divide the channels");
  const int64_t masks = CheckedProduct(groups, taps);
  RequireDims(call[2], Joined({x.dim(0), CheckedProduct(masks, rank)}, window.positions), "offset");
  if (call.Has(4)) RequireDims(call[4], Joined({x.dim(0), masks}, window.positions), "mask");

  const Array y = Correlate(call, x, call[1], window, [&](int64_t tap) {
    return [&, tap, tap_at = Coordinates(tap, window.kernel)](int64_t plane, double* out) {
      const int64_t mask = plane / (x.dim(1) / groups) * taps + tap;
      std::vector<Blend> blends(rank);
      for (int64_t i = 0; i < positions; ++i) {
        const Ints at = Coordinates(i, window.positions);
        for (int64_t axis = 0; axis < rank; ++axis) {
          const int64_t regular = at[axis] * window.strides[axis] - window.pads_before[axis] +
                                  tap_at[axis] * window.dilations[axis];
          const double offset = call[2].reals()[(mask * rank + axis) * positions + i];
          blends[axis] = LinearBlend(regular + offset);
        }
        out[i] =
            Sample(x, plane, blends) * (call.Has(4) ? call[4].reals()[mask * positions + i] : 1);
      }
    };
  });
  return AddChannelBias(y, call.Optional(3));
}

// The reverse of reading under a tap.
template <typename T>
void AddUnderTap(const T* values, const Ints& sources, T* plane) {
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] >= 0) plane[sources[i]] = kPlus(plane[sources[i]], values[i]);
  }
}

Results ConvTranspose(const Call& call) {
  const Array& x = call[0];
  const Array& w = call[1];
  RequireSameType(x, w);
  const Window window = Window::From(call, SpatialDims(x), KernelDims(call, w));
  const int64_t groups = call.Int("group");
  Require(groups > 0 && w.dim(0) == x.dim(1) && w.dim(0) % groups == 0, "W ", w.dims(),
          " does not fit X ", x.dims(), " in ", groups, " groups");
  const int64_t channels = x.dim(1) / groups;
  const int64_t maps = w.dim(1);
  Array y(x.dtype(), Joined({x.dim(0), CheckedProduct(maps, groups)}, window.image));
  const int64_t positions = NumElements(window.positions);
  const int64_t image = NumElements(window.image);
  const int64_t taps = x.size() == 0 || y.size() == 0 ? 0 : NumElements(window.kernel);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Ints sources = window.Sources(tap);
    for (int64_t i = 0; i < x.dim(0) * groups; ++i) {
      std::vector<double> patch(NumElements({maps, positions}));
      MultiplyAdd(WeightsAt(w, groups, i % groups, tap).Transposed(),
                  {&x.reals()[i * channels * positions], channels, positions}, patch.data());
      for (int64_t m = 0; m < maps; ++m) {
        AddUnderTap(&patch[m * positions], sources, &y.mutable_reals()[(i * maps + m) * image]);
      }
    }
  }
  return AddChannelBias(y, call.Optional(2));
}

Results Col2Im(const Call& call) {
  const Array& x = call[0];
  const Dims image = call.IntsOf(1);
  const int64_t image_size = NumElements(image);
  const Window window = Window::Over(call, image, call.IntsOf(2));
  const int64_t taps = NumElements(window.kernel);
  const int64_t positions = NumElements(window.positions);
  const int64_t channels = x.dim(1) / taps;
  RequireDims(x, {x.dim(0), channels * taps, positions}, "the input");
  Array y(x.dtype(), Joined({x.dim(0), channels}, image));
  if (x.size() == 0) return y;
  WithNumberType(x.dtype(), [&]<typename T>(T) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const Ints sources = window.Sources(tap);
      for (int64_t plane = 0; plane < x.dim(0) * channels; ++plane) {
        AddUnderTap(x.as<T>().data() + (plane * taps + tap) * positions, sources,
                    y.mutable_as<T>().data() + plane * image_size);
      }
    }
  });
  return y;
}

constexpr Kernel kConvolutionKernels[] = {
    {"Col2Im", Col2Im},
    {"Conv", Conv},
    {"ConvTranspose", ConvTranspose},
    {"DeformConv", DeformConv},
};

}  // namespace

Array Convolve(const Call& call, const Array& x, const Array& w) {
  const Window window = Window::Over(call, SpatialDims(x), KernelDims(call, w));
  const int64_t image = NumElements(window.image);
  return Correlate(call, x, w, window, [&](int64_t tap) {
    return [&, sources = window.Sources(tap)](int64_t plane, double* out) {
      const double* in = x.reals().data() + plane * image;
      for (const int64_t source : sources) *out++ = source >= 0 ? in[source] : 0;
    };
  });
}

Array AddChannelBias(const Array& y, const Array* bias) {
  if (bias == nullptr) return y;
  RequireDims(*bias, {y.dim(1)}, "the bias");
  return Add(y, AlignedAt(*bias, 1, y.rank()));
}

std::span<const Kernel> ConvolutionKernels() { return kConvolutionKernels; }

}  // namespace assay::reference
