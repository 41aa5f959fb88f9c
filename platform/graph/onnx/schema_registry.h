// ONNX's schema for a node, for this folder's own use.
#ifndef ASSAY_ONNX_SCHEMA_REGISTRY_H_
#define ASSAY_ONNX_SCHEMA_REGISTRY_H_

#include <onnx/defs/schema.h>

#include "assay/ir/graph.h"

namespace assay {

// Null if there is none.
const onnx::OpSchema* FindSchema(const Node& node);
const onnx::OpSchema* FindSchemaAt(const Node& node, int opset);

}  // namespace assay

#endif  // ASSAY_ONNX_SCHEMA_REGISTRY_H_
