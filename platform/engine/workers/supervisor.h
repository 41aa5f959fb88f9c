// Sees a job through on a worker, and on new ones if that dies. This is the one policy for a
// worker's death:
//
// - A worker that had run other cells may have been damaged by them, so a new one tries again. A
//   step that timed out is not repeated.
// - If the oracle killed it, a new one goes on without the oracle.
// - Otherwise the cells that needed the fatal step get its result. Only a pass can be at fault
//   there, since each backend has a process of its own.
#ifndef ASSAY_ENGINE_WORKERS_SUPERVISOR_H_
#define ASSAY_ENGINE_WORKERS_SUPERVISOR_H_

#include <memory>
#include <optional>

#include "assay/base/stopwatch.h"
#include "assay/engine/memory/memory_budget.h"
#include "assay/engine/workers/worker_pool.h"
#include "assay/engine/workers/worker_process.h"

namespace assay {

// It owns one worker at a time, which it starts when it needs one.
class Supervisor : public JobHost {
 public:
  Supervisor(const RunSettings& settings, MemoryBudget& memory)
      : settings_(settings), memory_(memory) {}

  void AskForCatalog(const CatalogRequest& request) override { Send(request, {}); }
  Catalog AwaitCatalog() override { return worker_->ReceiveCatalog(settings_); }
  void Run(CaseJob job, JobClient& client) override;
  void Refresh() override;
  void Dismiss() override;
  bool Holds(const Case* data) const override { return held_.get() == data; }

 private:
  void Send(Message request, const Cell& first_cell);
  void SendJobs(const CaseJob& job, const JobClient& client);
  // Removes the cells that it delivers from the job. Returns nothing if the worker finished the
  // job.
  std::optional<ProcessLoss> Attempt(CaseJob& job, JobClient& client);
  // Delivers the result of the job's first `count` cells, which the loss has ended.
  void DeliverLoss(const ProcessLoss& loss, const CaseJob& job, size_t count, JobClient& client);

  const RunSettings& settings_;
  MemoryBudget& memory_;
  std::unique_ptr<WorkerProcess> worker_;
  // This is true once the worker has run a cell.
  bool used_ = false;
  // This is true if the worker has gone on to the next job of its batch by itself.
  bool under_way_ = false;
  std::shared_ptr<const Case> held_;
  Stopwatch since_sending_;
  // The worker last sent these facts about the job's case.
  CaseFacts facts_;
  // This is the job's first cell without a result, if that has failed and is being saved.
  std::optional<Result> unsaved_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_SUPERVISOR_H_
