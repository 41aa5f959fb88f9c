// CANN's functions, as the host lets this backend see them.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_API_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_API_H_

#include <string>
#include <vector>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/runtime/chip.h"
#include "assay/backends/ascend/runtime/install.h"
#include "assay/base/error.h"
#include "assay/host/host.h"
#include "assay/plugin/backend.h"

// clang-format off
#define ASSAY_ASCEND_REQUIRED_FUNCTIONS(X) \
  X(aclInit) X(aclGetRecentErrMsg) X(aclrtGetDeviceCount) X(aclrtGetSocName) \
  X(aclrtSetDevice) X(aclrtResetDeviceForce) X(aclrtGetCurrentContext) X(aclrtSetCurrentContext) \
  X(aclrtCreateStream) X(aclrtSynchronizeStreamWithTimeout) \
  X(aclrtDestroyStream) X(aclrtDestroyStreamForce) \
  X(aclrtMalloc) X(aclrtMemcpy) X(aclrtMemsetAsync) X(aclrtFree) \
  X(aclCreateTensor) X(aclCreateScalar) X(aclCreateIntArray) X(aclCreateTensorList) \
  X(aclDestroyTensor) X(aclDestroyScalar) X(aclDestroyIntArray) X(aclDestroyTensorList) \
  X(aclDestroyAclOpExecutor)
// clang-format on

namespace assay::ascend {

// Null if the install lacks it.
void* Resolve(const Install& install, const std::string& function, Host& host);

// All that the backend calls, apart from operators. It stays valid when the host is gone.
struct Api {
  // Throws Unavailable, naming each function that is missing.
  Api(const Install& install, Host& host);

  // CANN is never finalised: some releases cannot be initialised twice in a process.
  void Initialize() const;
  std::string SocName() const;

  // With the status's name, and what CANN has to say about it.
  Error Failure(const std::string& function, int status) const;
  void Check(const std::string& function, int status) const {
    if (status != ACL_SUCCESS) throw Failure(function, status);
  }

  // Failure() notes here if the device itself was at fault, and if that is known to last.
  mutable bool device_faulted = false;
  mutable bool fault_lasts = false;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define ASSAY_MEMBER(name) decltype(&::name) name = nullptr;
  ASSAY_ASCEND_REQUIRED_FUNCTIONS(ASSAY_MEMBER)
#undef ASSAY_MEMBER
};

// Throws Unavailable if there is none, or if they are not of the chip that is wanted.
std::vector<Device> ListDevices(const Install& install, const Chip* wanted);
// Returns the chip of those devices, without opening one.
const Chip& InstalledChip(const Install& install);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_API_H_
