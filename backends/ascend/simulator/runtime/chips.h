// Which chip a call meets.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CHIPS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CHIPS_H_

#include "assay/backends/ascend/simulator/operators/chip.h"

namespace assay::ascend::sim {

// The nearest scope that has chosen one decides, and otherwise the environment does.
const Chip& ChargedChip();

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CHIPS_H_
