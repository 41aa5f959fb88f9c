// Draws a tensor's elements from a distribution.
#ifndef ASSAY_FAKER_DRAW_H_
#define ASSAY_FAKER_DRAW_H_

#include "assay/base/random.h"
#include "assay/faker/distribution.h"
#include "assay/ir/tensor.h"

namespace assay {

// Throws if the type cannot follow the distribution.
Tensor Draw(DType dtype, const Dims& dims, const Distribution& distribution, Rng& rng);

}  // namespace assay

#endif  // ASSAY_FAKER_DRAW_H_
