// Start and end, devices and contexts.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_DEVICES_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_DEVICES_H_

#include <cstdint>

namespace assay::ascend::sim {

// Such a fault outlasts its stream and its context. Only aclrtResetDeviceForce ends it.
void StartLastingFault(int32_t device);
bool HasLastingFault(int32_t device);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_DEVICES_H_
