// What both ways of writing a graph do for each node.
#ifndef ASSAY_DSL_CHECKED_NODE_H_
#define ASSAY_DSL_CHECKED_NODE_H_

#include <string>

#include "assay/ir/graph.h"

namespace assay {

// Appends the node and records its outputs' types. Throws unless ONNX, or else the current host,
// accepts it.
void AppendChecked(Node node, Graph& graph);

}  // namespace assay

#endif  // ASSAY_DSL_CHECKED_NODE_H_
