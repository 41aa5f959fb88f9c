#include "assay/faker/other_ranges.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "assay/faker/draw.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// The likeliest come first, since a large model gets only those. A long product stays finite
// and above 0 only between 0.9 and 1.1.
constexpr OtherRange kRanges[] = {
    {0.1, 1},    {-1, -0.1},   {-10, 10},     {-100, 100},   {-0.01, 0.01},  {0, 2, true},
    {1, 10},     {-1e3, 1e3},  {10, 1e3},     {0.9, 1.1},    {-10, -1},      {-1e3, -10},
    {-1e4, 1e4}, {1e-4, 0.01}, {-1e-5, 1e-5}, {-9, 9, true}, {0, 255, true}, {-1e6, 1e6},
    {1e3, 1e6},  {-1e6, -1e3}, {-1e9, 1e9}};
constexpr int kRangeCount = std::size(kRanges);
// With many inputs, trying each alone would leave no attempts for combinations.
constexpr int kMostAttemptsAlone = 80;

}  // namespace

std::optional<OtherRange> RangeForAttempt(int attempt, int input, int count) {
  // Attempt 1 is only another draw, since a small output can be constant by chance.
  int step = attempt - 2;
  if (step < 0) return std::nullopt;
  if (step < kRangeCount) return kRanges[step];
  step -= kRangeCount;
  if (count > 1 && step < std::min(kRangeCount * count, kMostAttemptsAlone))
    return step % count == input ? std::optional(kRanges[step / count]) : std::nullopt;
  // Not from the seed, so that a redraw of an attempt has the same ranges.
  Rng rng(DeriveSeed(attempt, std::to_string(input)));
  return kRanges[rng.Int(0, kRangeCount - 1)];
}

Tensor DrawFromRange(DType dtype, const Dims& dims, const OtherRange& range, Rng& rng) {
  if (dtype == DType::kString) {
    std::vector<std::string> words;
    for (const int64_t number : DrawFromRange(DType::kInt64, dims, range, rng).ToInts())
      words.push_back(std::to_string(number));
    return Tensor::FromStrings(dims, words);
  }
  if (IsFloat(dtype)) {
    const double largest = LargestFinite(dtype);
    const double low = std::clamp(range.low, -largest, largest);
    const double high = std::clamp(range.high, -largest, largest);
    Tensor tensor = Draw(dtype, dims, Uniform(low, high), rng);
    for (int64_t i = 0; range.whole && i < tensor.size(); ++i)
      tensor.SetDouble(i, std::round(tensor.GetDouble(i)));
    return tensor;
  }
  // A positive range makes a bool all true, and a negative one all false.
  const int bits = dtype == DType::kBool ? 1 : Bits(dtype) - (IsSignedInteger(dtype) ? 1 : 0);
  const double largest = std::ldexp(1, bits) - 1;
  const auto held = [&](double number) {
    const double whole = std::copysign(std::ceil(std::fabs(number)), number);
    return std::clamp(whole, IsSignedInteger(dtype) ? -largest : 0, largest);
  };
  return Draw(dtype, dims, Uniform(held(range.low), held(range.high)), rng);
}

}  // namespace assay
