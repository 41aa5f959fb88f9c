// A model in ONNX's text syntax, with every digit.
#ifndef ASSAY_ONNX_TEXT_FORM_H_
#define ASSAY_ONNX_TEXT_FORM_H_

#include <onnx/onnx_pb.h>

#include <string>

namespace assay {

std::string ExactText(onnx::ModelProto proto);

}  // namespace assay

#endif  // ASSAY_ONNX_TEXT_FORM_H_
