// Public: the Ascend device stub, for the length of a scope. Depend on //backends/ascend/stub.
#ifndef ASSAY_BACKENDS_ASCEND_STUB_SCOPED_ASCEND_H_
#define ASSAY_BACKENDS_ASCEND_STUB_SCOPED_ASCEND_H_

#include <memory>

#include "assay/backends/ascend/stub/device_stub.h"
#include "assay/device/runtime.h"
#include "assay/stub/scoped_api.h"

namespace assay {
namespace internal {

// Also serves the fakers, on the device that the `ascend` backend would use. What they hold lives
// in a context of its own, which each of their calls leaves current on its thread.
class AscendRuntimeStub : public ascend::DeviceStub, public DeviceRuntime {
 public:
  explicit AscendRuntimeStub(Host& parent);
  ~AscendRuntimeStub() override;

  std::shared_ptr<void> AllocateOnDevice(size_t size) override;
  void CopyToDevice(void* to, const void* from, size_t size) override;
  void CopyToHost(void* to, const void* from, size_t size) override;
  std::shared_ptr<void> CreateStream() override;
  void Synchronize(void* stream) override;
  void LaunchKernel(const std::shared_ptr<const KernelLaunch>& launch, void* stream) override;

  void* Intercept(std::string_view function, void* real) override;

 private:
  class Context;
  struct Shared;

  std::shared_ptr<Context> EnterContext();

  std::unique_ptr<Shared> shared_;
};

}  // namespace internal

// It has the methods of ascend::DeviceStub, and is the DeviceRuntime of its scope.
using ScopedAscend = ScopedStub<internal::AscendRuntimeStub>;

}  // namespace assay

#endif  // ASSAY_BACKENDS_ASCEND_STUB_SCOPED_ASCEND_H_
