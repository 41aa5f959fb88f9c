// Lets work on a subgraph see the constants of the graphs around it.
#ifndef ASSAY_PLATFORM_GRAPH_PASS_OUTER_CONSTANTS_H_
#define ASSAY_PLATFORM_GRAPH_PASS_OUTER_CONSTANTS_H_

#include <functional>

#include "assay/ir/graph.h"

namespace assay {

// Calls `rewrite` for each subgraph, the innermost first, and then for the graph itself. Meanwhile
// a subgraph has the outer constants that it reads among its own. Returns whether any call did.
bool RewriteWithOuterConstants(Graph& graph, const std::function<bool(Graph&)>& rewrite);

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_PASS_OUTER_CONSTANTS_H_
