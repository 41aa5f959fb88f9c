// A CANN that has two devices and no operator, and is not the simulator. It computes nothing.
#include <stdint.h>
#include <stdlib.h>

#define SUCCEEDS(name) \
  int name(void) { return 0; }

// clang-format off
SUCCEEDS(aclInit) SUCCEEDS(aclrtSetDevice) SUCCEEDS(aclrtResetDeviceForce)
SUCCEEDS(aclrtGetCurrentContext) SUCCEEDS(aclrtSetCurrentContext) SUCCEEDS(aclrtCreateStream)
SUCCEEDS(aclrtSynchronizeStreamWithTimeout) SUCCEEDS(aclrtDestroyStreamForce)
SUCCEEDS(aclrtDestroyStream) SUCCEEDS(aclrtMalloc) SUCCEEDS(aclrtMemcpy) SUCCEEDS(aclrtFree)
SUCCEEDS(aclrtMemsetAsync)
SUCCEEDS(aclCreateTensor) SUCCEEDS(aclCreateScalar) SUCCEEDS(aclCreateIntArray)
SUCCEEDS(aclCreateTensorList) SUCCEEDS(aclDestroyTensor) SUCCEEDS(aclDestroyScalar)
SUCCEEDS(aclDestroyIntArray) SUCCEEDS(aclDestroyTensorList) SUCCEEDS(aclDestroyAclOpExecutor)
    // clang-format on

    const char* aclrtGetSocName(void) {
  const char* name = getenv("FAKE_CANN_CHIP");
  return name ? name : "Ascend910B3";
}

const char* aclGetRecentErrMsg(void) { return getenv("FAKE_CANN_COMPLAINT"); }

int aclrtGetDeviceCount(uint32_t* count) {
  *count = 2;
  return aclGetRecentErrMsg() ? 507899 : 0;
}
