// The order of nodes that control edges ask for.
#ifndef ASSAY_PASS_CONTROL_ORDER_H_
#define ASSAY_PASS_CONTROL_ORDER_H_

#include "assay/ir/graph.h"

namespace assay {

bool HasControlEdge(const Node& node);

// Puts each node after those that its control edges come from, in subgraphs too, and otherwise
// keeps the order. An edge from a node that is not in the same graph orders nothing. Returns
// whether any node moved, and throws InvalidInput for a cycle.
bool OrderByControlEdges(Graph& graph);

}  // namespace assay

#endif  // ASSAY_PASS_CONTROL_ORDER_H_
