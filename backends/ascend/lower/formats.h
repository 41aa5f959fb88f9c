// Converts tensors between ND and the formats of device/format.h, with aclnn's own operators.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_FORMATS_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_FORMATS_H_

#include "assay/backends/ascend/lower/array.h"
#include "assay/ir/annotations.h"

namespace assay::ascend {

// The result has the stored shape, and zeros in its padding.
Array ToStored(const Array& logical, Format format);
Array FromStored(const Array& stored, const Dims& logical, Format format);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_FORMATS_H_
