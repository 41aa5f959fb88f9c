// The engine: it runs cells for `assay run`, triage, fuzzing and C++ tests alike.
#ifndef ASSAY_ENGINE_SESSION_H_
#define ASSAY_ENGINE_SESSION_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "assay/engine/memory/memory_budget.h"
#include "assay/engine/workers/worker_pool.h"
#include "assay/matrix/matrix.h"

namespace assay {

// It steers the run of a matrix, and takes its results. Several threads call it at once. If a call
// throws, the run stops.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  // Returns false for a cell that has its result from before.
  virtual bool Wants(const Cell& cell) = 0;
  // Returns whether it is a failure to try again, if there are retries left.
  virtual bool WouldRetry(const Result& result) = 0;
  // It is called once for each cell, as that ends. Returns whether to go on.
  virtual bool Report(const CaseSource& source, Result result) = 0;
  // A worker has been waiting some time for a device of this backend.
  virtual void OnLongWait(const std::string& backend) = 0;
  // It is called again and again while a cell has been running for some time.
  virtual void OnActivity(const Cell& cell, const std::string& activity) = 0;
};

struct SessionOptions {
  // So many jobs can run at once, each on a worker of its own.
  int jobs = 1;
  // So many workers are sure to be needed. They all load their plugins in the first Describe().
  int early_jobs = 1;
  // Large jobs wait while their estimates would add up to more bytes than this. If it is 0, the
  // budget is four fifths of the memory that is available.
  uint64_t memory_budget = 0;
  // If it is true, jobs run in this process, one at a time and with no limits, for a debugger.
  bool in_process = false;
};

struct MatrixOptions {
  // A cell that fails, and then passes on a retry, is flaky.
  int retries = 0;
  // If it is true, cells are dealt in the order in which the settings' filters name them.
  bool in_order = false;
  // If it is true, a program's failure is reported at once, and not confirmed in another process.
  bool fail_fast = false;
};

// Unless it runs in process, a session loads no plugin, and a crash, a hang or too much memory
// costs one cell. Any thread may use it.
class Session {
 public:
  // Run() throws this on an interrupt, and when `should_continue` returns false.
  struct Cancelled {};

  explicit Session(RunSettings settings, const SessionOptions& options = {});
  ~Session();

  const RunSettings& settings() const { return settings_; }
  int jobs() const { return jobs_; }
  // No job may be running.
  void set_threads(int threads) { settings_.threads = threads; }

  // Throws if a plugin cannot be loaded, or if the request names what none of them has.
  Catalog Describe(const CatalogRequest& request);
  // Returns the passes that a cell can do without: those of the spec, and then the backend's own.
  std::vector<std::string> Passes(const Mode& mode);

  // Waits for a free worker, and returns a result for each cell of the job.
  std::vector<DetailedResult> Run(CaseJob job, const std::function<bool()>& should_continue = {});
  // Feeds the matrix to all workers through a TBB pipeline. It returns early on an interrupt.
  void Run(const Matrix& matrix, const MatrixOptions& options, RunObserver& observer);

  // Lets the workers exit while the caller does other things. No job may follow.
  void Dismiss() { pool_.DismissIdleHosts(); }

 private:
  RunSettings settings_;
  const int jobs_;
  std::atomic<int> early_jobs_;
  MemoryBudget memory_;
  WorkerPool pool_;
  std::mutex passes_mutex_;
  // The key is a backend with its options, and a level.
  std::map<std::pair<std::string, int>, std::vector<std::string>> passes_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_SESSION_H_
