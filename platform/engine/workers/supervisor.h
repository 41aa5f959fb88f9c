// Sees a job through on a worker, and on new ones if that dies.
#ifndef ASSAY_ENGINE_WORKERS_SUPERVISOR_H_
#define ASSAY_ENGINE_WORKERS_SUPERVISOR_H_

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "assay/base/stopwatch.h"
#include "assay/engine/workers/dispatcher.h"
#include "assay/engine/workers/worker_process.h"

namespace assay {

// Owns one worker at a time, which it starts when it needs one. One thread at a time may use it.
class Supervisor : public JobHost {
 public:
  Supervisor(const RunSettings& settings, const std::string& program)
      : settings_(settings), program_(program) {}

  void AskForCatalog(const CatalogRequest& request) { Send(request, {}); }
  Catalog AwaitCatalog();

  // Runs the first job, and any of the others that it does not give back.
  void RunBatch(std::deque<CaseJob> jobs, Dispatcher& dispatcher);
  // Lets the worker exit while the caller does other things.
  void Dismiss();

 private:
  void Run(CaseJob job, Dispatcher& dispatcher, const Deliver& deliver) override;
  void Refresh() override { worker_.reset(); }

  // Removes the cells that it delivers from the job. Nothing if the worker finished it.
  std::optional<Loss> Attempt(CaseJob& job, Dispatcher& dispatcher, const Deliver& deliver);
  Result Blame(const Loss& loss, const CaseSource& source, const Cell& cell) const;
  void Send(Message request, const Cell& first_cell);

  const RunSettings& settings_;
  const std::string& program_;
  std::unique_ptr<WorkerProcess> worker_;
  // Whether this worker has run a cell.
  bool used_ = false;
  // The rest of the batch, which the worker got with an earlier job.
  std::deque<CaseJob> ahead_;
  // Whether it has gone on to the next job by itself.
  bool under_way_ = false;
  Stopwatch since_sending_;
  // The latest that a worker has told of this job.
  CaseFacts facts_;
  // The job's first cell without a result, if that has failed and is being saved.
  std::optional<Result> unsaved_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_SUPERVISOR_H_
