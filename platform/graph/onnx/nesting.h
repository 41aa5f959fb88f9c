// The limits on a model's subgraphs and local functions.
#ifndef ASSAY_ONNX_NESTING_H_
#define ASSAY_ONNX_NESTING_H_

#include <onnx/onnx_pb.h>

#include <functional>
#include <string_view>

namespace assay {

// For bytes that protobuf has refused, which gives no reason. Throws if their depth is why.
void CheckMessageDepth(std::string_view bytes);

// The local function that a node calls, or null.
using CalleeFinder = std::function<const onnx::FunctionProto*(const onnx::NodeProto&)>;

// Throws if a function is recursive, or if the graph would be too deep or too large once its
// functions are inlined. It inlines nothing, and so is quick for any model.
void CheckExtent(const onnx::GraphProto& graph, const CalleeFinder& callee_of);

// Whether an attribute in a function's body may stand for a graph that the call passes.
bool MayReferToGraph(const onnx::AttributeProto& attribute);

}  // namespace assay

#endif  // ASSAY_ONNX_NESTING_H_
