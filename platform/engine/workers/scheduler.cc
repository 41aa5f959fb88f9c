#include "assay/engine/workers/scheduler.h"

#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "assay/engine/workers/arena.h"
#include "assay/engine/workers/supervisor.h"

namespace assay {
namespace {

class WorkerScheduler : public Scheduler {
 public:
  WorkerScheduler(RunSettings settings, WorkerOptions options)
      : settings_(std::move(settings)), options_(std::move(options)) {
    for (int i = 0; i < options_.early_jobs; ++i)
      supervisors_.emplace_back(settings_, options_.program);
  }

  Catalog Describe(const CatalogRequest& request) override {
    for (Supervisor& supervisor : supervisors_) supervisor.AskForCatalog(request);
    Catalog catalog;
    for (Supervisor& supervisor : supervisors_) catalog = supervisor.AwaitCatalog();
    return catalog;
  }

  void Run(const Matrix& matrix, int retries, int threads, RunObserver& observer) override {
    settings_.threads = threads;
    const int jobs = matrix.MostTakers(options_.jobs);
    while (std::ssize(supervisors_) < jobs) supervisors_.emplace_back(settings_, options_.program);
    tbb::concurrent_bounded_queue<Supervisor*> idle;
    for (Supervisor& supervisor : supervisors_) idle.push(&supervisor);

    Dispatcher dispatcher(matrix, settings_, jobs, retries, observer);
    using Jobs = std::deque<CaseJob>;
    const auto take = [&](tbb::flow_control& flow) {
      Jobs batch = dispatcher.Take();
      if (batch.empty()) flow.stop();
      return batch;
    };
    const auto run = [&](Jobs batch) {
      Supervisor* supervisor = nullptr;
      idle.pop(supervisor);  // There is one for each token.
      supervisor->RunBatch(std::move(batch), dispatcher);
      idle.push(supervisor);
      dispatcher.EndBatch();
    };

    WithThreadForEachJob(jobs, [&] {
      tbb::parallel_pipeline(jobs,
                             tbb::make_filter<void, Jobs>(tbb::filter_mode::serial_in_order, take) &
                                 tbb::make_filter<Jobs, void>(tbb::filter_mode::parallel, run));
    });
    for (Supervisor& supervisor : supervisors_) supervisor.Dismiss();
  }

 private:
  RunSettings settings_;
  const WorkerOptions options_;
  std::deque<Supervisor> supervisors_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeWorkerScheduler(RunSettings settings, WorkerOptions options) {
  return std::make_unique<WorkerScheduler>(std::move(settings), std::move(options));
}

}  // namespace assay
