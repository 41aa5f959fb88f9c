// Public: what the simulator exports beyond CANN's interface, from libacl_rt.so and libascendcl.so.
// C11. Every function may be called from any thread, and before aclInit.
//
// ASSAY_SIMULATOR_DEVICES sets the number of devices (8 by default, at most 64), from which
// ASCEND_RT_VISIBLE_DEVICES picks. aclInit reads both.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_H_

#include <stddef.h>
#include <stdint.h>

#include "assay/backends/ascend/cann/types.h"

// NOLINTBEGIN: the language is C.

// One test's share of the simulator. A call is charged to the scope that its thread has entered;
// failing that, to the scope in which the thread's current context was created (default contexts
// belong to none). Queued work is charged as the call that queued it was. Scopes nest: what is
// charged to one also counts in those around it. A null scope stands for the whole process.
typedef struct AssaySimScope AssaySimScope;

// clang-format off
typedef ASSAY_CANN_ENUM(AssaySimMisuse) {
  ASSAY_SIM_ANY_MISUSE = 0,
  ASSAY_SIM_BAD_ARGUMENT = 1,     // Not a first phase's refusal, which is an answer to a question.
  ASSAY_SIM_DOUBLE_FREE = 2,      // Of memory or of a handle.
  ASSAY_SIM_USE_AFTER_FREE = 3,   // By a call, or by work that was queued before the free.
  ASSAY_SIM_OUT_OF_BOUNDS = 4,    // A copy, a tensor or an index.
  ASSAY_SIM_WRONG_DIRECTION = 5,  // Host memory where device memory belongs, or the reverse.
  ASSAY_SIM_SMALL_WORKSPACE = 6,
  ASSAY_SIM_REUSED_EXECUTOR = 7,
  ASSAY_SIM_NO_CONTEXT = 8,       // Or no aclInit.
  ASSAY_SIM_WRONG_CONTEXT = 9,    // A stream of another context, or memory of another device.
  ASSAY_SIM_ENDLESS_WAIT = 10,    // A wait without a timeout, for work that will never end.
  ASSAY_SIM_RACE = 11,            // Two accesses to the same bytes that nothing orders.
  ASSAY_SIM_CALL_IN_CALLBACK = 12,  // A host callback allocates, releases, queues or waits.
} AssaySimMisuse;

typedef ASSAY_CANN_ENUM(AssaySimResource) {
  ASSAY_SIM_ANY_RESOURCE = 0,
  ASSAY_SIM_DEVICE_MEMORY = 1,
  ASSAY_SIM_HOST_MEMORY = 2,
  ASSAY_SIM_HANDLE = 3,  // A tensor, scalar, array or list.
  ASSAY_SIM_EXECUTOR = 4,
  ASSAY_SIM_STREAM = 5,  // Default streams and default contexts are not counted.
  ASSAY_SIM_EVENT = 6,
  ASSAY_SIM_CONTEXT = 7,
} AssaySimResource;

// clang-format on

#ifdef __cplusplus
extern "C" {
#endif

// A line about the simulator. A library that exports this symbol drives no device.
const char* assaySimDescribe(void);

// Makes a scope inside the one that this thread has entered, and enters it.
AssaySimScope* assaySimOpenScope(void);
// Returns the scope that this thread was in. Null leaves every scope.
AssaySimScope* assaySimEnterScope(AssaySimScope* scope);
// Calls off the scope's pending failure. If this thread is in it, it moves to the scope around it.
void assaySimCloseScope(AssaySimScope* scope);

// The calls that are charged to the scope meet this chip: "910B", "910" or "310P". Null leaves that
// to the scopes around it, and at last to ASSAY_SIMULATOR_CHIP. Without any, it is the 910B.
aclError assaySimSetChip(AssaySimScope* scope, const char* name);

size_t assaySimCountMisuse(AssaySimScope* scope, AssaySimMisuse kind);
// A line for each report; empty if there is none. The text lasts until this thread's next list.
const char* assaySimListMisuse(AssaySimScope* scope);
// Forgets the reports, in the scopes around this one too.
void assaySimClearMisuse(AssaySimScope* scope);

// Likewise for what was created and is not yet released.
size_t assaySimCountLeaks(AssaySimScope* scope, AssaySimResource kind);
const char* assaySimListLeaks(AssaySimScope* scope);

// The nth operator, copy or fill to be queued from now (1 is the next) is accepted but does
// nothing, and the synchronisation that runs it gives `code`. An nth of 0 calls this off.
void assaySimFailAtSync(AssaySimScope* scope, uint64_t nth, aclError code);
// Likewise, but that task never ends, and the fault lasts until aclrtResetDeviceForce. A wait for
// its stream times out, or is a misuse if it has no timeout. On its device, aclrtMalloc gives
// 507899. A scope has one pending failure, of either kind.
void assaySimFailUntilReset(AssaySimScope* scope, uint64_t nth);

// The simulator cannot see a program's locks and joins, so it takes the calls of all host threads
// to be ordered as they came. From now on it does not, in this scope: two threads are ordered only
// by streams, by events and by the two functions below. Join them before you close the scope.
void assaySimSeparateThreads(AssaySimScope* scope);
// All that a thread did and waited for up to the first call precedes all that a thread does after
// the second, with the same key. Call them around a thread's start, a join or a lock. Any address
// serves as a key. They do nothing unless threads are separate.
void assaySimHappensBefore(const void* key);
void assaySimHappensAfter(const void* key);

// How often this process has opened a device, and closed it. As in CANN, its first context opens
// it, and the end of its last one closes it. A device of -1 stands for all.
size_t assaySimCountDeviceOpens(int32_t device);
size_t assaySimCountDeviceCloses(int32_t device);

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_CONTROL_H_
