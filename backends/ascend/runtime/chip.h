// The chips that the backend knows. The simulator has a table of its own, so that a mistake in one
// shows against the other.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_CHIP_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_CHIP_H_

#include <cstdint>
#include <span>
#include <string>

#include "assay/backends/ascend/runtime/operators.h"

namespace assay::ascend {

// The defaults are those of the 910B.
struct Chip {
  // Whether an operator's first tensor may have this type.
  bool Takes(Aclnn op, DType dtype) const;

  const char* name;
  bool has_bfloat16 = true;
  // Whether the cube unit, which runs matrix products and convolutions, has float32 and HF32.
  bool multiplies_float32 = true;
  // Whether it has the largest finite number in the place of an infinity, and 0 in that of NaN.
  bool saturates = false;
  // Whether aclnnCast is exact between float32 and an int64 that no int32 holds.
  bool casts_long_integers = true;
  // These operators refuse float32, or lose precision in it, though they take it on the 910B.
  std::span<const Aclnn> without_float32;
  int64_t largest_convolved_image = INT64_MAX;
  int64_t largest_convolution_kernel = INT64_MAX;
};

// `name` is such as "310P". Throws InvalidInput if there is no such chip.
const Chip& ChipNamed(const std::string& name);
// `soc_name` is such as "Ascend310P3". Throws Unavailable if the backend does not know that chip,
// or if another one is wanted.
const Chip& IdentifyChip(const std::string& soc_name, const Chip* wanted);

// A chip, and the precision that the user lets it give up.
struct Target {
  // Returns the words of docs/tolerances.md.
  std::string Arithmetic() const;
  int cube_math_type() const;

  const Chip* chip = nullptr;
  bool allows_hf32 = false;
  bool allows_float16 = false;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_CHIP_H_
