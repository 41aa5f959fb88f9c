// Rounding to a narrow floating-point type, as Cast and QuantizeLinear define it.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_

#include "assay/ir/dtype.h"

namespace assay::reference {

// To nearest. With `saturate`, the 8-bit types give their largest number instead of overflowing.
double CastToFloat(double number, DType to, bool saturate);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_
