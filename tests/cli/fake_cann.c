// A CANN that has two devices and no operator, and is not the simulator. It computes nothing.
#include <stdint.h>
#include <stdlib.h>

#define SUCCEEDS(name) \
  int name(void) { return 0; }

// clang-format off
SUCCEEDS(aclInit) SUCCEEDS(aclrtCreateContext) SUCCEEDS(aclrtSetCurrentContext)
SUCCEEDS(aclrtDestroyContext) SUCCEEDS(aclrtCreateStream) SUCCEEDS(aclrtSynchronizeStream)
SUCCEEDS(aclrtDestroyStream) SUCCEEDS(aclrtMalloc) SUCCEEDS(aclrtMemcpy) SUCCEEDS(aclrtFree)
SUCCEEDS(aclrtMemsetAsync)
SUCCEEDS(aclCreateTensor) SUCCEEDS(aclCreateScalar) SUCCEEDS(aclCreateIntArray)
SUCCEEDS(aclCreateTensorList) SUCCEEDS(aclDestroyTensor) SUCCEEDS(aclDestroyScalar)
SUCCEEDS(aclDestroyIntArray) SUCCEEDS(aclDestroyTensorList) SUCCEEDS(aclDestroyAclOpExecutor)

const char* aclrtGetSocName(void) { return "Fake"; }
// clang-format on

const char* aclGetRecentErrMsg(void) { return getenv("FAKE_CANN_COMPLAINT"); }

int aclrtGetDeviceCount(uint32_t* count) {
  *count = 2;
  return aclGetRecentErrMsg() ? 507899 : 0;
}
