// What both ways of writing a graph do for each node.
#ifndef ASSAY_DSL_CHECKED_NODE_H_
#define ASSAY_DSL_CHECKED_NODE_H_

#include <string>

#include "assay/ir/graph.h"

namespace assay {

// A node of "Conv" or "com.example::Scale". A domain that is new to the graph gets version 1.
Node NodeFor(const std::string& qualified_op, Graph& graph);

// Appends the node and records its outputs' types. Throws unless ONNX, or else the current host,
// accepts it.
void AppendChecked(Node node, Graph& graph);

}  // namespace assay

#endif  // ASSAY_DSL_CHECKED_NODE_H_
