#include "assay/ir/literal.h"

#include <charconv>
#include <cmath>

namespace assay {

std::string FloatLiteral(const Tensor& tensor, int64_t index) {
  const double number = tensor.GetDouble(index);
  const double smallest_normal = tensor.dtype() == DType::kFloat64 ? 0x1p-1022 : 0x1p-126;
  // ONNX's parser uses std::stof, which takes a subnormal for an underflow unless it is exact. The
  // shortest digits of the smallest normal number may lie just below it.
  if (number != 0 && std::fabs(number) <= smallest_normal) {
    constexpr int kMostDigits = 767;
    char exact[kMostDigits + 16];
    return {
        exact,
        std::to_chars(exact, std::end(exact), number, std::chars_format::general, kMostDigits).ptr};
  }
  const std::string digits = ElementToString(tensor, index);
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace assay
