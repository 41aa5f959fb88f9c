// The device that a test holds.
#ifndef ASSAY_GTEST_TEST_DEVICE_H_
#define ASSAY_GTEST_TEST_DEVICE_H_

#include <memory>
#include <string>

#include "assay/device/lease.h"

namespace assay {

struct TestDevice {
  explicit TestDevice(const LeaseRequest& request)
      : lease(request), device(request.devices[lease.device()]) {}

  DeviceLease lease;
  Device device;
};

// One of the backend's devices that ASSAY_DEVICES allows. A test is one cell however many models
// and threads it has, so all callers in a process share the lease until the last lets it go.
std::shared_ptr<const TestDevice> LeaseTestDevice(const std::string& backend,
                                                  const Options& options = {});

}  // namespace assay

#endif  // ASSAY_GTEST_TEST_DEVICE_H_
