// The bit patterns and limits of the floating-point element types.
#ifndef ASSAY_IR_FLOAT_FORMAT_H_
#define ASSAY_IR_FLOAT_FORMAT_H_

#include <cstdint>

#include "assay/ir/dtype.h"

namespace assay {

double DecodeFloat(DType dtype, uint64_t bits);

// Rounds once, to nearest with ties to even. A number too large becomes an infinity; in a type
// without one NaN; and in a type without either (float4e2m1, where NaN becomes zero) its largest.
uint64_t EncodeFloat(DType dtype, double number);

// The nearest number that the type can hold, under EncodeFloat's rules.
double RoundTo(DType dtype, double number);

// The distance from 1 to the next number.
double Epsilon(DType dtype);
double LargestFinite(DType dtype);

}  // namespace assay

#endif  // ASSAY_IR_FLOAT_FORMAT_H_
