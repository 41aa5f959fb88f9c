// Leases on a backend's devices, so that none holds more cells than it can.
#ifndef ASSAY_LEASE_LEASE_H_
#define ASSAY_LEASE_LEASE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

// Indices into `devices`, from a comma-separated list of indices and names. An empty list means all
// of them. So does any list, for a backend with one device that holds any number of cells: a choice
// among accelerators can then stand beside a CPU backend. Throws if an item names no device.
std::vector<int> ChooseDevices(std::string_view list, const std::vector<Device>& devices);

// ASSAY_LEASE_DIR, or else /dev/shm. Bazel's sandbox gives each test a /tmp of its own, but leaves
// that folder shared and writable.
std::string LeaseFolder();

struct LeaseRequest {
  std::string backend;
  // All of Backend::Devices().
  std::vector<Device> devices;
  // Those that will do, as from ChooseDevices(). Empty means any.
  std::vector<int> chosen;
  // Called at most once, and only if the request has to wait. It may throw, to give up.
  std::function<void()> before_waiting;
  std::string folder = LeaseFolder();
};

// One of a device's slots. It excludes every other lease that uses the same folder, backend name
// and device name, whichever thread, process or user holds it. It ends with this object or with the
// process, however that ends, and no child inherits it.
class DeviceLease {
 public:
  // Takes the chosen device that holds the fewest cells, and waits while all are full. Throws
  // Unavailable if there is no device, or if the folder cannot be used.
  explicit DeviceLease(const LeaseRequest& request);
  DeviceLease(const DeviceLease&) = delete;
  DeviceLease& operator=(const DeviceLease&) = delete;
  ~DeviceLease();

  // For CompileOptions::device.
  int device() const { return device_; }

 private:
  class Claim;

  int device_ = 0;
  std::unique_ptr<Claim> claim_;
};

}  // namespace assay

#endif  // ASSAY_LEASE_LEASE_H_
