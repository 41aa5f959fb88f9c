// Sees a case through on a worker, and on new ones if that dies.
#ifndef ASSAY_SCHED_SUPERVISOR_H_
#define ASSAY_SCHED_SUPERVISOR_H_

#include <functional>
#include <memory>

#include "assay/sched/scheduler.h"
#include "assay/sched/worker_process.h"

namespace assay {

// Owns one worker at a time, which it starts when it needs one. One thread at a time may use it.
class Supervisor {
 public:
  Supervisor(const RunSettings& settings, const WorkerOptions& options)
      : settings_(settings), options_(options) {}

  Catalog Describe(const CatalogRequest& request);

  // Reports each of the job's cells once, unless there is an interrupt.
  void Run(CaseJob job, const std::function<void(const Result&)>& report);

 private:
  struct Casualty {
    Loss loss;
    // Absent if the worker was lost between two pieces of work.
    std::optional<Phase> phase;
    double seconds;
  };

  // Removes the cells that it reports from the job.
  std::optional<Casualty> Attempt(CaseJob& job, const std::function<void(const Result&)>& report);
  Result Blame(const Casualty& casualty, const CaseSource& source, const Cell& cell) const;
  WorkerProcess& worker();

  const RunSettings& settings_;
  const WorkerOptions& options_;
  std::unique_ptr<WorkerProcess> worker_;
};

}  // namespace assay

#endif  // ASSAY_SCHED_SUPERVISOR_H_
