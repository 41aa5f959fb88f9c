// ONNX's strict shape inference, in a time that is linear in the size of the graph.
#ifndef ASSAY_ONNX_STRICT_INFERENCE_H_
#define ASSAY_ONNX_STRICT_INFERENCE_H_

namespace onnx {
class ModelProto;
}

namespace assay {

// Throws what ONNX throws.
void InferStrictly(onnx::ModelProto model);

}  // namespace assay

#endif  // ASSAY_ONNX_STRICT_INFERENCE_H_
