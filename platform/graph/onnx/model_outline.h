// Reads a model's graph without its weights.
#ifndef ASSAY_ONNX_MODEL_OUTLINE_H_
#define ASSAY_ONNX_MODEL_OUTLINE_H_

#include <string>

#include "assay/ir/graph.h"

namespace assay {

// The file is a binary model. Its large and its external initializers become inputs, and their
// bytes are never touched.
Graph ReadOutline(const std::string& path);

}  // namespace assay

#endif  // ASSAY_ONNX_MODEL_OUTLINE_H_
