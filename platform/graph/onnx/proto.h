// Conversions between ONNX's protobuf messages and the IR. Nothing outside this folder sees them.
#ifndef ASSAY_ONNX_PROTO_H_
#define ASSAY_ONNX_PROTO_H_

#include <onnx/onnx_pb.h>

#include "assay/ir/graph.h"
#include "assay/onnx/model.h"

namespace assay {

// Holds Node::opset where it is not the model's.
inline constexpr char kOpsetMetadataKey[] = "assay.opset";

Tensor ImportTensor(const onnx::TensorProto& proto);
Tensor ImportTensor(const onnx::SparseTensorProto& proto);
void ExportTensor(const Tensor& tensor, onnx::TensorProto& proto);
// Just the type and shape.
void OutlineTensor(const Tensor& tensor, onnx::TensorProto& proto);

Type ImportType(const onnx::TypeProto& proto);
onnx::TypeProto ExportType(const Type& type);

Attribute ImportAttribute(const onnx::AttributeProto& proto);
Graph ImportModel(const onnx::ModelProto& proto, const Model::Weights& weights);
// The function's body as `call` uses it, with its references to attributes resolved.
Graph ImportFunction(const onnx::FunctionProto& proto, const Node& call);

// If `weights` is given, large constants go there.
onnx::ModelProto ExportModel(const Graph& graph, Model::Weights* weights);
onnx::NodeProto ExportNode(const Node& node);
// Without what a schema does not look at: all of a subgraph but its ports, and large tensors.
onnx::NodeProto OutlineNode(const Node& node);

// Schemas read the values of shapes, axes and the like, which are never larger.
inline constexpr int64_t kSmallTensorElements = 1024;

}  // namespace assay

#endif  // ASSAY_ONNX_PROTO_H_
