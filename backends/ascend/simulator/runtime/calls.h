// The simulator's versions of the exported functions, under the same names. They fail by throwing.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLS_H_

#include "assay/backends/ascend/cann/functions.h"
#include "assay/backends/ascend/cann/types.h"
#include "assay/backends/ascend/simulator/control_functions.h"

namespace assay::ascend::sim {

#define ASSAY_SIM_CALL(result, name, parameters, arguments) result name parameters;
// NOLINTBEGIN(readability-*): the parameters have CANN's names.
ASSAY_CANN_RUNTIME_FUNCTIONS(ASSAY_SIM_CALL)
ASSAY_CANN_META_FUNCTIONS(ASSAY_SIM_CALL)
ASSAY_SIM_FUNCTIONS(ASSAY_SIM_CALL)
// NOLINTEND(readability-*)
#undef ASSAY_SIM_CALL

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLS_H_
