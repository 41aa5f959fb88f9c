// Sees a job through on a worker, and on new ones if that dies.
#ifndef ASSAY_SCHED_SUPERVISOR_H_
#define ASSAY_SCHED_SUPERVISOR_H_

#include <memory>
#include <optional>
#include <string>

#include "assay/sched/dispatcher.h"
#include "assay/sched/worker_process.h"

namespace assay {

// Owns one worker at a time, which it starts when it needs one. One thread at a time may use it.
class Supervisor : public JobHost {
 public:
  Supervisor(const RunSettings& settings, const std::string& program)
      : settings_(settings), program_(program) {}

  Catalog Describe(const CatalogRequest& request);

  void Run(CaseJob job, Dispatcher& dispatcher, const Deliver& deliver) override;
  void Refresh() override { worker_.reset(); }

 private:
  // Removes the cells that it delivers from the job. Nothing if the worker finished it.
  std::optional<Loss> Attempt(CaseJob& job, Dispatcher& dispatcher, const Deliver& deliver);
  Result Blame(const Loss& loss, const CaseSource& source, const Cell& cell) const;
  void Send(const Message& request, const Cell& first_cell);

  const RunSettings& settings_;
  const std::string& program_;
  std::unique_ptr<WorkerProcess> worker_;
  // Whether this worker has run a cell.
  bool used_ = false;
  // The latest that a worker has told of this job.
  CaseFacts facts_;
};

}  // namespace assay

#endif  // ASSAY_SCHED_SUPERVISOR_H_
