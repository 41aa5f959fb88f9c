#include "assay/ir/dtype.h"

#include <array>

#include "assay/base/error.h"

namespace assay {
namespace {

enum class Family { kOther, kFloat, kSigned, kUnsigned, kComplex };

struct Traits {
  const char* name;
  int bits;
  Family family;
};

// Indexed by DType.
constexpr Traits kTraits[] = {
    {"undefined", 0, Family::kOther},
    {"float32", 32, Family::kFloat},
    {"uint8", 8, Family::kUnsigned},
    {"int8", 8, Family::kSigned},
    {"uint16", 16, Family::kUnsigned},
    {"int16", 16, Family::kSigned},
    {"int32", 32, Family::kSigned},
    {"int64", 64, Family::kSigned},
    {"string", 8 * sizeof(std::string), Family::kOther},
    {"bool", 8, Family::kOther},
    {"float16", 16, Family::kFloat},
    {"float64", 64, Family::kFloat},
    {"uint32", 32, Family::kUnsigned},
    {"uint64", 64, Family::kUnsigned},
    {"complex64", 64, Family::kComplex},
    {"complex128", 128, Family::kComplex},
    {"bfloat16", 16, Family::kFloat},
    {"float8e4m3fn", 8, Family::kFloat},
    {"float8e4m3fnuz", 8, Family::kFloat},
    {"float8e5m2", 8, Family::kFloat},
    {"float8e5m2fnuz", 8, Family::kFloat},
    {"uint4", 4, Family::kUnsigned},
    {"int4", 4, Family::kSigned},
    {"float4e2m1", 4, Family::kFloat},
    {"float8e8m0", 8, Family::kFloat},
    {"uint2", 2, Family::kUnsigned},
    {"int2", 2, Family::kSigned},
};

constexpr auto kAll = [] {
  std::array<DType, std::size(kTraits) - 1> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<DType>(i + 1);
  return all;
}();

const Traits& TraitsOf(DType dtype) { return kTraits[static_cast<int>(dtype)]; }

}  // namespace

std::span<const DType> AllDTypes() { return kAll; }

DType DTypeFromOnnx(int64_t number) {
  // ONNX adds a few types a year, such as 27 and 28 for floats of six bits. A far larger number is
  // a mistake.
  if (number > std::ssize(kAll) && number < 64)
    throw Unsupported("element type ", number, " of a newer ONNX");
  if (number < 1 || number > std::ssize(kAll)) {
    throw InvalidInput(number, " is not an ONNX element type");
  }
  return static_cast<DType>(number);
}

std::string ToString(DType dtype) { return TraitsOf(dtype).name; }
int Bits(DType dtype) { return TraitsOf(dtype).bits; }
int ElementSize(DType dtype) { return (Bits(dtype) + 7) / 8; }
bool IsFloat(DType dtype) { return TraitsOf(dtype).family == Family::kFloat; }
bool IsSignedInteger(DType dtype) { return TraitsOf(dtype).family == Family::kSigned; }
bool IsComplex(DType dtype) { return TraitsOf(dtype).family == Family::kComplex; }

bool IsInteger(DType dtype) {
  return IsSignedInteger(dtype) || TraitsOf(dtype).family == Family::kUnsigned;
}

}  // namespace assay
