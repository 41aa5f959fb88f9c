// Contexts and their streams. Queued work runs only when something waits for it, on the thread that
// waits, so that a missing synchronisation shows every time.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/backends/ascend/simulator/runtime/ledger.h"
#include "assay/backends/ascend/simulator/runtime/memory.h"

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

struct Stream;

// A place in a stream: after so many of all the tasks that were ever queued on it.
struct Mark {
  bool Reached() const;

  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
};

struct Stream : Resource, std::enable_shared_from_this<Stream> {
  // Queues an operator, kernel, copy or fill, with all the memory that it reads and writes. `run`
  // starts and ends with the lock held, and what it throws fails the next synchronisation.
  void Enqueue(std::string name, const std::vector<Access>& accesses, std::function<void()> run);
  Mark End() { return {shared_from_this(), queued}; }
  // Runs tasks until `count` of all that were ever queued are done, and returns false if they never
  // will be. It may let go of the lock.
  bool RunUntil(uint64_t count);
  // Drops the tasks that have not started, and one that would never end.
  void Abandon();
  // Throws, once, what has gone wrong in the tasks that have run.
  void RaiseFailure();

  std::shared_ptr<Context> context;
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
};

inline constexpr int32_t kNoTimeout = -1;

// Makes the host wait until the stream has come so far. Throws if it never will.
void Wait(const Mark& mark, int32_t timeout = kNoTimeout,
          aclError timed_out = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);

std::vector<std::shared_ptr<Stream>> StreamsOf(int32_t device);
std::shared_ptr<Context> CurrentContext();
std::shared_ptr<Stream> NewStream(const std::shared_ptr<Context>& context);
// Null is the default stream. Refuses a stream of any context but the current one.
std::shared_ptr<Stream> UseStream(aclrtStream handle);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STREAMS_H_
