// Which values of a graph can change with the elements of its faked inputs.
#ifndef ASSAY_INPUTS_INPUT_DEPENDENCE_H_
#define ASSAY_INPUTS_INPUT_DEPENDENCE_H_

#include <string>
#include <unordered_set>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// A value is left out only if the graph shows that it cannot change, as with Shape(x) or x - x.
struct InputDependence {
  std::unordered_set<std::string> elements;
  // These values can change their shape too, as the result of NonZero does.
  std::unordered_set<std::string> shapes;
};

// `inputs` and `faked` each have an entry for each input of the graph.
InputDependence FindInputDependence(const Graph& graph, const std::vector<Value>& inputs,
                                    const std::vector<bool>& faked, Host& host);

}  // namespace assay

#endif  // ASSAY_INPUTS_INPUT_DEPENDENCE_H_
