// Finds the names in a matcher that could match nothing, whatever the graph.
#ifndef ASSAY_PLUGINS_CHECKER_SPELLING_H_
#define ASSAY_PLUGINS_CHECKER_SPELLING_H_

#include <string>

#include "assay/ir/graph.h"

namespace assay {

// Each of these throws for a name that seems to be misspelt. None does in an IR that is not ONNX's.
void CheckPeerSpelling(const std::string& peer, const Graph& graph);
// The graph has no node of this operator.
void CheckOperatorSpelling(const std::string& op, const Graph& graph);
// This needs no schema, so it serves for a custom operator, and for a node of any operator.
void CheckNearMissOfAttribute(const std::string& key, const Node& node, const Graph& graph);
// `node` has its default attributes.
void CheckAttribute(const std::string& key, const Attribute& wanted, const Node& node);

}  // namespace assay

#endif  // ASSAY_PLUGINS_CHECKER_SPELLING_H_
