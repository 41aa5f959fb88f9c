// Public: what a backend draws on to launch a custom kernel: a registry, an allocator and streams.
#ifndef ASSAY_OP_GLOBAL_DATA_H_
#define ASSAY_OP_GLOBAL_DATA_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "assay/host/host.h"
#include "assay/op/argument_table.h"

namespace assay {

namespace internal {
struct KernelLaunch;
struct TiledKernel;
}  // namespace internal

// The registry is its FindOperator(). The ascend backend launches kernels through one of these, and
// a test through a FakeGlobalData.
class GlobalData : public Host {
 public:
  using Host::Host;

  // Returns null if there is no more memory at that placement.
  virtual std::shared_ptr<void> AllocateAt(Placement placement, size_t size) = 0;

 protected:
  // Allocates the workspaces, uploads the tiling data and queues the kernel. `addresses` has one in
  // device memory for each input and output that is present. Keep the result until the stream has
  // run, since the kernel fails without it.
  std::shared_ptr<const internal::KernelLaunch> LaunchTiled(const internal::TiledKernel& tiled,
                                                            const std::vector<void*>& addresses,
                                                            int stream = 0);

 private:
  // Returns device memory that holds the tensor's bytes, or null if there is no more.
  virtual std::shared_ptr<void> Upload(const Tensor& tensor) = 0;
  virtual void Enqueue(const std::shared_ptr<const internal::KernelLaunch>& launch, int stream) = 0;
};

}  // namespace assay

#endif  // ASSAY_OP_GLOBAL_DATA_H_
