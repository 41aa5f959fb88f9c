// The caller's side of a custom kernel's launch on the simulator.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_QUEUE_KERNEL_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_QUEUE_KERNEL_H_

#include <memory>

#include "assay/backends/ascend/cann/types.h"
#include "assay/device/kernel_launch.h"

namespace assay::ascend {

inline constexpr char kLaunchKernelFunction[] = "assaySimLaunchKernelAsync";

// `function` is the address of that function. The queued work does not keep the launch alive, and
// fails if it is gone: a stream may outlast the host that a launch calls.
aclError QueueKernel(void* function, const std::shared_ptr<const internal::KernelLaunch>& launch,
                     aclrtStream stream);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_QUEUE_KERNEL_H_
