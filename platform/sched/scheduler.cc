#include "assay/sched/scheduler.h"

#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "assay/sched/interrupt.h"
#include "assay/sched/supervisor.h"

namespace assay {
namespace {

class WorkerScheduler : public Scheduler {
 public:
  WorkerScheduler(RunSettings settings, WorkerOptions options)
      : settings_(std::move(settings)), options_(std::move(options)) {
    supervisors_.emplace_back(settings_, options_);
  }

  Catalog Describe(const CatalogRequest& request) override {
    return supervisors_.front().Describe(request);
  }

  void Run(const Matrix& matrix, const std::function<void(const Result&)>& report) override {
    std::vector<const CaseSource*> order;
    for (const CaseSource& source : matrix.cases()) order.push_back(&source);
    std::ranges::stable_sort(order, std::greater(), &CaseSource::bytes);

    const size_t jobs = std::clamp<size_t>(order.size(), 1, options_.jobs);
    while (supervisors_.size() < jobs) supervisors_.emplace_back(settings_, options_);
    tbb::concurrent_bounded_queue<Supervisor*> idle;
    for (Supervisor& supervisor : supervisors_) idle.push(&supervisor);

    size_t next = 0;
    const auto take_case = [&](tbb::flow_control& flow) {
      if (next == order.size() || InterruptSignal() != 0) flow.stop();
      return next++;
    };
    std::mutex report_mutex;
    const auto run_case = [&](size_t index) {
      const CaseSource& source = *order[index];
      Supervisor* supervisor = nullptr;
      idle.pop(supervisor);  // There is one for each token.
      supervisor->Run({source, matrix.CellsOf(source)}, [&](const Result& result) {
        const std::lock_guard lock(report_mutex);
        report(result);
      });
      idle.push(supervisor);
    };

    // Each task only waits for its worker, so TBB needs a thread for each job, whatever the cores.
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, jobs);
    tbb::task_arena(static_cast<int>(jobs)).execute([&] {
      tbb::parallel_pipeline(
          jobs, tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, take_case) &
                    tbb::make_filter<size_t, void>(tbb::filter_mode::parallel, run_case));
    });
  }

 private:
  const RunSettings settings_;
  const WorkerOptions options_;
  std::deque<Supervisor> supervisors_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeWorkerScheduler(RunSettings settings, WorkerOptions options) {
  return std::make_unique<WorkerScheduler>(std::move(settings), std::move(options));
}

}  // namespace assay
