// Which outputs of a graph can change with the elements of its faked inputs.
#ifndef ASSAY_ENGINE_INPUTS_INPUT_DEPENDENCE_H_
#define ASSAY_ENGINE_INPUTS_INPUT_DEPENDENCE_H_

#include <vector>

#include "assay/engine/inputs/value_facts.h"
#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// Returns an entry for each output. `inputs` and `faked` each have an entry for each input.
std::vector<Dependence> FindInputDependence(const Graph& graph, const std::vector<Value>& inputs,
                                            const std::vector<bool>& faked, Host& host);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_INPUT_DEPENDENCE_H_
