// Contexts and their streams. Queued work runs only when something waits for it, on the thread that
// waits, so that a missing synchronisation shows every time.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "assay/backends/ascend/simulator/runtime/ledger.h"

namespace assay::ascend::sim {

struct Context : Resource {
  int32_t device = 0;
  aclrtStream default_stream = nullptr;
  // Its streams drop their work, and take no more.
  bool stopped = false;
};

struct Task {
  std::string name;
  Scope* scope;
  std::function<void()> run;
};

struct Stream : Resource {
  // Queues an operator, copy or fill. `run` starts and ends with the lock held.
  void Enqueue(std::string name, std::function<void()> run);
  // Runs tasks until `count` of all that were ever queued are done. It may let go of the lock.
  void RunUntil(uint64_t count);
  void RunAll() { RunUntil(queued); }
  // Throws, once, what has gone wrong in the tasks that have run.
  void RaiseFailure();

  std::shared_ptr<Context> context;
  std::deque<Task> tasks;
  uint64_t queued = 0;
  uint64_t done = 0;
  bool running = false;
  bool failure_mode_set = false;
  bool stop_on_failure = false;
  aclError failure = ACL_SUCCESS;
  std::string failure_text;
};

std::shared_ptr<Context> CurrentContext();
std::shared_ptr<Stream> NewStream(const std::shared_ptr<Context>& context);
// Null is the default stream. Refuses a stream of any context but the current one.
std::shared_ptr<Stream> UseStream(aclrtStream handle);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
