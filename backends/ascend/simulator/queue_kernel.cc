#include "assay/backends/ascend/simulator/queue_kernel.h"

#include <string>
#include <vector>

#include "assay/backends/ascend/simulator/kernel_launch.h"
#include "assay/base/error.h"

namespace assay::ascend {
namespace {

struct QueuedKernel {
  std::weak_ptr<const internal::KernelLaunch> launch;
  std::string failure;
};

const char* RunQueuedBlock(void* self, int32_t index, int32_t is_repeat, void* const* addresses) {
  auto& queued = *static_cast<QueuedKernel*>(self);
  try {
    const auto launch = queued.launch.lock();
    if (!launch) return "its caller has given up the launch";
    launch->run_block({index, is_repeat != 0, {addresses, launch->buffers.size()}});
    return nullptr;
  } catch (...) {
    queued.failure = CurrentError().what();
    return queued.failure.c_str();
  }
}

void ReleaseQueued(void* self) { delete static_cast<QueuedKernel*>(self); }

}  // namespace

aclError QueueKernel(void* function, const std::shared_ptr<const internal::KernelLaunch>& launch,
                     aclrtStream stream) {
  std::vector<AssaySimKernelBuffer> buffers;
  for (const internal::KernelBuffer& buffer : launch->buffers) {
    buffers.push_back({static_cast<int32_t>(buffer.role), buffer.index,
                       static_cast<int32_t>(buffer.dtype), static_cast<int32_t>(buffer.format),
                       buffer.zero_padding, buffer.dims.data(), buffer.dims.size(),
                       buffer.address});
  }
  const AssaySimKernel kernel{buffers.data(), buffers.size(), new QueuedKernel{launch},
                              RunQueuedBlock, ReleaseQueued};
  const aclError status = reinterpret_cast<decltype(&assaySimLaunchKernelAsync)>(function)(
      launch->name.c_str(), launch->block_count, &kernel, stream);
  if (status != ACL_SUCCESS) ReleaseQueued(kernel.self);
  return status;
}

}  // namespace assay::ascend
