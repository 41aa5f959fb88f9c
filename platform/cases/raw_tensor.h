// Tensors that are stored as nothing but their elements: row-major and little-endian.
#ifndef ASSAY_CASES_RAW_TENSOR_H_
#define ASSAY_CASES_RAW_TENSOR_H_

#include <cstdint>
#include <string_view>

#include "assay/ir/type.h"

namespace assay {

// Returns whether the type is that of a tensor with a fixed size of `size` bytes. A type of fewer
// than 8 bits may be packed, as in ONNX, or take a byte for each element, as in NumPy.
bool HasRawSize(const Type& type, uint64_t size);

// If the type has one open dimension, the number of bytes gives its size. Throws if they do not
// fit the type, or fit it in several ways.
Tensor ParseRawTensor(std::string_view bytes, const Type& declared);

}  // namespace assay

#endif  // ASSAY_CASES_RAW_TENSOR_H_
