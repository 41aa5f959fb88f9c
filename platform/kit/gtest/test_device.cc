#include "assay/gtest/test_device.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "assay/base/error.h"
#include "assay/gtest/environment.h"
#include "assay/plugin/registry.h"

namespace assay {

std::shared_ptr<const TestDevice> LeaseTestDevice(const std::string& backend,
                                                  const Options& options) {
  static std::mutex mutex;
  static auto& held = *new std::map<std::string, std::weak_ptr<const TestDevice>>;
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<const TestDevice> device = held[backend].lock()) return device;

  LeaseRequest request{backend, TestRegistry().GetBackend(backend)->Devices(options)};
  try {
    const char* list = std::getenv("ASSAY_DEVICES");
    request.chosen = ChooseDevices(list ? list : "", request.devices);
  } catch (const Error& error) {
    throw error.In("ASSAY_DEVICES, for ", backend);
  }
  request.before_waiting = [&] {
    std::fprintf(stderr, "waiting for a free device of %s\n", backend.c_str());
  };
  auto device = std::make_shared<const TestDevice>(request);
  held[backend] = device;
  return device;
}

}  // namespace assay
