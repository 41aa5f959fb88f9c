// The devices that a run may use, and one process's leases on them.
#ifndef ASSAY_ENGINE_STEPS_DEVICE_POOL_H_
#define ASSAY_ENGINE_STEPS_DEVICE_POOL_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/engine/steps/listener.h"
#include "assay/plugin/registry.h"

namespace assay {

// Indices into `devices`. Throws if the settings leave none, or name one that they forbid.
std::vector<int> UsableDevices(const std::vector<Device>& devices, const RunSettings& settings);

class DeviceLease;

struct HeldDevice {
  std::shared_ptr<DeviceLease> lease;
  int index = 0;
  const Device* device = nullptr;
};

// For one thread.
class DevicePool {
 public:
  // Waits while all are full. While a device of the backend is held, gives that one again, so that
  // a cell whose oracle is its own backend does not wait for itself.
  HeldDevice Hold(const ComponentSpec& backend, const RunSettings& settings, Registry& registry,
                  RunListener& listener);

  // The next Hold() asks the backend for its devices again.
  void Forget(const ComponentSpec& backend) { backends_[ToString(backend)].usable.clear(); }

  // For devices, and for backends to start.
  double seconds_waited() const { return seconds_waited_; }

 private:
  struct Entry {
    std::vector<Device> devices;
    std::vector<int> usable;
    // Shared with the backend under other options, if it has the same devices.
    std::weak_ptr<DeviceLease>* held = nullptr;
  };

  // By name and options.
  std::map<std::string, Entry> backends_;
  // By the names of a backend and its devices.
  std::map<std::vector<std::string>, std::weak_ptr<DeviceLease>> leases_;
  double seconds_waited_ = 0;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_DEVICE_POOL_H_
