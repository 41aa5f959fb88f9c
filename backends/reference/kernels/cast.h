// Rounding to a narrow floating-point type, as Cast and QuantizeLinear define it.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_

#include "assay/backends/reference/call.h"

namespace assay::reference {

// To nearest. Unless the node turns `saturate` off, the 8-bit types give their largest number
// instead of overflowing.
double CastToFloat(const Call& call, double number, DType to);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_CAST_H_
