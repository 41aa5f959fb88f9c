// The runner's handle on one worker, or a worker's on the process of a backend.
#ifndef ASSAY_ENGINE_WORKERS_WORKER_PROCESS_H_
#define ASSAY_ENGINE_WORKERS_WORKER_PROCESS_H_

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "assay/base/subprocess.h"
#include "assay/engine/workers/channel.h"
#include "assay/engine/workers/progress.h"
#include "assay/engine/workers/worker_arguments.h"

namespace assay {

// A loss says why no message came. The process is gone by then.
struct ProcessLoss {
  enum Cause { kDied, kTimedOut, kOverMemory, kStopped };

  Cause cause;
  // The text is such as "died of SIGSEGV".
  std::string what;
  // These hold what it printed during the cell, with any backtrace, and what it logged.
  std::string output;
  std::string log;
  Progress::Snapshot progress;
};

// Returns words such as "checking: layer 3 of 80, Relu -> 'y'".
std::string DescribeActivity(const Progress::Snapshot& progress);

// Sets the status, message and seconds. A loss in Assay's own work gives no verdict.
void DescribeLoss(const ProcessLoss& loss, Result& result);
// Does the same for the process of a backend, every loss of which is that backend's doing.
Execution ExecutionOf(const ProcessLoss& loss);

class WorkerProcess {
 public:
  // The settings' executable calls WorkerMain() or BackendMain() when it is given their `argument`.
  explicit WorkerProcess(const RunSettings& settings, const char* argument = kWorkerArgument);
  // Lets an idle worker exit by itself, so that it flushes coverage data and the like.
  ~WorkerProcess();

  // The worker must be idle. If it is gone, Receive() says how.
  void Send(Message message, double timeout_seconds);

  // Lets a worker go on that has sent a MemoryRequest.
  void GrantMemory() { channel_->Send(Done()); }
  // Returns how many of the batch's last jobs the worker will now not start.
  size_t WithdrawJobs() { return progress_.WithdrawJobs(); }
  // An idle worker starts to exit.
  void Dismiss() { channel_->Finish(); }

  // It is asked now and then whether to go on waiting.
  using KeepWaiting = std::function<bool(const Progress::Snapshot&)>;
  std::variant<Message, ProcessLoss> Receive(const KeepWaiting& keep_waiting);
  // Waits for the answer to a CatalogRequest, and throws if it is anything else.
  Catalog ReceiveCatalog(const RunSettings& settings);

  ProcessLoss Abandon(ProcessLoss::Cause cause, std::string what);

  std::string Output() const { return output_.Read(); }

 private:
  uint32_t memory_limit_;
  Progress progress_;
  // This is true while the process has a request to answer.
  bool busy_ = false;
  bool in_batch_ = false;
  Capture output_;
  Capture journal_;
  std::optional<Channel> channel_;
  std::optional<Subprocess> process_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_WORKER_PROCESS_H_
