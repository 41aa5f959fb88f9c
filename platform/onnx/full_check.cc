#include "assay/onnx/full_check.h"

#include <onnx/checker.h>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {

void FullCheck(const Model& model) {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(model.SelfContainedBytes())) throw InvalidInput("not an ONNX model");
  try {
    onnx::checker::check_model(proto, /*full_check=*/true);
  } catch (const std::exception& error) {
    throw InvalidInput(OneLine(error.what()));
  }
}

}  // namespace assay
