// Public: what ONNX's operator schemas say about a node.
#ifndef ASSAY_ONNX_SCHEMA_H_
#define ASSAY_ONNX_SCHEMA_H_

#include <optional>
#include <span>

#include "assay/ir/graph.h"

namespace assay {

// The newest version of the default domain that this build knows.
int LatestOpset();

// The opset in which the node's operator last changed, up to the node's own. Nothing if ONNX has
// no schema for it, as for a custom operator or an opset that is too new.
std::optional<int> SinceVersion(const Node& node);

// Adds the attributes that the node leaves out and that have a default in its schema.
void AddDefaultAttributes(Node& node);

// The operator's definition in terms of others, for Inline(), or nothing if ONNX has none. Some
// definitions depend on the inputs' element types and ranks, so pass one type for each input.
// While one of those is unknown, there may be no body yet.
// The nodes may have another opset than `node`, and may be functions themselves.
std::optional<Graph> FunctionBody(const Node& node, std::span<const Type> input_types);

// Throws InvalidInput, naming the node, unless each value is defined once and before its use,
// and each node with a schema has the ports and attributes that it allows. Types are not checked:
// InferTypes() does that.
void Verify(const Graph& graph);

}  // namespace assay

#endif  // ASSAY_ONNX_SCHEMA_H_
