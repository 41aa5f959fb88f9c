// Public: element types.
#ifndef ASSAY_IR_DTYPE_H_
#define ASSAY_IR_DTYPE_H_

#include <cstdint>
#include <span>
#include <string>

namespace assay {

// The numbers are ONNX's. In memory an element takes whole bytes: the 4-bit and 2-bit types take
// one each, sign-extended if they are signed integers.
enum class DType {
  kUndefined = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBFloat16 = 16,
  kFloat8E4M3FN = 17,
  kFloat8E4M3FNUZ = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2FNUZ = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
};

// All but kUndefined.
std::span<const DType> AllDTypes();
// For an attribute such as Cast's `to`. Throws if the number names no type.
DType DTypeFromOnnx(int64_t number);

// "float32", "int4", "bool".
std::string ToString(DType dtype);

int Bits(DType dtype);
int ElementSize(DType dtype);
bool IsFloat(DType dtype);
// Bool is not one.
bool IsInteger(DType dtype);
bool IsSignedInteger(DType dtype);
bool IsComplex(DType dtype);

}  // namespace assay

#endif  // ASSAY_IR_DTYPE_H_
