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

void* Keep(const void* self) { return new QueuedKernel(*static_cast<const QueuedKernel*>(self)); }

const char* RunQueuedBlock(void* kept, int32_t index, int32_t is_repeat, void* const* addresses) {
  auto& queued = *static_cast<QueuedKernel*>(kept);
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

void Release(void* kept) { delete static_cast<QueuedKernel*>(kept); }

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
  const QueuedKernel queued{launch};
  const AssaySimKernel kernel{buffers.data(), buffers.size(), &queued,
                              Keep,           RunQueuedBlock, Release};
  return reinterpret_cast<decltype(&assaySimLaunchKernelAsync)>(function)(
      launch->name.c_str(), launch->block_count, &kernel, stream);
}

}  // namespace assay::ascend
