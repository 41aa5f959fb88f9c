// The linear operators that others are defined by.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_LINEAR_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_LINEAR_H_

#include "assay/backends/reference/call.h"

namespace assay::reference {

// As NumPy's matmul.
Array MatrixProduct(const Array& a, const Array& b);

// Of two matrices, either of which may be read transposed.
Array MatrixProduct(const Array& a, bool transpose_a, const Array& b, bool transpose_b);

// Conv without its bias, under the attributes of `call`.
Array Convolve(const Call& call, const Array& x, const Array& w);

// Adds one number to each channel, unless `bias` is null.
Array AddChannelBias(const Array& y, const Array* bias);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_LINEAR_H_
