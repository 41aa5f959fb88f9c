// Contexts and their streams. Queued work runs only when something waits for it, on the thread that
// waits, so that a missing synchronisation shows every time.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/backends/ascend/simulator/runtime/callbacks.h"
#include "assay/backends/ascend/simulator/runtime/ledger.h"
#include "assay/backends/ascend/simulator/runtime/memory.h"
#include "assay/backends/ascend/simulator/runtime/progress.h"
#include "assay/backends/ascend/simulator/runtime/vector_clock.h"

namespace assay::ascend::sim {

struct Context : Resource {
  int32_t device = 0;
  // Contexts count from 1 in the process, and streams in their context, with 0 for the default one.
  int64_t number = 0;
  int64_t streams_made = 0;
  aclrtStream default_stream = nullptr;
  // The current context of the thread that runs its aclrtLaunchHostFunc callbacks.
  aclrtContext set_by_callbacks = nullptr;
  // Its streams drop their work, and take no more.
  bool stopped = false;
};

struct Stream;

// A place in a stream: after so many of all the tasks that were ever queued on it.
struct Mark {
  bool Reached() const;

  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
  // What precedes that place.
  VectorClock clock;
};

struct Task {
  std::string name;
  Scope* scope;
  // It cannot start before this is reached, unless that has no stream.
  Mark after;
  std::function<void()> run;
  // It was reported when the task was queued, and fails the synchronisation that runs the task.
  std::optional<Fault> race;
};

struct Stream : Resource, std::enable_shared_from_this<Stream> {
  enum class Step { kRanTask, kBusy, kNeedsCallback, kNeedsOwnCallback, kStuck };

  // Queues an operator, kernel, copy or fill, with all the memory that it reads and writes. `run`
  // starts and ends with the lock held. What it throws fails the next synchronisation, as a race
  // does.
  void Enqueue(std::string name, const std::vector<Access>& accesses, std::function<void()> run);
  // Queues a task that touches no memory. All later tasks are ordered after `after` too.
  void Push(std::string name, const Mark& after, std::function<void()> run);
  // Holds the later tasks back until another stream has come so far.
  void PushWait(std::string name, const Mark& mark);
  Mark End() { return {shared_from_this(), queued, moment.clock}; }

  // Runs the next task, or one of another stream that it waits for, or says why it cannot. There
  // must be a task that is not done. It lets go of the lock only if it runs one.
  Step Advance();
  // Waits for the tasks, and drops those that would never end.
  void Close();
  // Drops the tasks and the callbacks that have not started, and a task that would never end.
  void Abandon();
  // Drops those callbacks only, and parts the stream from their thread.
  void DropCallbacks();
  // Makes the next synchronisation fail.
  void KeepFailure(const Fault& fault);
  // Throws, once, what has gone wrong in the tasks that have run.
  void RaiseFailure();

  std::shared_ptr<Context> context;
  // Its steps are the operators, kernels, copies and fills.
  Moment moment;
  std::deque<Task> tasks;
  uint64_t queued = 0;
  uint64_t done = 0;
  bool running = false;
  // The name of the task that will never end, if the stream has come to one.
  std::string stuck_in;
  bool failure_mode_set = false;
  bool stop_on_failure = false;
  aclError failure = ACL_SUCCESS;
  std::string failure_text;

  // Its host callbacks are the tasks of a second stream, which has no handle.
  std::shared_ptr<Stream> callbacks;
  // Of such a stream: the one thread that may run its tasks.
  std::optional<CallbackThread> callback_thread;
};

// Makes the host wait until the stream has come so far, which orders the host's later calls after
// that place. Throws if it never will. Only a callback's time counts against the timeout, since
// the simulator's own speed means nothing.
void Wait(const Mark& mark, int32_t timeout = kNoTimeout,
          aclError timed_out = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
// Whether the stream has come so far. If not, one task runs, so that a loop of polls ends.
bool Poll(const Mark& mark);
void CheckTimeout(int32_t timeout);

std::vector<std::shared_ptr<Stream>> StreamsOf(int32_t device);
std::shared_ptr<Context> CurrentContext();
std::shared_ptr<Stream> NewStream(const std::shared_ptr<Context>& context);
// Null is the default stream. Refuses a stream of any context but the current one.
std::shared_ptr<Stream> UseStream(aclrtStream handle);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
