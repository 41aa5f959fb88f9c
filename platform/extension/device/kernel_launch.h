// A custom kernel as a device's stream gets it.
#ifndef ASSAY_DEVICE_KERNEL_LAUNCH_H_
#define ASSAY_DEVICE_KERNEL_LAUNCH_H_

#include <memory>
#include <string>
#include <vector>

#include "assay/device/block_runner.h"

namespace assay::internal {

struct KernelLaunch {
  std::string name;
  int block_count = 0;
  // Their addresses are the device's, so the host cannot read them.
  std::vector<KernelBuffer> buffers;
  BlockRunFunction run_block;
  // This keeps the workspaces and the tiling data allocated.
  std::vector<std::shared_ptr<void>> memory;
};

}  // namespace assay::internal

#endif  // ASSAY_DEVICE_KERNEL_LAUNCH_H_
