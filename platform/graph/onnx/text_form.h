// A model in ONNX's text syntax, with every digit.
#ifndef ASSAY_ONNX_TEXT_FORM_H_
#define ASSAY_ONNX_TEXT_FORM_H_

#include <onnx/onnx_pb.h>

#include <string>
#include <string_view>

namespace assay {

// Throws on a syntax error, with its line.
onnx::ModelProto ParseText(std::string_view text);

std::string ExactText(onnx::ModelProto proto);

}  // namespace assay

#endif  // ASSAY_ONNX_TEXT_FORM_H_
