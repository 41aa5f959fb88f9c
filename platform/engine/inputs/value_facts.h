// What an operator's results are like, whatever numbers are faked for the graph's inputs.
#ifndef ASSAY_ENGINE_INPUTS_VALUE_FACTS_H_
#define ASSAY_ENGINE_INPUTS_VALUE_FACTS_H_

#include <optional>
#include <set>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// What other faked inputs can change about a value. A flag is false only if the graph shows that
// they cannot, as with Shape(x).
struct Dependence {
  bool elements = false;
  bool shape = false;
  // Whether its elements are NaN. This much can change even in x - x.
  bool nan = false;

  Dependence& operator|=(const Dependence& other);
  bool operator==(const Dependence& other) const = default;
};

struct ValueFacts {
  Dependence varies;
  std::optional<Tensor> constant;
  bool all_zeros = false;
  bool never_negative = false;
  // The columns of a matrix that hold only zeros.
  std::set<int64_t> zero_columns;
};

// Whether the node only moves, adds or multiplies elements, and so has no range in which it is
// flat.
bool IsLinear(const Node& node);

ValueFacts FactsOfConstant(const Tensor& tensor);

// For a node without subgraphs. `inputs` has an entry for each of its inputs, and `graph` has the
// types. A shape may be said to vary although its type is static.
ValueFacts FactsOfOutput(const Node& node, size_t output, const std::vector<ValueFacts>& inputs,
                         const Graph& graph);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_VALUE_FACTS_H_
