#include "assay/backends/reference/input_loss.h"

#include <algorithm>
#include <cmath>

#include "assay/backends/reference/precision.h"
#include "assay/backends/reference/require.h"

namespace assay::reference {
namespace {

enum AccuracyLevel { kAsFloat16 = 2, kAsBFloat16 = 3, kAsInt8 = 4 };

Array LossOfRoundings(const Array& x, DType dtype, double count) {
  Array loss = x.Clone();
  for (double& number : loss.mutable_reals())
    number = count * Roundoff(dtype) * std::max(std::fabs(number), SmallestNormal(dtype));
  return loss;
}

// The largest element of each block of a row becomes 127, and any element loses half a step.
Array LossOfQuantizing(const Array& x, int64_t block_size) {
  Require(block_size > 0, "the block size is ", block_size);
  Array loss = x.Clone();
  const int64_t length = x.dim(-1);
  for (int64_t start = 0; start < x.size();) {
    const std::span<double> block =
        loss.mutable_reals().subspan(start, std::min(block_size, length - start % length));
    double largest = 0;
    for (const double number : block) largest = std::max(largest, std::fabs(number));
    std::ranges::fill(block, largest / 127 / 2);
    start += std::ssize(block);
  }
  return loss;
}

std::optional<InputLoss> LossAtAccuracyLevel(const Node& node, const Array& a) {
  switch (node.Get<int64_t>("accuracy_level", 0)) {
    case kAsFloat16:
      return InputLoss{0, LossOfRoundings(a, DType::kFloat16, 1)};
    case kAsBFloat16:
      return InputLoss{0, LossOfRoundings(a, DType::kBFloat16, 1)};
    case kAsInt8:
      return InputLoss{0, LossOfQuantizing(a, node.Get<int64_t>("block_size"))};
    default:
      return std::nullopt;
  }
}

// A kernel starts each sum from the summand, so every addition rounds it. Those errors add up by
// chance, as in any other sum.
Array LossOfSummand(const Array& summand, const Array& weights) {
  const double terms = static_cast<double>(weights.size()) / std::max<double>(weights.dim(0), 1);
  return LossOfRoundings(summand, WorkingType(summand.dtype(), {}, {}), 1.5 * std::sqrt(terms));
}

}  // namespace

std::optional<InputLoss> AllowedInputLoss(const Node& node, std::span<const Datum> inputs) {
  if (node.domain != "com.microsoft") return std::nullopt;
  if (node.op == "MatMulNBits") return LossAtAccuracyLevel(node, inputs[0].array());
  if (node.op == "FusedConv" && node.has_input(3))
    return InputLoss{3, LossOfSummand(inputs[3].array(), inputs[1].array())};
  return std::nullopt;
}

}  // namespace assay::reference
