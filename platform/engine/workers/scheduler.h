// Runs a matrix.
#ifndef ASSAY_ENGINE_WORKERS_SCHEDULER_H_
#define ASSAY_ENGINE_WORKERS_SCHEDULER_H_

#include <memory>
#include <string>

#include "assay/engine/options/job.h"
#include "assay/engine/steps/catalog.h"
#include "assay/matrix/matrix.h"
#include "assay/matrix/result.h"

namespace assay {

// Steers a run, and takes its results. It gets one call at a time. If one throws, the run stops.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  // False for a cell that has its result from before.
  virtual bool Wants(const Cell& cell) = 0;
  // Whether it is a failure to try again, if there are retries left.
  virtual bool WouldRetry(const Result& result) = 0;
  // Once for each cell, as it ends. Returns whether to go on.
  virtual bool Report(const CaseSource& source, Result result) = 0;
  // A worker has been waiting some time for a device of this backend.
  virtual void OnLongWait(const std::string& backend) = 0;
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Throws if a plugin cannot be loaded, or if the request names what none of them has.
  virtual Catalog Describe(const CatalogRequest& request) = 0;

  // Returns early on an interrupt. A cell that fails, and passes on a retry, is flaky. `threads`
  // is for each backend.
  virtual void Run(const Matrix& matrix, int retries, int threads, RunObserver& observer) = 0;
};

struct WorkerOptions {
  // Calls WorkerMain() when it is given kWorkerArgument.
  std::string program;
  int jobs = 1;
  // How many are sure to be needed. They all load their plugins during Describe().
  int early_jobs = 1;
};

// A TBB pipeline that feeds cases, longest first, to persistent worker processes. Each of those
// runs a backend in a further process. A crash, a hang or too much memory costs one cell, and the
// process is replaced. This process loads no plugin.
std::unique_ptr<Scheduler> MakeWorkerScheduler(RunSettings settings, WorkerOptions options);

// One cell after another on this thread, with no isolation and no limits, for a debugger.
std::unique_ptr<Scheduler> MakeInProcessScheduler(RunSettings settings);

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_SCHEDULER_H_
