// What ApplyPass() does around a pass, to verify it.
#ifndef ASSAY_PLATFORM_GRAPH_PASS_PASS_CHECKS_H_
#define ASSAY_PLATFORM_GRAPH_PASS_PASS_CHECKS_H_

#include "assay/ir/graph.h"
#include "assay/pass/pass.h"

namespace assay {

// Gives the graph its own copy of every tensor, in attributes and subgraphs too.
void CopyTensors(Graph& graph);

// Lets the constants that still equal the original's share their elements again.
void ShareEqualConstants(const Graph& original, Graph& graph);

// Throws unless `after` is valid in its operators, types and shapes, as far as `before` was, and,
// with `same_outputs`, has the inputs and the outputs of `before`.
void CheckRewrittenGraph(const Graph& before, const Graph& after, bool same_outputs,
                         const PassContext& context);

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_PASS_PASS_CHECKS_H_
