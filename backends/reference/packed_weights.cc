#include "assay/backends/reference/packed_weights.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

enum Input { kA, kB, kScales, kZeroPoints, kGroups, kBias };

// So many columns fill whole cache lines of each row.
constexpr int64_t kColumnsAtOnce = 32;

// The lowest bits of a byte come first.
int NumberInBytes(const uint8_t* bytes, int64_t index, int bits) {
  return bytes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

struct PackedMatrix {
  // Writes all the weights of a column, with those that pad its last block.
  template <int kBits>
  void UnpackColumn(int64_t column, float* to) const {
    constexpr int kPerByte = 8 / kBits;
    const uint8_t* from = bytes + column * blocks * block_size / kPerByte;
    const int64_t zeros_in_column = (blocks + kPerByte - 1) / kPerByte * kPerByte;
    for (int64_t block = 0; block < blocks; ++block) {
      const float scale = scales[column * blocks + block];
      const int zero =
          zeros ? NumberInBytes(zeros, column * zeros_in_column + block, kBits) : 1 << (kBits - 1);
      for (int64_t i = 0; i < block_size / kPerByte; ++i) {
        for (int part = 0; part < kPerByte; ++part)
          to[i * kPerByte + part] =
              static_cast<float>(NumberInBytes(from + i, part, kBits) - zero) * scale;
      }
      from += block_size / kPerByte;
      to += block_size;
    }
  }

  int64_t blocks;
  int64_t block_size;
  const uint8_t* bytes;
  const uint8_t* zeros;
  const float* scales;
};

}  // namespace

std::optional<Array> UnpackLargeWeights(const Node& node, std::span<const Datum> inputs) {
  if (node.op != "MatMulNBits" || node.domain != "com.microsoft" || node.has_input(kGroups))
    return std::nullopt;
  const Tensor& bytes = inputs[kB].array().held();
  const bool has_zeros = node.has_input(kZeroPoints);
  if (bytes.dtype() != DType::kUint8 || (has_zeros && IsFloat(inputs[kZeroPoints].array().dtype())))
    return std::nullopt;
  const DType dtype = inputs[kA].array().dtype();
  const int64_t bits = node.Get<int64_t>("bits", 4);
  const Tensor scales = inputs[kScales].array().As(DType::kFloat32).Narrow();
  // Only the body knows what follows from a weight that overflows its type.
  const double most = LargestFinite(dtype) / (1 << bits);
  if (!std::ranges::all_of(scales.elements<float>(), [&](float x) { return std::fabs(x) <= most; }))
    return std::nullopt;
  const Tensor zeros = has_zeros ? inputs[kZeroPoints].array().Narrow() : Tensor();
  const PackedMatrix packed{
      bytes.dims()[1], node.Get<int64_t>("block_size"), bytes.elements<uint8_t>().data(),
      has_zeros ? zeros.elements<uint8_t>().data() : nullptr, scales.elements<float>().data()};
  const auto unpack = bits == 2   ? &PackedMatrix::UnpackColumn<2>
                      : bits == 4 ? &PackedMatrix::UnpackColumn<4>
                                  : &PackedMatrix::UnpackColumn<8>;

  const int64_t rows = node.Get<int64_t>("K");
  const int64_t columns = node.Get<int64_t>("N");
  Tensor weights(DType::kFloat32, {rows, columns});
  float* to = weights.mutable_elements<float>().data();
  // The gap keeps the columns from evicting each other.
  const int64_t stride = packed.blocks * packed.block_size + 16;
  std::vector<float> by_column(kColumnsAtOnce * stride);
  for (int64_t left = 0; left < columns; left += kColumnsAtOnce) {
    const int64_t width = std::min(kColumnsAtOnce, columns - left);
    for (int64_t j = 0; j < width; ++j) (packed.*unpack)(left + j, &by_column[j * stride]);
    for (int64_t k = 0; k < rows; ++k) {
      for (int64_t j = 0; j < width; ++j) to[k * columns + left + j] = by_column[j * stride + k];
    }
  }
  return Array::OfConstant(weights).As(dtype);
}

Graph BodyOnUnpackedWeights(const Node& node) {
  constexpr int kOpset = 23;
  Graph body{
      .inputs = {"A", "weights", "scales", "zero_points", "g_idx", "bias"},
      .outputs = {node.has_input(kBias) ? "sum" : "product"},
      .nodes = {
          {.op = "MatMul", .inputs = {"A", "weights"}, .outputs = {"product"}, .opset = kOpset}}};
  if (node.has_input(kBias))
    body.nodes.push_back(
        {.op = "Add", .inputs = {"product", "bias"}, .outputs = {"sum"}, .opset = kOpset});
  return body;
}

}  // namespace assay::reference
