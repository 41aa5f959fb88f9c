#include "assay/backends/ascend/simulator/operators/chip.h"

#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"

namespace assay::ascend::sim {
namespace {

// Code that looks for a family by the start of its name finds it, and a log shows what this was.
constexpr Chip kChips[] = {
    {.name = "910B", .soc_name = "Ascend910B4-Simulator"},
    {.name = "910",
     .soc_name = "Ascend910A-Simulator",
     .has_bfloat16 = false,
     .cube_has_float32 = false,
     .max_pool_has_float32 = false,
     .saturates = true,
     .divides_int32 = false,
     .topk_rounds_to_float16 = true},
    {.name = "310P",
     .soc_name = "Ascend310P3-Simulator",
     .has_bfloat16 = false,
     .cube_has_float32 = false,
     .max_pool_has_float32 = false,
     .convolution_3d_has_float32 = false,
     .saturates = true,
     .divides_int32 = false,
     .casts_int64_as_int32 = true,
     .largest_angle = 65504,
     .largest_convolved_image = 4096,
     .largest_convolution_kernel = 255,
     .highest_rank_of_integer_arg_min = 7},
};

}  // namespace

double Chip::Round(DType dtype, double number) const {
  // The chip's CPU cores compute float64, by IEEE's rules.
  if (!saturates || dtype == DType::kFloat64) return RoundTo(dtype, number);
  const double largest = LargestFinite(dtype);
  return std::isnan(number) ? 0 : RoundTo(dtype, std::clamp(number, -largest, largest));
}

std::span<const Chip> Chips() { return kChips; }

}  // namespace assay::ascend::sim
