#include "channel_norm.h"

#include <algorithm>
#include <cmath>

#include "assay/base/error.h"

namespace example {
namespace {

constexpr int64_t kCores = 8;
constexpr int64_t kC0 = 16;

double Epsilon(const assay::OpContext& c) { return c.node().Get<float>("epsilon", 1e-5F); }

void Infer(assay::InferContext& c) {
  const assay::Type& x = c.InputType(0);
  if (x.dtype != assay::DType::kFloat32 || (x.shape && x.shape->size() != 4))
    throw assay::InvalidInput("it takes float32[N,C,H,W], not ", x);
  c.SetOutput(0, x);
}

// The oracle runs this on row-major tensors. It shares no indexing with the kernel.
void Reference(assay::KernelContext& c) {
  const assay::Tensor& x = c.Input(0);
  assay::Tensor y = c.Output(0);
  const int64_t channels = x.dims()[1];
  const int64_t plane = x.dims()[2] * x.dims()[3];
  for (int64_t i = 0; i < x.size(); ++i) {
    const int64_t first_channel = i - i / plane % channels * plane;
    double sum = 0;
    for (int64_t k = 0; k < channels; ++k)
      sum += std::pow(x.GetDouble(first_channel + k * plane), 2);
    y.SetDouble(i, x.GetDouble(i) / std::sqrt(sum / static_cast<double>(channels) + Epsilon(c)));
  }
}

void Tile(assay::TilingContext& c) {
  const assay::Dims dims = c.InputType(0).dims();
  const int64_t pixels = dims[0] * dims[2] * dims[3];
  const int64_t length = std::max<int64_t>((pixels + kCores - 1) / kCores, 1);
  const int64_t blocks = (pixels + length - 1) / length;
  c.tiling().block_count = static_cast<int>(blocks);
  c.tiling().workspace_sizes = {blocks * length * sizeof(double)};
  c.tiling().SetData(ChannelNormTiling{pixels, dims[1], length, length, Epsilon(c)});
}

void Block(assay::BlockContext& c) {
  const auto t = c.TilingData<ChannelNormTiling>();
  const assay::Dims& stored = c.Input(0).dims();  // N, C1, H, W, C0
  const int64_t plane = stored[2] * stored[3];
  const auto at = [&](int64_t pixel, int64_t channel) {
    return ((pixel / plane * stored[1] + channel / kC0) * plane + pixel % plane) * kC0 +
           channel % kC0;
  };
  const float* x = c.Input(0).elements<float>().data();
  float* y = c.Output(0).mutable_elements<float>().data();
  double* sums = reinterpret_cast<double*>(c.Workspace(0).data()) + c.index() * t.block_length;

  const int64_t first = c.index() * t.block_stride;
  const int64_t count = std::min(t.block_length, t.pixels - first);
  // Like a vector unit, this sums whole groups of 16 channels. So it relies on zeros in the
  // padding.
  std::fill_n(sums, count, 0);
  for (int64_t channel = 0; channel < stored[1] * kC0; ++channel) {
    for (int64_t i = 0; i < count; ++i) sums[i] += std::pow(x[at(first + i, channel)], 2);
  }
  for (int64_t i = 0; i < count; ++i) {
    const double root = std::sqrt(sums[i] / static_cast<double>(t.channels) + t.epsilon);
    for (int64_t channel = 0; channel < stored[1] * kC0; ++channel) {
      const int64_t element = at(first + i, channel);
      y[element] = channel < t.channels ? static_cast<float>(x[element] / root) : 0;
    }
  }
}

}  // namespace

assay::OpDef ChannelNorm() {
  return {.inputs = {assay::ParamKind::kRequired},
          .infer = Infer,
          .tiling = Tile,
          .reference = Reference,
          .block_kernel = Block,
          .input_ports = {{.format = assay::Format::kNC1HWC0}},
          .output_ports = {{.format = assay::Format::kNC1HWC0, .zeroes_padding = true}}};
}

}  // namespace example
