// Public: type and shape inference, by ONNX's own rules and by the host's for its operators.
#ifndef ASSAY_ONNX_INFERENCE_H_
#define ASSAY_ONNX_INFERENCE_H_

#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"

namespace assay {

// One type for each of the node's outputs, from the types and constants that `scope` has for what
// it reads; Type() where nothing follows. Also records inferred types in the node's subgraphs.
// Throws InvalidInput, naming the node, if its inputs break the operator's rules.
std::vector<Type> InferNode(Node& node, const Graph& scope, Host& host);

// Does InferNode() and merges the result into graph.types, throwing if that contradicts what is
// declared. A Constant node counts as any other: only graph.constants are known values. Returns
// whether anything was learned.
bool InferAndRecord(Node& node, Graph& graph, Host& host);

// Infers the whole graph, and also reads the values of its Constant nodes.
bool InferTypes(Graph& graph, Host& host);

// The value of a Constant node. Throws for any other.
Tensor ConstantValue(const Node& node);

}  // namespace assay

#endif  // ASSAY_ONNX_INFERENCE_H_
