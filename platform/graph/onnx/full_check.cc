#include "assay/onnx/full_check.h"

#include <onnx/checker.h>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/onnx/model_file.h"

namespace assay {

void FullCheck(const Model& model) {
  onnx::ModelProto proto;
  const bool huge = HasHugeWeights(model);
  if (!proto.ParseFromString(huge ? model.bytes() : model.SelfContainedBytes()))
    throw InvalidInput("not an ONNX model");
  // The checker looks for no file at a location that starts so.
  for (onnx::TensorProto& initializer : *proto.mutable_graph()->mutable_initializer()) {
    for (onnx::StringStringEntryProto& entry : *initializer.mutable_external_data()) {
      if (huge && entry.key() == "location") entry.set_value("#weights");
    }
  }
  try {
    onnx::checker::check_model(proto, /*full_check=*/true);
  } catch (const std::exception& error) {
    throw InvalidInput(OneLine(error.what()));
  }
}

}  // namespace assay
