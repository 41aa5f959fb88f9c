// Public: a graph's named values: describing, binding, retyping and hiding them.
#ifndef ASSAY_DSL_VALUES_H_
#define ASSAY_DSL_VALUES_H_

#include <map>
#include <string>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// An unknown or symbolic dimension stays so.
struct ValueInfo {
  std::string name;
  Type type;

  bool operator==(const ValueInfo&) const = default;
};

// Throws for an empty sequence or none, which have no element type, and for mixed element types.
ValueInfo ValueInfoOf(const std::string& name, const Value& value);
// ONNX's operators have no sequence of sequences.
ValueInfo ValueInfoOf(const std::string& name, const std::vector<TensorList>& nested) = delete;
// Throws if the graph has no type for the name.
ValueInfo ValueInfoOf(const Graph& graph, const std::string& name);

using NamedTensors = std::map<std::string, Tensor>;

// Turns inputs into constants. A name that the graph lacks is ignored. Throws for a tensor that
// does not fit its input, and for a name that two inputs share.
Graph BindParams(Graph graph, const NamedTensors& params);

// Numbers round to nearest, or toward zero for an integer.
Tensor ConvertTensor(const Tensor& tensor, DType dtype);

// Changes the element types of named inputs, constants and outputs, and converts the constants.
// Other types are forgotten, for inference to find again.
Graph Retype(Graph graph, const std::map<std::string, DType>& dtypes);
// Changes every `from`, but not in a constant for a port that allows nothing else.
Graph Retype(Graph graph, DType from, DType to);

// For tests of inference: each tensor input now comes out of a Reshape to an unknown shape, so
// only its declared type is known. Constants stay as they are.
Graph HideInputs(Graph graph);

}  // namespace assay

#endif  // ASSAY_DSL_VALUES_H_
