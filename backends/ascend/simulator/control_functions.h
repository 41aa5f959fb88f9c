// The functions of control.h and kernel_launch.h, listed as those of cann/functions.h are.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_FUNCTIONS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_FUNCTIONS_H_

#include "assay/backends/ascend/simulator/control.h"
#include "assay/backends/ascend/simulator/kernel_launch.h"

// clang-format off
#define ASSAY_SIM_FUNCTIONS(X) \
  X(const char*, assaySimDescribe, (void), ()) \
  X(aclError, assaySimLaunchKernelAsync, (const char* name, int32_t blocks, const AssaySimKernel* kernel, aclrtStream stream), (name, blocks, kernel, stream)) \
  X(AssaySimScope*, assaySimOpenScope, (void), ()) \
  X(AssaySimScope*, assaySimEnterScope, (AssaySimScope* scope), (scope)) \
  X(void, assaySimCloseScope, (AssaySimScope* scope), (scope)) \
  X(aclError, assaySimSetChip, (AssaySimScope* scope, const char* name), (scope, name)) \
  X(size_t, assaySimCountMisuse, (AssaySimScope* scope, AssaySimMisuse kind), (scope, kind)) \
  X(const char*, assaySimListMisuse, (AssaySimScope* scope), (scope)) \
  X(void, assaySimClearMisuse, (AssaySimScope* scope), (scope)) \
  X(size_t, assaySimCountLeaks, (AssaySimScope* scope, AssaySimResource kind), (scope, kind)) \
  X(const char*, assaySimListLeaks, (AssaySimScope* scope), (scope)) \
  X(void, assaySimFailAtSync, (AssaySimScope* scope, uint64_t nth, aclError code), (scope, nth, code)) \
  X(void, assaySimFailUntilReset, (AssaySimScope* scope, uint64_t nth), (scope, nth)) \
  X(void, assaySimSeparateThreads, (AssaySimScope* scope), (scope)) \
  X(void, assaySimHappensBefore, (const void* key), (key)) \
  X(void, assaySimHappensAfter, (const void* key), (key)) \
  X(size_t, assaySimCountDeviceOpens, (int32_t device), (device)) \
  X(size_t, assaySimCountDeviceCloses, (int32_t device), (device))
// clang-format on

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_FUNCTIONS_H_
