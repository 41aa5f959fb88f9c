// The host's place in the order of accesses. All its threads share one timeline, unless
// assaySimSeparateThreads has given each its own. A callback has its place in its stream.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_HOST_ORDER_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_HOST_ORDER_H_

#include "assay/backends/ascend/simulator/runtime/ledger.h"
#include "assay/backends/ascend/simulator/runtime/vector_clock.h"

namespace assay::ascend::sim {

// What precedes this thread's current call.
const VectorClock& HostClock();
// The moment of an access that this thread makes now.
const Moment& NextHostMoment();
// This thread has waited for what precedes `clock`.
void HostFollows(const VectorClock& clock);

// Ends what assaySimSeparateThreads began, if anything.
void JoinSeparateThreads(const Scope* scope);

// A callback that has been launched. Its accesses come to light only when it runs, so no step is
// settled while one exists.
class PendingCallback {
 public:
  PendingCallback(void (*function)(void*), void* data, Moment moment);
  PendingCallback(const PendingCallback&) = delete;
  PendingCallback& operator=(const PendingCallback&) = delete;
  ~PendingCallback();

  // Calls the function without the lock.
  void Run();

 private:
  void (*function_)(void*);
  void* data_;
  Moment moment_;
};

bool IsInCallback();

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_HOST_ORDER_H_
