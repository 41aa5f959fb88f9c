// A graph with what one run of the oracle shows of its nodes and values.
#ifndef ASSAY_CHECKER_TRACED_GRAPH_H_
#define ASSAY_CHECKER_TRACED_GRAPH_H_

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"
#include "assay/operator/error_bound.h"

namespace assay {

struct TracedNode {
  operators::ErrorBound::Kind kind = operators::ErrorBound::kApproximate;
  operators::ErrorBound::Form form = operators::ErrorBound::kNoFormula;
  bool is_element_wise = false;
  bool has_matrix_product = false;
  // The outputs hold elements of the inputs, perhaps in another type.
  bool moves = false;
};

struct TracedValue {
  // This is the index of the node that gives it.
  size_t producer = 0;
  // It is declared so as an output. It is unknown for a value that cannot be one.
  Type type;
  int64_t elements = 0;
  // It does not depend on the graph's inputs.
  bool is_constant = false;
  // This many nodes read its elements.
  int readers = 0;
  // If it is set, rounding to this type has made the value, and a reader may get further digits.
  DType rounded_to = DType::kUndefined;
};

struct TracedGraph {
  // Returns null for an input or a constant of the graph.
  const TracedValue* Find(const std::string& value) const;
  bool IsConstant(const std::string& value) const;

  // Each If has given way to the branch that it took, so that the nodes there can be judged.
  Graph graph;
  std::vector<TracedNode> nodes;
  // This has the values that nodes give and that an output depends on.
  std::unordered_map<std::string, TracedValue> values;
};

// Throws what the reference interpreter does.
TracedGraph Trace(Graph graph, const std::vector<Value>& inputs, Host& host);

// Returns a graph of the nodes that the outputs need. It starts at the graph's own inputs and at
// the values for which `is_given` holds.
Graph PartOf(const TracedGraph& traced, const std::vector<std::string>& outputs,
             const std::function<bool(const std::string&)>& is_given);

}  // namespace assay

#endif  // ASSAY_CHECKER_TRACED_GRAPH_H_
