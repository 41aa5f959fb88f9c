#include "assay/dsl/checked_node.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"

namespace assay {

std::string LineOf(const SourceLine& here) { return StrCat(here.file_name(), ":", here.line()); }

void AppendChecked(Node node, Graph& graph) {
  if (node.domain.empty() && !SinceVersion(node) && !CurrentHost().FindOperator(node.op)) {
    throw InvalidInput(UnknownName("operator", node.op, OperatorNames(node.opset)));
  }
  for (auto& [key, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute);
    if (subgraph == nullptr) continue;
    Graph inner = **subgraph;
    graph.opsets.merge(std::exchange(inner.opsets, {}));
    attribute = Subgraph(std::move(inner));
  }
  Verify(Isolate(node, graph));
  InferAndRecord(node, graph, CurrentHost());
  graph.nodes.push_back(std::move(node));
}

}  // namespace assay
