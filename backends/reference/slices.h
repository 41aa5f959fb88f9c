// Runs an element-wise graph on a slice of its inputs at a time. The interpreter holds every number
// in 8 bytes, so whole tensors would take several times the memory of the inputs.
#ifndef ASSAY_BACKENDS_REFERENCE_SLICES_H_
#define ASSAY_BACKENDS_REFERENCE_SLICES_H_

#include <functional>
#include <span>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay::reference {

using RunGraph = std::function<std::vector<Value>(std::span<const Value> inputs)>;

// Calls `run` on flat slices if the inputs are large and of one shape, but for single numbers, and
// each element of an output depends only on those at its own place. Otherwise calls it once.
std::vector<Value> RunInSlices(const Graph& graph, std::span<const Value> inputs, Host& host,
                               const RunGraph& run);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_SLICES_H_
