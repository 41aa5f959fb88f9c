// The device that a test holds.
#ifndef ASSAY_GTEST_TEST_DEVICE_H_
#define ASSAY_GTEST_TEST_DEVICE_H_

#include <memory>
#include <string>

namespace assay {

// Leases one of the backend's devices, as a compiled model does, for as long as the pointer lives.
// It points to the device's index.
std::shared_ptr<const int> LeaseTestDevice(const std::string& backend);

}  // namespace assay

#endif  // ASSAY_GTEST_TEST_DEVICE_H_
