#include "assay/checker/graph_view.h"

#include <ostream>

namespace assay {

GraphView::GraphView(const Graph& graph) : graph_(std::make_shared<const Graph>(graph)) {}
GraphView::GraphView(const GraphBuilder& builder) : GraphView(builder.graph()) {}
GraphView::GraphView(const GraphDef& definition) : GraphView(definition.graph()) {}
GraphView::GraphView(const Expr& value) : GraphView(value.graph()) {}

std::ostream& operator<<(std::ostream& stream, const GraphView& view) {
  return stream << view.graph();
}
std::ostream& operator<<(std::ostream& stream, const NodeView& view) {
  return stream << Describe(*view.node);
}

GraphView::~GraphView() = default;

}  // namespace assay
