// What every way of writing a graph does for each node.
#ifndef ASSAY_DSL_CHECKED_NODE_H_
#define ASSAY_DSL_CHECKED_NODE_H_

#include <string>

#include "assay/dsl/types.h"

namespace assay {

// "file.cc:12".
std::string LineOf(const SourceLine& here);

// Appends the node and records its outputs' types. Throws unless ONNX, or else the current host,
// accepts it.
void AppendChecked(Node node, Graph& graph);

}  // namespace assay

#endif  // ASSAY_DSL_CHECKED_NODE_H_
