// Public: what the graph matchers look at.
#ifndef ASSAY_CHECKER_GRAPH_VIEW_H_
#define ASSAY_CHECKER_GRAPH_VIEW_H_

#include <concepts>
#include <iosfwd>
#include <memory>

#include "assay/dsl/builder.h"
#include "assay/dsl/graph_def.h"

namespace assay {

// To use the matchers on an IR of your own, declare this beside it, in its namespace:
//
//   assay::Graph ToAssayGraph(const MyGraph& graph);
//
// The result is only read, and need not be valid ONNX. Give each node its `op`, `name`, `inputs`
// and `outputs`, producers first, and whichever attributes and types you want to assert on.
template <typename T>
concept ForeignGraph = requires(const T& graph) {
  { ToAssayGraph(graph) } -> std::convertible_to<Graph>;
};

class GraphView {
 public:
  // NOLINTBEGIN(google-explicit-constructor): each is something to match.
  GraphView(const Graph& graph);
  GraphView(const GraphBuilder& builder);
  GraphView(const GraphDef& definition);
  GraphView(const Expr& value);
  template <ForeignGraph T>
  GraphView(const T& foreign) : GraphView(Graph(ToAssayGraph(foreign))) {}
  // NOLINTEND(google-explicit-constructor)

  ~GraphView();

  const Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const Graph> graph_;
};

// One node, for the matchers inside HasNode().
struct NodeView {
  const Graph* graph;
  const Node* node;
  // It is false if the node is one of all that "_" names, which may have any operator.
  bool is_named = false;
  // If it is set, this is `graph`, or holds it at some depth.
  const Graph* whole = nullptr;
};

std::ostream& operator<<(std::ostream& stream, const GraphView& view);
std::ostream& operator<<(std::ostream& stream, const NodeView& view);

}  // namespace assay

#endif  // ASSAY_CHECKER_GRAPH_VIEW_H_
