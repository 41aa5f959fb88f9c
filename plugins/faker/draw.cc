#include "assay/faker/draw.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "assay/base/error.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

struct IntegerRange {
  int64_t low;
  int64_t high;
};

// For uint64, only the half that an int64_t holds.
IntegerRange RangeOf(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  const int magnitude_bits = std::min(Bits(dtype) - (IsSignedInteger(dtype) ? 1 : 0), 63);
  const auto high = static_cast<int64_t>((uint64_t{1} << magnitude_bits) - 1);
  return {IsSignedInteger(dtype) ? -high - 1 : 0, high};
}

Tensor EdgesOf(DType dtype) {
  if (!IsFloat(dtype)) {
    const auto [low, high] = RangeOf(dtype);
    return Tensor::FromInts(dtype, {7}, {0, 1, -1, low, high, low + 1, high - 1});
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double largest = LargestFinite(dtype);
  const double tiniest = DecodeFloat(dtype, 1);
  return Tensor::FromDoubles(dtype, {12},
                             {0, -0.0, 1, -1, largest, -largest, tiniest, -tiniest,
                              1 + Epsilon(dtype), kInfinity, -kInfinity, std::nan("")});
}

Tensor DrawWords(const Dims& dims, Rng& rng) {
  Tensor tensor(DType::kString, dims);
  for (std::string& word : tensor.mutable_elements<std::string>()) {
    word.resize(rng.Int(1, 6));
    for (char& letter : word) letter = static_cast<char>(rng.Int('a', 'z'));
  }
  return tensor;
}

Tensor DrawUniformIntegers(Tensor tensor, double low, double high, Rng& rng) {
  const IntegerRange range = RangeOf(tensor.dtype());
  const Dims bounds =
      Tensor::FromDoubles(DType::kInt64, {2}, {std::ceil(low), std::floor(high)}).ToInts();
  const int64_t first = std::max(bounds[0], range.low);
  const int64_t last = std::min(bounds[1], range.high);
  if (first > last) throw InvalidInput(tensor.dtype(), " has no number from ", low, " to ", high);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, rng.Int(first, last));
  return tensor;
}

double DrawNumber(const Distribution& distribution, int64_t index, Rng& rng) {
  const auto [kind, first, second] = distribution;
  if (kind == Distribution::kUniform) return rng.Uniform(first, second);
  if (kind != Distribution::kNormal) return first + second * static_cast<double>(index);
  const double radius = std::sqrt(-2 * std::log(1 - rng.Uniform(0, 1)));  // Box and Muller.
  return first + second * radius * std::cos(rng.Uniform(0, 2 * std::numbers::pi));
}

}  // namespace

Tensor Draw(DType dtype, const Dims& dims, const Distribution& distribution, Rng& rng) {
  const auto [kind, first, second] = distribution;
  if (kind == Distribution::kUniform && !(first <= second))
    throw InvalidInput("low, ", first, ", is above high, ", second);
  if (kind == Distribution::kNormal && !(second >= 0))
    throw InvalidInput("the deviation, ", second, ", is negative");
  if (dtype == DType::kString) {
    if (kind != Distribution::kSmall)
      throw InvalidInput("strings have only the default distribution");
    return DrawWords(dims, rng);
  }
  if (IsComplex(dtype)) {
    const Tensor complex(dtype, dims);
    Tensor parts = complex.Parts();
    const Tensor drawn = Draw(parts.dtype(), parts.dims(), distribution, rng);
    for (int64_t i = 0; i < parts.size(); ++i) parts.SetDouble(i, drawn.GetDouble(i));
    return complex;
  }
  if (kind == Distribution::kSmall) {
    const double high = IsFloat(dtype) ? 1 : 9;
    const bool has_sign = dtype != DType::kFloat8E8M0;
    return Draw(dtype, dims, Uniform(has_sign ? -high : 0, high), rng);
  }

  Tensor tensor(dtype, dims);
  if (kind == Distribution::kUniform && !IsFloat(dtype))
    return DrawUniformIntegers(tensor, first, second, rng);
  if (kind == Distribution::kEdges) {
    const Tensor edges = EdgesOf(dtype);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t pick = i < edges.size() ? i : rng.Int(0, edges.size() - 1);
      IsFloat(dtype) ? tensor.SetDouble(i, edges.GetDouble(pick))
                     : tensor.SetInt(i, edges.GetInt(pick));
    }
  } else if (dtype == DType::kFloat32) {  // Models have millions of these.
    int64_t index = 0;
    for (float& number : tensor.mutable_elements<float>())
      number = static_cast<float>(DrawNumber(distribution, index++, rng));
  } else {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double number = DrawNumber(distribution, i, rng);
      tensor.SetDouble(i, IsFloat(dtype) ? number : std::round(number));
    }
  }
  return tensor;
}

}  // namespace assay
