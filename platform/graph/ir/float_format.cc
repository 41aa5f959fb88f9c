#include "assay/ir/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "assay/base/error.h"

namespace assay {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum class Specials {
  kIeee,          // Past the largest number come infinity, then NaNs.
  kNanOnTop,      // Past the largest number comes NaN.
  kNanMinusZero,  // NaN takes the place of negative zero.
  kNone,
};

struct Encoding {
  int bits;
  int mantissa_bits;
  int bias;
  uint64_t largest;  // The bits of the largest finite number.
  Specials specials;
};

constexpr Encoding EncodingOf(DType dtype) {
  switch (dtype) {
    case DType::kFloat64:
      return {64, 52, 1023, 0x7fefffffffffffff, Specials::kIeee};
    case DType::kFloat32:
      return {32, 23, 127, 0x7f7fffff, Specials::kIeee};
    case DType::kFloat16:
      return {16, 10, 15, 0x7bff, Specials::kIeee};
    case DType::kBFloat16:
      return {16, 7, 127, 0x7f7f, Specials::kIeee};
    case DType::kFloat8E5M2:
      return {8, 2, 15, 0x7b, Specials::kIeee};
    case DType::kFloat8E4M3FN:
      return {8, 3, 7, 0x7e, Specials::kNanOnTop};
    case DType::kFloat8E4M3FNUZ:
      return {8, 3, 8, 0x7f, Specials::kNanMinusZero};
    case DType::kFloat8E5M2FNUZ:
      return {8, 2, 16, 0x7f, Specials::kNanMinusZero};
    case DType::kFloat4E2M1:
      return {4, 1, 1, 0x7, Specials::kNone};
    case DType::kFloat8E8M0:
      return {8, 0, 127, 0xfe, Specials::kNanOnTop};
    default:
      throw InvalidInput(dtype, " is not a floating-point type");
  }
}

constexpr Encoding kHalf = EncodingOf(DType::kFloat16);

// Judging a float16 model takes billions of these, for which std::ldexp is slow.
double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// Powers of two only: no sign, no zero, no subnormals.
uint64_t EncodeE8M0(double number) {
  if (!(number >= 0) || std::isinf(number)) return 0xff;
  if (number == 0) return 0;
  int exponent = 0;
  const bool up = std::frexp(number, &exponent) >= 0.75;
  return std::clamp(exponent - (up ? 0 : 1) + 127, 0, 0xff);
}

// Signs are random, so no branch depends on one.
[[gnu::always_inline]] inline double Decode(const Encoding& format, uint64_t bits) {
  const uint64_t sign_bit = uint64_t{1} << (format.bits - 1);
  const auto sign = std::bit_cast<double>((bits & sign_bit) << (64 - format.bits));
  const uint64_t magnitude = bits & (sign_bit - 1);
  if (format.specials == Specials::kNanMinusZero && bits == sign_bit) return kNan;
  if (magnitude > format.largest) {
    const bool infinite = format.specials == Specials::kIeee && magnitude == format.largest + 1;
    return std::copysign(infinite ? kInfinity : kNan, sign);
  }
  const int exponent = std::max(static_cast<int>(magnitude >> format.mantissa_bits), 1);
  const auto steps =
      static_cast<int64_t>(magnitude) - (int64_t{exponent - 1} << format.mantissa_bits);
  return std::copysign(
      static_cast<double>(steps) * PowerOfTwo(exponent - format.bias - format.mantissa_bits), sign);
}

[[gnu::always_inline]] inline uint64_t Encode(const Encoding& format, double number) {
  const uint64_t sign = std::bit_cast<uint64_t>(number) >> 63 << (format.bits - 1);
  uint64_t magnitude = format.largest + 1;
  if (std::isfinite(number)) {
    // Counts steps from the start of the binade. A carry moves on to the next one by itself.
    const auto own = static_cast<int>(std::bit_cast<uint64_t>(number) >> 52 & 0x7ff) - 1023;
    const int exponent = std::max(own, 1 - format.bias);
    // Adding and subtracting 2^52 rounds to a whole number.
    const double steps =
        (std::fabs(number) * PowerOfTwo(format.mantissa_bits - exponent) + 0x1p52) - 0x1p52;
    magnitude = (static_cast<uint64_t>(exponent + format.bias - 1) << format.mantissa_bits) +
                static_cast<int64_t>(steps);
  }
  if (magnitude <= format.largest) {
    return magnitude == 0 && format.specials == Specials::kNanMinusZero ? 0 : sign | magnitude;
  }
  const uint64_t quiet = std::isnan(number) ? uint64_t{1} << (format.mantissa_bits - 1) : 0;
  switch (format.specials) {
    case Specials::kIeee:
      return sign | (format.largest + 1) | quiet;
    case Specials::kNanOnTop:
      return sign | (format.largest + 1);
    case Specials::kNanMinusZero:
      return uint64_t{1} << (format.bits - 1);
    case Specials::kNone:
      break;
  }
  return std::isnan(number) ? 0 : sign | format.largest;
}

}  // namespace

double DecodeFloat(DType dtype, uint64_t bits) {
  if (dtype == DType::kFloat16) return Decode(kHalf, bits);
  if (dtype == DType::kFloat64) return std::bit_cast<double>(bits);
  if (dtype == DType::kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (dtype == DType::kFloat8E8M0) {
    return bits == 0xff ? kNan : std::ldexp(1.0, static_cast<int>(bits) - 127);
  }
  return Decode(EncodingOf(dtype), bits);
}

uint64_t EncodeFloat(DType dtype, double number) {
  if (dtype == DType::kFloat16) return Encode(kHalf, number);
  if (dtype == DType::kFloat64) return std::bit_cast<uint64_t>(number);
  if (dtype == DType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (dtype == DType::kFloat8E8M0) return EncodeE8M0(number);
  return Encode(EncodingOf(dtype), number);
}

double RoundTo(DType dtype, double number) {
  return DecodeFloat(dtype, EncodeFloat(dtype, number));
}

double Epsilon(DType dtype) { return PowerOfTwo(-EncodingOf(dtype).mantissa_bits); }
double LargestFinite(DType dtype) { return DecodeFloat(dtype, EncodingOf(dtype).largest); }

}  // namespace assay
