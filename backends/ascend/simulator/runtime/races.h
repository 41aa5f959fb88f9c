// Finds two accesses to the same bytes, one of them a write, that nothing orders.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_RACES_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_RACES_H_

#include <string_view>
#include <vector>

#include "assay/backends/ascend/simulator/runtime/memory.h"
#include "assay/backends/ascend/simulator/runtime/vector_clock.h"

namespace assay::ascend::sim {

// Adds a call's accesses to the histories of their blocks. Then throws one misuse if it races with
// earlier calls, which names the last of them on each timeline: a wait for that covers the others.
void RecordAccesses(std::string_view call, const Moment& moment,
                    const std::vector<Access>& accesses);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_RACES_H_
