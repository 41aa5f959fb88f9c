// Host callbacks: which thread runs them, and what they may call.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLBACKS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLBACKS_H_

#include <cstdint>
#include <string_view>

namespace assay::ascend::sim {

// A thread that has subscribed to a stream, or the runtime's own thread for a context.
struct CallbackThread {
  bool operator==(const CallbackThread&) const = default;

  bool IsThisThread() const;
  // Whether it is this thread, and inside the call in which it runs callbacks.
  bool IsServing() const;

  // A pthread_t, or the context's number.
  uint64_t id = 0;
  bool of_runtime = false;
};

// Throws if this thread is in a callback, and CANN forbids the call there.
void CheckAllowedInCallback(std::string_view call);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_CALLBACKS_H_
