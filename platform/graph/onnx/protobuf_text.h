// Models in protobuf's two text forms, as onnx.save() writes them.
#ifndef ASSAY_ONNX_PROTOBUF_TEXT_H_
#define ASSAY_ONNX_PROTOBUF_TEXT_H_

#include <string_view>

#include "assay/onnx/model.h"

namespace assay {

// Each throws on a syntax error or an unknown field, and says where it is.
Model ModelFromTextProto(std::string_view text);
Model ModelFromJson(std::string_view text);

}  // namespace assay

#endif  // ASSAY_ONNX_PROTOBUF_TEXT_H_
