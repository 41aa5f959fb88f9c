// The devices that a run may use, and one process's leases on them.
#ifndef ASSAY_ENGINE_STEPS_DEVICE_POOL_H_
#define ASSAY_ENGINE_STEPS_DEVICE_POOL_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "assay/engine/steps/listener.h"
#include "assay/plugin/registry.h"

namespace assay {

// Returns indices into `devices`. Throws if the spec leaves none, or names one that it forbids.
std::vector<int> UsableDevices(const std::vector<Device>& devices, const CellSpec& spec);

class DeviceLease;

struct HeldDevice {
  std::shared_ptr<DeviceLease> lease;
  int index = 0;
  // It lacks its details.
  Device device;
};

// Any thread may use it.
class DevicePool {
 public:
  // Waits while all are full. While a device of the backend is held, it gives that one again, so
  // that a cell whose oracle is its own backend does not wait for itself.
  HeldDevice Hold(const ComponentSpec& backend, const CellSpec& spec, Registry& registry,
                  RunListener& listener);
  // Makes the next Hold() ask the backend for its devices again.
  void Forget(const ComponentSpec& backend);

  // Returns the time spent waiting for devices, and for backends to start.
  double seconds_waited() const { return seconds_waited_; }

 private:
  struct Entry {
    std::vector<Device> devices;
    std::vector<int> usable;
    // The backend shares it under other options, if it has the same devices there.
    std::weak_ptr<DeviceLease>* held = nullptr;
  };

  std::mutex mutex_;
  // The key is a backend's name with its options.
  std::map<std::string, Entry> backends_;
  // The key has the names of a backend and of its devices.
  std::map<std::vector<std::string>, std::weak_ptr<DeviceLease>> leases_;
  std::atomic<double> seconds_waited_ = 0;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_DEVICE_POOL_H_
