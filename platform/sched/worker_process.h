// The runner's handle on one worker.
#ifndef ASSAY_SCHED_WORKER_PROCESS_H_
#define ASSAY_SCHED_WORKER_PROCESS_H_

#include <optional>
#include <string>
#include <variant>

#include "assay/base/stopwatch.h"
#include "assay/base/subprocess.h"
#include "assay/sched/channel.h"

namespace assay {

// Why no message came. The worker is gone by then.
struct Loss {
  enum Cause { kDied, kTimedOut, kInterrupted };

  Cause cause;
  // "died of SIGSEGV", "ran for more than 2 s".
  std::string what;
  // What it printed during the cell, with any backtrace, and what it logged.
  std::string output;
  std::string log;
};

class WorkerProcess {
 public:
  // `program` calls WorkerMain() when it is given kWorkerArgument.
  WorkerProcess(const std::string& program, const RunSettings& settings);
  // Lets an idle worker exit by itself, so that it flushes coverage data and the like.
  ~WorkerProcess();

  // If the worker is gone, Receive() says how.
  void Send(const Message& message) { channel_->Send(message); }

  // Waits until the stopwatch shows `limit` seconds at most; for ever if that is 0.
  std::variant<Message, Loss> Receive(const Stopwatch& stopwatch, double limit);

  Loss Abandon(Loss::Cause cause, std::string what);

 private:
  Capture output_;
  Capture journal_;
  std::optional<Channel> channel_;
  std::optional<Subprocess> process_;
};

}  // namespace assay

#endif  // ASSAY_SCHED_WORKER_PROCESS_H_
