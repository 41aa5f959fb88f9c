// Public: the layouts in which a device holds a tensor.
//
// A logical tensor is row-major, as ONNX has it. Its stored form is row-major too, in another
// shape:
//
//   format      logical       stored
//   ND          any           the same
//   NCHW        [N, C, H, W]  the same
//   NHWC        [N, C, H, W]  [N, H, W, C]
//   NC1HWC0     [N, C, H, W]  [N, C1, H, W, C0], where C1 blocks of C0 cover C
//   FRACTAL_NZ  [..., M, N]   [..., N1, M1, 16, N0], where M1 blocks cover M and N1 cover N
//
// C0 and N0 are 32 for a type of one byte, and otherwise 16. Padding is zero. Each function throws
// if the format cannot hold a tensor of that type and rank.
#ifndef ASSAY_DEVICE_FORMAT_H_
#define ASSAY_DEVICE_FORMAT_H_

#include <vector>

#include "assay/ir/annotations.h"
#include "assay/ir/tensor.h"

namespace assay {

// Returns whether the stored form is the logical tensor itself.
bool IsRowMajor(Format format);

Dims StoredDims(DType dtype, const Dims& logical, Format format);
// The index in the stored tensor of each element of the logical one.
std::vector<int64_t> StoredOffsets(DType dtype, const Dims& logical, Format format);

Tensor ToFormat(const Tensor& logical, Format format);
// It ignores the padding, and throws unless `stored` has the shape that belongs to `logical`.
Tensor FromFormat(const Tensor& stored, const Dims& logical, Format format);

// The indices of the stored elements that are padding, and are not zero.
std::vector<int64_t> DirtyPadding(const Tensor& stored, const Dims& logical, Format format);

}  // namespace assay

#endif  // ASSAY_DEVICE_FORMAT_H_
