// Tells what ONNX Runtime lacks from what it gets wrong.
#ifndef ASSAY_BACKENDS_ONNXRUNTIME_ERRORS_H_
#define ASSAY_BACKENDS_ONNXRUNTIME_ERRORS_H_

#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include <string>

#include "assay/base/error.h"

namespace assay::ort {

// What it says that it lacks, such as a kernel, type, opset or mode, is Unsupported. Any other
// refusal is a BackendFailure.
Error Classify(OrtErrorCode code, const std::string& message);

}  // namespace assay::ort

#endif  // ASSAY_BACKENDS_ONNXRUNTIME_ERRORS_H_
