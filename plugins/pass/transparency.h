// Which nodes a pass may touch, at any depth.
#ifndef ASSAY_PASS_TRANSPARENCY_H_
#define ASSAY_PASS_TRANSPARENCY_H_

#include <functional>

#include "assay/pass/pass.h"

namespace assay {

// Whether the node, and any inside it, means what ONNX says and has no control edge, so that a pass
// may touch it.
bool IsTransparent(const Node& node, Host& host);

// Whether it is transparent and gives the same outputs for the same inputs.
bool IsPure(const Node& node, const Graph& graph, Host& host);

// Runs `rewrite` on the subgraphs, innermost first, and then on the graph.
bool RewriteAtEveryDepth(Graph& graph, const std::function<bool(Graph&)>& rewrite);

}  // namespace assay

#endif  // ASSAY_PASS_TRANSPARENCY_H_
