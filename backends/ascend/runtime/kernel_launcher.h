// Launches block kernels on the backend's stream.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_KERNEL_LAUNCHER_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_KERNEL_LAUNCHER_H_

#include <memory>
#include <vector>

#include "assay/backends/ascend/runtime/plan.h"
#include "assay/backends/ascend/runtime/stream.h"
#include "assay/op/global_data.h"

namespace assay::ascend {

// The simulator queues a kernel. A real device cannot run the host's code, so there the blocks run
// on the host, on copies of the device's memory. It must outlive the work that it has queued.
class KernelLauncher : public GlobalData {
 public:
  KernelLauncher(Host& host, Stream& stream, bool reuse_buffers)
      : GlobalData(&host), stream_(stream), reuse_buffers_(reuse_buffers) {}

  // `addresses` has one for each buffer of the plan.
  void Launch(const Call& call, const std::vector<void*>& addresses);

  std::shared_ptr<void> AllocateAt(Placement placement, size_t size) override;

 private:
  std::shared_ptr<void> Upload(const Tensor& tensor) override;
  void Enqueue(const std::shared_ptr<const internal::KernelLaunch>& launch, int stream) override;
  void RunOnHost(const internal::KernelLaunch& launch);

  Stream& stream_;
  bool reuse_buffers_;
  std::vector<std::shared_ptr<const internal::KernelLaunch>> launches_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_KERNEL_LAUNCHER_H_
