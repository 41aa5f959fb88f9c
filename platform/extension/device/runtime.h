// Public: what fakers need of a device. A device stub implements it.
#ifndef ASSAY_DEVICE_RUNTIME_H_
#define ASSAY_DEVICE_RUNTIME_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "assay/base/error.h"
#include "assay/host/host.h"

namespace assay {

namespace internal {
struct KernelLaunch;
}

// Each method throws if the device fails. What it hands out is released with its last copy, even
// after the stub is gone.
class DeviceRuntime {
 public:
  // A host that is one answers Intercept() for this name, which no C function has, with itself.
  static constexpr std::string_view kQuery = "<DeviceRuntime>";

  // The innermost in a host context. Throws if there is none.
  static DeviceRuntime& Of(Host& host) {
    if (void* found = host.Intercept(kQuery, nullptr)) return *static_cast<DeviceRuntime*>(found);
    throw Unavailable("device memory and streams need a device stub in scope");
  }

  virtual ~DeviceRuntime() = default;

  // Memory that the host cannot read, or null if the device has no more.
  virtual std::shared_ptr<void> AllocateOnDevice(size_t size) = 0;
  // Each is done when it returns, but waits for no stream.
  virtual void CopyToDevice(void* to, const void* from, size_t size) = 0;
  virtual void CopyToHost(void* to, const void* from, size_t size) = 0;

  // It points at what the device's own API takes for a stream.
  virtual std::shared_ptr<void> CreateStream() = 0;
  virtual void Synchronize(void* stream) = 0;

  // Queues a block kernel. Only a simulated device can run one, since it is a host function.
  virtual void LaunchKernel(const std::shared_ptr<const internal::KernelLaunch>& /*launch*/,
                            void* /*stream*/) {
    throw Unavailable("this device cannot launch a custom kernel");
  }
};

}  // namespace assay

#endif  // ASSAY_DEVICE_RUNTIME_H_
