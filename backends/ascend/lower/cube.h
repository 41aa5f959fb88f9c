// Matrix products, and the types in which a chip's cube unit runs them and convolutions.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_CUBE_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_CUBE_H_

#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {

// Returns a factor in the type that the chip multiplies it in. Throws Unsupported if that loses
// precision which the node has, and the user has not allowed it.
Array ForCube(const Op& op, const Array& x);

// It has NumPy's rules for vectors and batches, and the type of its factors.
Array MatMul(const Op& op, const Array& a, const Array& b);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_CUBE_H_
