#include "assay/backends/ascend/runtime/chip.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

// aclnnTopk would rank the numbers in float16.
constexpr Aclnn kWithoutFloat32On910[] = {kMatmul,    kGemm,    kConvolution,
                                          kAvgPool2d, kMaxPool, kTopk};
// aclnnSin and aclnnCos are accurate only within the range of float16.
constexpr Aclnn kWithoutFloat32On310P[] = {kMatmul,  kGemm, kConvolution, kAvgPool2d,
                                           kMaxPool, kSin,  kCos};

constexpr Chip kChips[] = {{.name = "910B"},
                           {.name = "910",
                            .has_bfloat16 = false,
                            .multiplies_float32 = false,
                            .saturates = true,
                            .without_float32 = kWithoutFloat32On910},
                           {.name = "310P",
                            .has_bfloat16 = false,
                            .multiplies_float32 = false,
                            .saturates = true,
                            .casts_long_integers = false,
                            .without_float32 = kWithoutFloat32On310P,
                            .largest_convolved_image = 4096,
                            .largest_convolution_kernel = 255}};

// A plain "Ascend910B" is a grade of the first 910. CANN's operators treat the 910_93 as a 910B.
constexpr std::pair<const char*, const char*> kChipsBySocName[] = {
    {"Ascend910B[1-9]*", "910B"}, {"Ascend910_93*", "910B"}, {"Ascend910", "910"},
    {"Ascend910A*", "910"},       {"Ascend910B", "910"},     {"Ascend910Pro[AB]", "910"},
    {"Ascend910PremiumA", "910"}, {"Ascend310P*", "310P"}};

std::vector<std::string> ChipNames() {
  std::vector<std::string> names;
  for (const Chip& chip : kChips) names.emplace_back(chip.name);
  return names;
}

}  // namespace

bool Chip::Takes(Aclnn op, DType dtype) const {
  if (dtype == DType::kBFloat16 && !has_bfloat16) return false;
  if (dtype == DType::kFloat32 && std::ranges::count(without_float32, op) > 0) return false;
  return TakesOnSomeChip(op, dtype);
}

const Chip& ChipNamed(const std::string& name) {
  for (const Chip& chip : kChips) {
    if (chip.name == name) return chip;
  }
  throw InvalidInput(UnknownName("chip", name, ChipNames()));
}

const Chip& IdentifyChip(const std::string& soc_name, const Chip* wanted) {
  for (const auto& [pattern, chip] : kChipsBySocName) {
    if (fnmatch(pattern, soc_name.c_str(), 0) != 0) continue;
    if (wanted == nullptr || wanted == &ChipNamed(chip)) return ChipNamed(chip);
    throw Unavailable("option chip is ", wanted->name, ", but the device is a ", chip, " (",
                      soc_name, "). Only the simulator can be another chip");
  }
  throw Unavailable("the backend does not know the types and the arithmetic of the chip '",
                    soc_name, "'. It knows the ", StrJoin(ChipNames(), ", "));
}

std::string Target::Arithmetic() const {
  std::vector<std::string> words;
  if (chip->saturates) words.emplace_back("overflow=saturated");
  if (chip->multiplies_float32 && allows_hf32) words.emplace_back("products=hf32");
  if (!chip->multiplies_float32 && allows_float16) words.emplace_back("products_in=float16");
  return StrJoin(words, " ");
}

int Target::cube_math_type() const {
  constexpr int kKeepType = 0;
  constexpr int kAllowLowerPrecision = 1;
  return chip->multiplies_float32 && allows_hf32 ? kAllowLowerPrecision : kKeepType;
}

}  // namespace assay::ascend
