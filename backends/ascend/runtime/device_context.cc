#include "assay/backends/ascend/runtime/device_context.h"

#include <map>
#include <mutex>

namespace assay::ascend {
namespace {

struct DeviceState {
  int models = 0;
  bool needs_reset = false;
};

// A device belongs to the process, however many times the backend is loaded. It is never destroyed,
// since a model may be a static object too.
struct DeviceStates {
  std::mutex mutex;
  std::map<int, DeviceState> by_device;
};

DeviceStates& TheDeviceStates() {
  static DeviceStates& states = *new DeviceStates();
  return states;
}

Error AwaitsReset(int device) {
  return Unavailable("device ", device,
                     " has had a fault that lasts until it is reset. Release all ",
                     "models on it, and the next one to be compiled resets it");
}

}  // namespace

DeviceContext::DeviceContext(const Api& api, int device) : device_(device) {
  const std::lock_guard lock(TheDeviceStates().mutex);
  DeviceState& state = TheDeviceStates().by_device[device];
  if (state.needs_reset && state.models > 0) throw AwaitsReset(device);
  // CANN counts these calls, and opens the device only for the first.
  api.Check("aclrtSetDevice", api.aclrtSetDevice(device));
  if (state.needs_reset) {
    api.Check("aclrtResetDeviceForce", api.aclrtResetDeviceForce(device));
    state.needs_reset = false;
    api.Check("aclrtSetDevice", api.aclrtSetDevice(device));
  }
  api.Check("aclrtGetCurrentContext", api.aclrtGetCurrentContext(&handle_));
  ++state.models;
}

DeviceContext::~DeviceContext() {
  const std::lock_guard lock(TheDeviceStates().mutex);
  --TheDeviceStates().by_device[device_].models;
}

void DeviceContext::NoteLastingFault() const {
  const std::lock_guard lock(TheDeviceStates().mutex);
  TheDeviceStates().by_device[device_].needs_reset = true;
}

void DeviceContext::RequireUsable() const {
  const std::lock_guard lock(TheDeviceStates().mutex);
  if (TheDeviceStates().by_device[device_].needs_reset) throw AwaitsReset(device_);
}

}  // namespace assay::ascend
