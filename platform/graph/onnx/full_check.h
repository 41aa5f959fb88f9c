// ONNX's own verdict on a model.
#ifndef ASSAY_ONNX_FULL_CHECK_H_
#define ASSAY_ONNX_FULL_CHECK_H_

#include "assay/onnx/model.h"

namespace assay {

// Throws InvalidInput unless ONNX's checker and its strict shape inference accept the model.
void FullCheck(const Model& model);

}  // namespace assay

#endif  // ASSAY_ONNX_FULL_CHECK_H_
