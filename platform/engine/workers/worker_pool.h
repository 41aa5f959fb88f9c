// The places where jobs run, and the pool that lends them to threads.
#ifndef ASSAY_ENGINE_WORKERS_WORKER_POOL_H_
#define ASSAY_ENGINE_WORKERS_WORKER_POOL_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "assay/engine/options/job.h"
#include "assay/engine/steps/catalog.h"

namespace assay {

// Whoever asks for a job implements this.
class JobClient {
 public:
  virtual ~JobClient() = default;

  virtual void Deliver(DetailedResult result) = 0;
  // It is asked now and then. If it returns false, the job ends without its remaining results.
  virtual bool ShouldContinue() = 0;
  // A cell has been waiting some time for a device of this backend.
  virtual void OnLongWait(const std::string& /*backend*/) {}
  // It is called again and again while a cell has been running for some time.
  virtual void OnActivity(const Cell& /*cell*/, const std::string& /*activity*/) {}
  // The host will not start the last `count` jobs of `ahead`, so they must be removed from it.
  virtual void TakeBack(size_t /*count*/) {}

  // The client will ask for these jobs next, in this order. The host may start them early.
  std::deque<CaseJob> ahead;
};

// An executor runs one job at a time.
class JobExecutor {
 public:
  virtual ~JobExecutor() = default;

  // Delivers each cell's result, whatever the code under test does.
  virtual void Run(CaseJob job, JobClient& client) = 0;
  // Makes the next job inherit nothing from earlier ones.
  virtual void Refresh() {}
};

// A host runs the jobs of models, in the order of their cells: on a worker, or in this process.
class JobHost : public JobExecutor {
 public:
  // These two are apart, so that several hosts can load their plugins at once.
  virtual void AskForCatalog(const CatalogRequest& request) = 0;
  virtual Catalog AwaitCatalog() = 0;

  // Lets an idle worker start to exit.
  virtual void Dismiss() {}
  // Returns whether it still has this in-memory case, with the oracle's work on it.
  virtual bool Holds(const Case* /*data*/) const { return false; }
};

// Any thread may use it.
class WorkerPool {
 public:
  // It calls `make_host` when it needs one more host, until it has `size` of them.
  WorkerPool(int size, std::function<std::unique_ptr<JobHost>()> make_host)
      : size_(size), make_host_(std::move(make_host)) {}

  // Waits for an idle host, and lends it until the pointer is dropped. It prefers a host that holds
  // `data`, and then the one that came back last, whose processes are running already.
  std::shared_ptr<JobHost> Borrow(const Case* data = nullptr);

  void DismissIdleHosts();

 private:
  const size_t size_;
  const std::function<std::unique_ptr<JobHost>()> make_host_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<JobHost>> hosts_;
  std::vector<JobHost*> idle_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_WORKER_POOL_H_
