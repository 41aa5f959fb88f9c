// Conversions between element types.
#include "assay/backends/reference/kernels/cast.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Rounds to odd, so that rounding once more, to a narrower type, is as good as rounding once.
double ToOddDouble(long double number) {
  const double nearest = static_cast<double>(number);
  if (nearest == number || !std::isfinite(nearest) || std::bit_cast<uint64_t>(nearest) & 1) {
    return nearest;
  }
  return std::nexttoward(nearest, number);
}

// float8e8m0 has only the powers of two from 2^-127 to 2^127. The sign is unspecified.
double CastToPowerOfTwo(double number, std::string_view round_mode, bool saturate) {
  constexpr double kLeast = 0x1p-127;
  constexpr double kMost = 0x1p127;
  number = std::fabs(number);
  if (std::isnan(number) || (!saturate && (number < kLeast || number > kMost))) {
    return kNan;
  }
  number = std::clamp(number, kLeast, kMost);
  const double below = std::ldexp(1.0, std::ilogb(number));
  const bool up =
      round_mode == "up" ? number > below : round_mode == "nearest" && number >= 1.5 * below;
  return up ? 2 * below : below;
}

long double Parse(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  const std::optional<long double> number = ParseNumber<long double>(digits);
  Require(number.has_value(), "'", text, "' is not a number");
  return *number;
}

Array CastToString(const Array& x) {
  const Tensor tensor = x.Narrow();
  Array y(DType::kString, x.dims());
  for (int64_t i = 0; i < x.size(); ++i) {
    const long double number = x.Number(i);
    std::string& text = y.mutable_as<std::string>()[i];
    if (std::isnan(number)) {
      text = "NaN";
    } else if (std::isinf(number)) {
      text = number < 0 ? "-INF" : "INF";
    } else {
      text = x.dtype() == DType::kBool ? StrCat(x.ints()[i]) : ElementToString(tensor, i);
    }
  }
  return y;
}

Array Convert(const Call& call, DType to) {
  if (call[0].dtype() == to) return call[0];
  // A function body casts in order to choose a working precision. Ours is always double.
  const bool from_string = call[0].dtype() == DType::kString;
  if (call.surroundings().InFunctionBody() && IsFloat(to) && !from_string) return call[0].As(to);

  const Array x = call.UsuallyRounded(call[0]);
  if (to == DType::kString) return CastToString(x);
  const std::string_view round_mode = call.Choice("round_mode", {"up", "down", "nearest"});
  Array y(to, x.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    long double number = from_string ? Parse(x.strings()[i]) : x.Number(i);
    if (to == DType::kFloat8E8M0) {
      number = CastToPowerOfTwo(ToOddDouble(number), round_mode, call.Flag("saturate"));
    } else if (IsFloat(to) && to != DType::kFloat64) {
      number = CastToFloat(call, ToOddDouble(number), to);
    } else if (IsInteger(to) && number >= 0x1p63L && number < 0x1p64L) {
      number -= 0x1p64L;  // The same bits.
    }
    y.SetNumber(i, number);
  }
  return y;
}

// Before opset 6, `to` is the name of the type in ONNX's TensorProto.
DType TypeNamed(const std::string& name) {
  if (name == "FLOAT") return DType::kFloat32;
  if (name == "DOUBLE") return DType::kFloat64;
  for (const DType dtype : AllDTypes()) {
    const auto same = [](unsigned char ours, char given) { return std::toupper(ours) == given; };
    if (std::ranges::equal(ToString(dtype), name, same)) return dtype;
  }
  Reject("'", name, "' is not an ONNX element type");
}

Results Cast(const Call& call) {
  return Convert(call, call.opset() < 6 ? TypeNamed(call.node().Get<std::string>("to"))
                                        : call.ElementType("to"));
}

Results CastLike(const Call& call) { return Convert(call, call[1].dtype()); }

Results BitCast(const Call& call) {
  const Tensor x = call[0].Narrow();
  const DType to = call.ElementType("to");
  Require(Bits(to) == Bits(x.dtype()) && to != DType::kString && x.dtype() != DType::kString,
          "cannot reinterpret ", x.dtype(), " as ", to);
  if (Bits(to) < 8) return Array::Widen(UnpackBits(to, x.dims(), PackBits(x).data()));
  Tensor y(to, x.dims());
  std::memcpy(y.mutable_data(), x.data(), x.byte_size());
  return Array::Widen(y);
}

// A cast does round, but in the one way that every backend has to follow.
constexpr Kernel kCastKernels[] = {
    {"BitCast", BitCast},
    {"Cast", Cast},
    {"CastLike", CastLike},
};

}  // namespace

double CastToFloat(const Call& call, double number, DType to) {
  if (Bits(to) != 8 || call.Int("saturate", 1) == 0) return RoundTo(to, number);
  const bool unsigned_zero = to == DType::kFloat8E4M3FNUZ || to == DType::kFloat8E5M2FNUZ;
  if (std::isinf(number) && unsigned_zero && call.opset() < 24) return kNan;
  return RoundTo(to, std::clamp(number, -LargestFinite(to), LargestFinite(to)));
}

std::span<const Kernel> CastKernels() { return kCastKernels; }

}  // namespace assay::reference
