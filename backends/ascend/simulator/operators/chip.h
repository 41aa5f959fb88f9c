// The chips that the simulator can be. The backend has a table of its own, so that a mistake in one
// shows against the other.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_CHIP_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_CHIP_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "assay/ir/dtype.h"

namespace assay::ascend::sim {

// The defaults are those of the 910B.
struct Chip {
  // Returns what the chip stores for a result of this type.
  double Round(DType dtype, double number) const;

  std::string_view name;
  const char* soc_name;

  bool has_bfloat16 = true;
  // Without this, the cube unit refuses float32 unless it may convert it to float16.
  bool cube_has_float32 = true;
  bool max_pool_has_float32 = true;
  bool convolution_3d_has_float32 = true;

  // An infinite result in float16 or float32 becomes the largest finite number, and NaN becomes 0.
  // An integer power that overflows becomes the end of its type's range.
  bool saturates = false;
  // aclnnDiv otherwise rounds int32 to float32 first, as it does other integers.
  bool divides_int32 = true;
  bool topk_rounds_to_float16 = false;
  // Casts between float32 and int64 are exact only within the range of int32.
  bool casts_int64_as_int32 = false;
  // Sin and Cos are accurate up to this size, and in float64 at any size.
  double largest_angle = 1e7;

  int64_t largest_convolved_image = 1'000'000;
  int64_t largest_convolution_kernel = 1'000'000;
  int highest_rank_of_integer_arg_min = 8;
};

// The first is the default.
std::span<const Chip> Chips();

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_CHIP_H_
