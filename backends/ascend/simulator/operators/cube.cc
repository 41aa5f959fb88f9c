// Operators of the cube unit: matrix products and convolutions.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "assay/backends/ascend/simulator/operators/op.h"
#include "assay/backends/ascend/simulator/operators/window.h"

namespace assay::ascend::sim::operators {
namespace {

enum CubeMath { kKeepDtype, kAllowDownPrecision, kUseFp16, kUseHf32, kUseFp32Add };

// Sources give HF32 10 or 11 bits after the point. This is the coarser.
double RoundToHf32(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(mantissa, 11)), exponent - 11);
}

DType Mix(DType a, DType b) {
  Require((a == DType::kBFloat16) == (b == DType::kBFloat16), a, " does not mix with ", b);
  return Promote(a, b);
}

// Drops the bits that cubeMathType lets the cube unit drop. Returns the type that the result is
// rounded to.
DType FeedCube(const Op& op, Array& a, Array& b, CubeMath last) {
  const DType dtype = Mix(a.dtype, b.dtype);
  const int64_t math = op.Int("cubeMathType", kKeepDtype, last);
  Require(math != kUseFp16 || dtype != DType::kBFloat16, "cubeMathType 2 is not for bfloat16");
  Require(math != kUseHf32 || dtype == DType::kFloat32, "cubeMathType 3 is only for float32");
  if (dtype != DType::kFloat32) return dtype;
  const Chip& chip = op.chip();
  Require(chip.cube_has_float32 || math == kAllowDownPrecision || math == kUseFp16, "on the ",
          chip.name, ", float32 needs cubeMathType 1 or 2");
  if (math == kKeepDtype || math == kUseFp32Add) return dtype;
  const bool in_halves = math == kUseFp16 || !chip.cube_has_float32;
  for (Array* operand : {&a, &b}) {
    for (Number& x : operand->data)
      x.real = in_halves ? chip.Round(DType::kFloat16, x.real) : RoundToHf32(x.real);
  }
  return in_halves ? DType::kFloat16 : dtype;
}

// c[m, n] += a[m, k] * b[k, n], all dense. Large models spend their time here.
void MultiplyAdd(const double* a, const double* b, double* __restrict c, int64_t m, int64_t k,
                 int64_t n) {
  // A block of b this large stays in the cache while every row of a passes over it.
  constexpr int64_t kDepth = 64;
  constexpr int64_t kWidth = 256;
  for (int64_t left = 0; left < n; left += kWidth) {
    const int64_t right = std::min(n, left + kWidth);
    for (int64_t top = 0; top < k; top += kDepth) {
      const int64_t bottom = std::min(k, top + kDepth);
      for (int64_t i = 0; i < m; ++i) {
        double* sums = c + i * n;
        int64_t p = top;
        for (; p + 4 <= bottom; p += 4) {
          const double* x = a + i * k + p;
          const double* y = b + p * n;
          for (int64_t j = left; j < right; ++j) {
            sums[j] += x[0] * y[j] + x[1] * y[n + j] + x[2] * y[2 * n + j] + x[3] * y[3 * n + j];
          }
        }
        for (; p < bottom; ++p) {
          for (int64_t j = left; j < right; ++j) {
            sums[j] += a[i * k + p] * b[p * n + j];
          }
        }
      }
    }
  }
}

// GCC does not vectorise accesses through a union.
void MultiplyAdd(const Number* a, const Number* b, Number* c, int64_t m, int64_t k, int64_t n) {
  static_assert(sizeof(Number) == sizeof(double));
  MultiplyAdd(reinterpret_cast<const double*>(a), reinterpret_cast<const double*>(b),
              reinterpret_cast<double*>(c), m, k, n);
}

void Transpose(Array& matrix) {
  std::swap(matrix.dims[0], matrix.dims[1]);
  if (!matrix.data.empty()) matrix.data = matrix.Pick(Offsets(matrix.dims, {1, matrix.dims[0]}));
}

Array& MatrixProduct(Op& op, Array a, Array b) {
  const DType dtype = FeedCube(op, a, b, kUseFp32Add);
  const int a_batch_rank = std::max(a.rank() - 2, 0);
  const int b_batch_rank = std::max(b.rank() - 2, 0);
  const int64_t m = a.rank() == 1 ? 1 : a.dims[a_batch_rank];
  const int64_t k = a.dims.back();
  const int64_t n = b.rank() == 1 ? 1 : b.dims.back();
  Require(b.dims[b_batch_rank] == k, "the shapes ", a.dims, " and ", b.dims, " do not multiply");
  const Dims a_batch(a.dims.begin(), a.dims.begin() + a_batch_rank);
  const Dims b_batch(b.dims.begin(), b.dims.begin() + b_batch_rank);
  const Dims batch = BroadcastDims(a_batch, b_batch);
  Dims dims = batch;
  if (a.rank() > 1) dims.push_back(m);
  if (b.rank() > 1) dims.push_back(n);
  Require((Only(op.TensorType("out")) & kFloats) != 0, "out has the unsupported dtype ",
          op.TensorType("out"));
  Array& out = op.Output("out", dtype, dims, Op::kConverted);
  if (op.planning()) return out;
  const Dims a_at = Offsets(batch, BroadcastStrides(a_batch, batch));
  const Dims b_at = Offsets(batch, BroadcastStrides(b_batch, batch));
  for (int64_t i = 0; i < std::ssize(a_at); ++i) {
    MultiplyAdd(a.data.data() + a_at[i] * m * k, b.data.data() + b_at[i] * k * n,
                out.data.data() + i * m * n, m, k, n);
  }
  return out;
}

std::vector<WindowAxis> ConvolutionWindow(const Op& op, const Array& weight, bool transposed) {
  const size_t axes = weight.rank() - 2;
  const Dims strides = op.Ints("stride", {axes}, 1);
  const Dims dilations = op.Ints("dilation", {axes}, 1);
  const bool uneven = axes == 2 || (axes == 1 && !transposed);
  const Dims pads =
      op.Ints("padding", {axes, uneven ? 2 * axes : axes}, 0, transposed ? kMaxAttribute : 255);
  // An axis's two pads are neighbours.
  const size_t each = pads.size() / axes;
  std::vector<WindowAxis> window;
  for (size_t i = 0; i < axes; ++i) {
    Require(weight.dims[2 + i] > 0, "the kernel is empty");
    window.push_back(
        {weight.dims[2 + i], strides[i], pads[each * i], pads[each * i + each - 1], dilations[i]});
  }
  return window;
}

void RequireAtMost(std::string_view what, int64_t number, int64_t most) {
  Require(number <= most, what, " is ", number, ", and at most ", most, " is supported");
}

// These are the limits of CANN's documents, which its first phase leaves to the kernels.
void CheckConvolutionLimits(const Chip& chip, const Array& input, const Array& weight,
                            const std::vector<WindowAxis>& window, bool transposed) {
  for (const Array* operand : {&input, &weight})
    RequireAtMost("a size", std::ranges::max(operand->dims), 1'000'000);
  const bool in_3d = window.size() == 3;
  Require(!in_3d || chip.convolution_3d_has_float32 || input.dtype != DType::kFloat32, "on the ",
          chip.name, ", three axes need float16");
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    RequireAtMost("the kernel's size", axis.kernel, chip.largest_convolution_kernel);
    if (transposed) RequireAtMost("a dilation", axis.dilation, 255);
    // The rest applies to height and width, and not to depth.
    if (in_3d && i == 0) continue;
    RequireAtMost("the image's size", input.dims[2 + i], chip.largest_convolved_image);
    if (transposed || in_3d)
      RequireAtMost("the kernel's size", axis.kernel, transposed ? 255 : 511);
    if (!in_3d) continue;
    RequireAtMost("a stride", axis.stride, 63);
    RequireAtMost("a dilation", axis.dilation, 255);
    RequireAtMost("a pad", axis.pad_begin, 255);
  }
}

Dims ConvolutionImage(const Op& op, const std::vector<WindowAxis>& window, const Dims& image,
                      bool transposed) {
  const Dims extra =
      transposed ? op.Ints("outputPadding", {window.size()}, 0) : op.Ints("outputPadding");
  Dims result;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    Require(image[i] > 0, "a spatial axis is empty");
    if (!transposed) {
      result.push_back(axis.Places(image[i]));
      continue;
    }
    Require(extra[i] < std::max(axis.stride, axis.dilation),
            "outputPadding must be below the stride or the dilation");
    result.push_back((image[i] - 1) * axis.stride + axis.Span() - axis.pad_begin - axis.pad_end +
                     extra[i]);
    Require(result.back() > 0, "the padding leaves no output");
  }
  return result;
}

// One group of one sample. `columns` has a row for each channel and tap, and a column for each
// place of the window.
struct Patches {
  void Gather(const Number* image) {
    Number* next = columns.data();
    for (int64_t channel = 0; channel < channels; ++channel, image += image_size) {
      for (const Dims& tap : taps) {
        for (const int64_t at : tap) *next++ = at < 0 ? Number{0} : image[at];
      }
    }
  }

  // Leaves zeros in `columns`.
  void Scatter(Number* image) {
    Number* next = columns.data();
    for (int64_t channel = 0; channel < channels; ++channel, image += image_size) {
      for (const Dims& tap : taps) {
        for (const int64_t at : tap) {
          const double term = std::exchange(next++->real, 0);
          if (at >= 0) image[at].real += term;
        }
      }
    }
  }

  std::vector<Dims> taps;
  int64_t channels;
  int64_t image_size;
  int64_t rows = channels * std::ssize(taps);
  int64_t places = std::ssize(taps.front());
  std::vector<Number> columns = std::vector<Number>(NumElements({rows, places}));
};

void Convolve(const Array& input, const Array& weight, const std::vector<WindowAxis>& window,
              int64_t groups, bool transposed, Array& out) {
  // A transposed convolution slides its window over the output.
  const Array& covered = transposed ? out : input;
  const Array& placed = transposed ? input : out;
  const Dims image(covered.dims.begin() + 2, covered.dims.end());
  Patches patches = {Taps(window, image, {placed.dims.begin() + 2, placed.dims.end()}),
                     weight.dims[1], NumElements(image)};
  const int64_t filters = weight.dims[0] / groups;
  Array kernels = weight;
  if (transposed) {
    kernels.data = weight.Pick(
        Offsets({groups, patches.rows, filters}, {filters * patches.rows, 1, patches.rows}));
  }
  for (int64_t i = 0; i < input.dims[0] * groups; ++i) {
    const Number* kernel = kernels.data.data() + i % groups * filters * patches.rows;
    const int64_t covered_at = i * patches.channels * patches.image_size;
    const int64_t placed_at = i * filters * patches.places;
    if (transposed) {
      MultiplyAdd(kernel, input.data.data() + placed_at, patches.columns.data(), patches.rows,
                  filters, patches.places);
      patches.Scatter(out.data.data() + covered_at);
    } else {
      patches.Gather(input.data.data() + covered_at);
      MultiplyAdd(kernel, patches.columns.data(), out.data.data() + placed_at, filters,
                  patches.rows, patches.places);
    }
  }
}

}  // namespace

void Matmul(Op& op) {
  MatrixProduct(op, op.Input("self", kFloats, 1, 6), op.Input("mat2", kFloats, 1, 6));
}

void BatchMatMul(Op& op) {
  MatrixProduct(op, op.Input("self", kFloats, 3, 3), op.Input("mat2", kFloats, 3, 3));
}

void Gemm(Op& op) {
  Array a = op.Input("A", kFloats, 2, 2);
  Array b = op.Input("B", kFloats, 2, 2);
  Array c = op.Input("C", kFloats, 2, 2);
  Mix(a.dtype, c.dtype);
  if (op.Flag("transA")) Transpose(a);
  if (op.Flag("transB")) Transpose(b);
  Array& out = MatrixProduct(op, std::move(a), std::move(b));
  c.BroadcastTo(out.dims);
  const double alpha = op.Float("alpha");
  const double beta = op.Float("beta");
  // CANN runs a kernel for each step, and so rounds the product before it scales it.
  const DType product_type = std::exchange(out.dtype, Promote(out.dtype, c.dtype));
  for (size_t i = 0; i < out.data.size(); ++i) {
    const double product = op.chip().Round(product_type, out.data[i].real);
    // It takes a beta that is so small for 0, which hides even a NaN in C.
    const double addend =
        std::fabs(beta) <= FLT_EPSILON ? 0 : op.chip().Round(c.dtype, beta * c.data[i].real);
    out.data[i].real = alpha * product + addend;
  }
}

void Convolution(Op& op) {
  Array input = op.Input("input", kFloats, 3, 5);
  Array weight = op.Input("weight", kFloats, input.rank(), input.rank());
  for (const char* name : {"input", "weight", "output"}) {
    op.RequireFormat(name, ChannelsFirst(input.rank()));
  }
  const DType dtype = Mix(input.dtype, weight.dtype);
  const DType computed = FeedCube(op, input, weight, kUseHf32);
  const bool transposed = op.Flag("transposed");
  const int64_t groups = op.Int("groups", 1, 65535);
  const int64_t in_channels = transposed ? weight.dims[0] : weight.dims[1] * groups;
  const int64_t out_channels = transposed ? weight.dims[1] * groups : weight.dims[0];
  Require(input.dims[1] == in_channels && weight.dims[0] % groups == 0, "the weight ", weight.dims,
          " does not fit the input ", input.dims, " in ", groups, " groups");
  const Array bias =
      op.Has("bias") ? op.Input("bias", kFloats, 1, 1) : Array{dtype, {out_channels}};
  Mix(dtype, bias.dtype);
  Require(bias.size() == out_channels, "bias has ", bias.size(), " elements for ", out_channels,
          " channels");
  const std::vector<WindowAxis> window = ConvolutionWindow(op, weight, transposed);
  CheckConvolutionLimits(op.chip(), input, weight, window, transposed);
  Dims dims = ConvolutionImage(op, window, {input.dims.begin() + 2, input.dims.end()}, transposed);
  dims.insert(dims.begin(), {input.dims[0], out_channels});
  Array& out = op.Output("output", dtype, dims);
  out.dtype = computed;
  if (op.planning()) return;
  if (!bias.data.empty()) {
    out.data = bias.Pick(Offsets({dims[0], out_channels, out.Count(2, out.rank())}, {0, 1, 0}));
  }
  Convolve(input, weight, window, groups, transposed, out);
}

}  // namespace assay::ascend::sim::operators
