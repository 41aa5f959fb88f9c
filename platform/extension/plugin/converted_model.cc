#include "assay/plugin/converted_model.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"

namespace assay {

Model WithHostConverters(const Model& model, Host& host) {
  bool any = false;
  ForEachNode(model.graph(), [&](const Node& node) { any = any || IsOverridden(node, host); });
  if (!any) return model;
  Graph graph = model.graph();
  ApplyHostConverters(graph, host);
  ForEachNode(graph, [&](const Node& node) {
    if (HasHostKernel(node, host)) throw Unsupported("a host kernel for ", node.qualified_op());
  });
  return graph;
}

}  // namespace assay
