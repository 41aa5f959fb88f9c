// A model's share of the one context that this process has on a device.
//
// CANN opens a device with its first context and closes it with the last, which is slow. So all
// models use the device's default context, and it stays until the process ends.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_DEVICE_CONTEXT_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_DEVICE_CONTEXT_H_

#include "assay/backends/ascend/runtime/api.h"

namespace assay::ascend {

class DeviceContext {
 public:
  // Makes it this thread's context. After a lasting fault it first resets the device, and throws
  // Unavailable if other models still use that.
  DeviceContext(const Api& api, int device);
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;
  ~DeviceContext();

  aclrtContext handle() const { return handle_; }

  // From then on, RequireUsable() throws Unavailable for every model that is on the device.
  void NoteLastingFault() const;
  void RequireUsable() const;

 private:
  int device_;
  aclrtContext handle_ = nullptr;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_DEVICE_CONTEXT_H_
