// Runs a matrix.
#ifndef ASSAY_SCHED_SCHEDULER_H_
#define ASSAY_SCHED_SCHEDULER_H_

#include <functional>
#include <memory>
#include <string>

#include "assay/matrix/matrix.h"
#include "assay/run/catalog.h"
#include "assay/run/job.h"
#include "assay/run/result.h"

namespace assay {

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Throws if a plugin cannot be loaded, or if the request names what none of them has.
  virtual Catalog Describe(const CatalogRequest& request) = 0;

  // Reports each cell once, as it ends, and one at a time. Returns early on an interrupt, and
  // stops if `report` throws.
  virtual void Run(const Matrix& matrix, const std::function<void(const Result&)>& report) = 0;
};

struct WorkerOptions {
  // Calls WorkerMain() when it is given kWorkerArgument.
  std::string program;
  int jobs = 1;
  // For each cell, and apart from that for loading a case and for its oracle. 0 for none.
  double timeout_seconds = 0;
};

// A TBB pipeline that feeds cases, largest first, to persistent worker processes. A crash or a
// hang costs one cell, and the worker is replaced. This process loads no plugin.
std::unique_ptr<Scheduler> MakeWorkerScheduler(RunSettings settings, WorkerOptions options);

// One cell after another on this thread, with no isolation and no timeout, for a debugger.
std::unique_ptr<Scheduler> MakeInProcessScheduler(RunSettings settings);

}  // namespace assay

#endif  // ASSAY_SCHED_SCHEDULER_H_
