#include "assay/backends/llvm_cpu/loop/encoding.h"

#include <cmath>
#include <limits>
#include <optional>

#include "assay/backends/llvm_cpu/loop/functions.h"
#include "assay/base/error.h"

namespace assay::llvm_cpu {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A sign, an exponent and a mantissa. The codes are those of magnitudes, without the sign.
struct Format {
  int mantissa_bits;
  int bias;
  int largest;
  // Equal to the sign bit in the formats that have no negative zero, and in float4e2m1, which
  // has no NaN.
  int nan;
  std::optional<int> infinity;
};

std::optional<Format> NarrowFormat(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return Format{10, 15, 0x7bff, 0x7e00, 0x7c00};
    case DType::kBFloat16:
      return Format{7, 127, 0x7f7f, 0x7fc0, 0x7f80};
    case DType::kFloat8E4M3FN:
      return Format{3, 7, 0x7e, 0x7f};
    case DType::kFloat8E4M3FNUZ:
      return Format{3, 8, 0x7f, 0x80};
    case DType::kFloat8E5M2:
      return Format{2, 15, 0x7b, 0x7e, 0x7c};
    case DType::kFloat8E5M2FNUZ:
      return Format{2, 16, 0x7f, 0x80};
    case DType::kFloat4E2M1:
      return Format{1, 1, 0x7, 0x8};
    default:
      return std::nullopt;
  }
}

// The fields of a float32 or a float64.
struct Wide {
  explicit Wide(DType type)
      : bits_type(type == DType::kFloat32 ? DType::kUint32 : DType::kUint64),
        mantissa_bits(type == DType::kFloat32 ? 23 : 52),
        bias(type == DType::kFloat32 ? 127 : 1023) {}

  DType bits_type;
  int mantissa_bits;
  int64_t bias;
};

Expr DecodeNarrow(DType dtype, const Format& format, const Expr& stored) {
  const Wide wide(DType::kFloat32);
  const Expr bits = Cast(wide.bits_type, stored);
  const int shift = wide.mantissa_bits - format.mantissa_bits;
  if (dtype == DType::kBFloat16) return BitCast(DType::kFloat32, bits << shift);

  const int sign = 1 << (Bits(dtype) - 1);
  const Expr code = bits & (sign - 1);
  const Expr normal =
      BitCast(DType::kFloat32, (code << shift) + ((wide.bias - format.bias) << wide.mantissa_bits));
  const Expr subnormal = Cast(DType::kFloat32, Cast(DType::kInt32, code)) *
                         std::ldexp(1.0, 1 - format.bias - format.mantissa_bits);
  Expr magnitude = Select(code < (1 << format.mantissa_bits), subnormal, normal);
  if (dtype != DType::kFloat4E2M1) {
    magnitude = Select(format.nan == sign ? bits == sign : code > format.largest, kNan, magnitude);
  }
  if (format.infinity) {
    magnitude = Select(code == *format.infinity, Highest(DType::kFloat32), magnitude);
  }
  return Select((bits & sign) == 0, magnitude, -magnitude);
}

Expr EncodeNarrow(DType dtype, const Format& format, const Expr& value, bool saturate) {
  const Wide wide(value.type());
  const int shift = wide.mantissa_bits - format.mantissa_bits;
  const Expr magnitude = Abs(value);
  const Expr bits = BitCast(wide.bits_type, magnitude);
  const Expr rounded = (bits + ((int64_t{1} << (shift - 1)) - 1) + ((bits >> shift) & 1)) >> shift;
  const Expr normal = rounded - ((wide.bias - format.bias) << format.mantissa_bits);
  // Adding a number whose last place is the smallest subnormal makes the hardware round.
  const Expr magic = Constant(value.type(), std::ldexp(1.0, 1 - format.bias + shift));
  const Expr subnormal =
      BitCast(wide.bits_type, magnitude + magic) - BitCast(wide.bits_type, magic);
  Expr code = Select(magnitude < std::ldexp(1.0, 1 - format.bias), subnormal, normal);

  const bool clamps = dtype == DType::kFloat4E2M1 || (saturate && Bits(dtype) == 8);
  const int overflow = clamps ? format.largest : format.infinity.value_or(format.nan);
  code = Select(code > format.largest, overflow, code);

  const int sign = 1 << (Bits(dtype) - 1);
  Expr sign_bit = (BitCast(wide.bits_type, value) >> (Bits(value.type()) - Bits(dtype))) & sign;
  if (dtype == DType::kFloat4E2M1) return Select(IsNan(value), format.nan, code | sign_bit);
  if (format.nan == sign) sign_bit = Select(code == 0, 0, sign_bit);
  return Select(IsNan(value), format.nan, code) | sign_bit;
}

// float8e8m0 is an exponent alone: code c stands for 2^(c - 127), and 255 for NaN.
constexpr int kExponentBias = 127;
constexpr int kExponentNan = 255;

Expr DecodeExponent(const Expr& stored) {
  const Expr power = BitCast(DType::kFloat32, Cast(DType::kUint32, stored) << 23);
  return Select(stored == kExponentNan, kNan,
                Select(stored == 0, std::ldexp(1.0, -kExponentBias), power));
}

Expr EncodeExponent(const Expr& value, Rounding rounding) {
  const Wide wide(DType::kFloat64);
  const int64_t unit = int64_t{1} << wide.mantissa_bits;
  const int64_t carry = rounding.mode == Rounding::kUp     ? unit - 1
                        : rounding.mode == Rounding::kDown ? 0
                                                           : unit / 2;
  const Expr bits = BitCast(wide.bits_type, Abs(ToDouble(value)));
  const Expr code = ToIndex((bits + carry) >> wide.mantissa_bits) - (wide.bias - kExponentBias);
  const Expr clamped = Clamp(code, 0, kExponentNan - 1);
  const Expr fits = Bool(rounding.saturate) || code == clamped;
  return Select(fits && !IsNan(value), clamped, kExponentNan);
}

}  // namespace

DType StorageType(DType dtype) {
  if (dtype == DType::kUndefined || dtype == DType::kString || IsComplex(dtype)) {
    throw Unsupported("dtype ", dtype);
  }
  if (dtype == DType::kBool || Bits(dtype) >= 32) return dtype;
  if (Bits(dtype) == 16) return IsFloat(dtype) ? DType::kUint16 : dtype;
  return IsSignedInteger(dtype) ? DType::kInt8 : DType::kUint8;
}

DType ComputeType(DType dtype) {
  return IsFloat(dtype) && Bits(dtype) < 32 ? DType::kFloat32 : StorageType(dtype);
}

Expr Decode(DType dtype, const Expr& stored) {
  if (dtype == DType::kFloat8E8M0) return DecodeExponent(stored);
  const std::optional<Format> format = NarrowFormat(dtype);
  return format ? DecodeNarrow(dtype, *format, stored) : stored;
}

Expr Encode(DType dtype, const Expr& value, Rounding rounding) {
  const DType storage = StorageType(dtype);
  if (dtype == DType::kFloat8E8M0) return Cast(storage, EncodeExponent(value, rounding));
  if (const std::optional<Format> format = NarrowFormat(dtype)) {
    const Expr real = IsFloat(value.type()) ? value : ToDouble(value);
    return Cast(storage, EncodeNarrow(dtype, *format, real, rounding.saturate));
  }
  if (!IsInteger(dtype) || Bits(dtype) >= 8) return Cast(storage, value);
  const Expr low_bits = Cast(storage, value) & ((1 << Bits(dtype)) - 1);
  const int sign = IsSignedInteger(dtype) ? 1 << (Bits(dtype) - 1) : 0;
  return (low_bits ^ sign) - sign;
}

}  // namespace assay::llvm_cpu
