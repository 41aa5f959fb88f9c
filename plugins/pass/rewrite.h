// What the standard passes share.
#ifndef ASSAY_PASS_REWRITE_H_
#define ASSAY_PASS_REWRITE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/pass/pass.h"

namespace assay {

// Whether the node, and any inside it, means what ONNX says and has no control edge, so that a pass
// may touch it.
bool IsTransparent(const Node& node, Host& host);

// Whether it is transparent and gives the same outputs for the same inputs.
bool IsPure(const Node& node, const Graph& graph, Host& host);

// Runs `rewrite` on the subgraphs, innermost first, and then on the graph.
bool RewriteAtEveryDepth(Graph& graph, const std::function<bool(Graph&)>& rewrite);

// Removes each node for which `equivalent` names earlier values that its outputs equal, one for
// each, and makes its readers read those. A node that gives a graph output stays.
using Equivalents = std::optional<std::vector<std::string>>;
bool BypassNodes(Graph& graph, const std::function<Equivalents(const Node&)>& equivalent);

}  // namespace assay

#endif  // ASSAY_PASS_REWRITE_H_
