#include "assay/engine/steps/device_pool.h"

#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/lease/lease.h"

namespace assay {

std::vector<int> UsableDevices(const std::vector<Device>& devices, const CellSpec& spec) {
  if (devices.empty()) throw Unavailable("it has no device");
  std::vector<int> usable;
  std::vector<std::string> refused;
  for (const int index : ChooseDevices(spec.devices, devices)) {
    if (spec.require_hardware && devices[index].simulated) {
      refused.push_back(devices[index].name);
    } else {
      usable.push_back(index);
    }
  }
  if (usable.empty() || (!refused.empty() && !spec.devices.empty())) {
    throw Unavailable("hardware is required, but ", StrJoin(refused, ", "),
                      refused.size() == 1 ? " is" : " are", " simulated");
  }
  return usable;
}

HeldDevice DevicePool::Hold(const ComponentSpec& backend, const CellSpec& spec, Registry& registry,
                            RunListener& listener) {
  const std::lock_guard lock(mutex_);
  Entry& entry = backends_[ToString(backend)];
  if (entry.usable.empty()) {
    // A backend may start a process here.
    const Stopwatch start;
    listener.OnAllowance(kStartSeconds);
    entry.devices = registry.GetBackend(backend.name)->Devices(backend.options);
    listener.OnAllowance(start.seconds() - kStartSeconds);
    seconds_waited_ += start.seconds();
    entry.usable = UsableDevices(entry.devices, spec);
    std::vector<std::string> names = {backend.name};
    for (const Device& device : entry.devices) names.push_back(device.name);
    entry.held = &leases_[names];
  }
  std::shared_ptr<DeviceLease> lease = entry.held->lock();
  if (!lease) {
    std::optional<Stopwatch> wait;
    const auto start_waiting = [&] {
      wait.emplace();
      listener.OnWaiting(backend.name, true);
    };
    *entry.held = lease = std::make_shared<DeviceLease>(
        LeaseRequest{backend.name, entry.devices, entry.usable, start_waiting});
    if (wait) {
      seconds_waited_ += wait->seconds();
      listener.OnWaiting(backend.name, false);
    }
  }
  const int index = lease->device();
  const Device& device = entry.devices.at(index);
  return {std::move(lease), index, {device.name, device.capacity, device.simulated}};
}

void DevicePool::Forget(const ComponentSpec& backend) {
  const std::lock_guard lock(mutex_);
  backends_[ToString(backend)].usable.clear();
}

}  // namespace assay
