#include "assay/engine/session.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/str_cat.h"
#include "assay/engine/dispatcher.h"
#include "assay/engine/programs/program_runner.h"
#include "assay/engine/workers/in_process_host.h"
#include "assay/engine/workers/supervisor.h"

namespace assay {
namespace {

struct ResultCollector : JobClient {
  explicit ResultCollector(const std::function<bool()>& own) : should_continue(own) {}

  void Deliver(DetailedResult result) override { results.push_back(std::move(result)); }
  bool ShouldContinue() override {
    return InterruptSignal() == 0 && (!should_continue || should_continue());
  }

  const std::function<bool()>& should_continue;
  std::vector<DetailedResult> results;
};

}  // namespace

Session::Session(RunSettings settings, const SessionOptions& options)
    : settings_(std::move(settings)),
      jobs_(options.in_process ? 1 : options.jobs),
      early_jobs_(std::clamp(options.early_jobs, 1, jobs_)),
      memory_(options.memory_budget > 0 ? options.memory_budget : AvailableMemory() / 5 * 4),
      pool_(jobs_, [this, in_process = options.in_process]() -> std::unique_ptr<JobHost> {
        if (in_process) return MakeInProcessHost(settings_);
        return std::make_unique<Supervisor>(settings_, memory_);
      }) {}

Session::~Session() { Dismiss(); }

Catalog Session::Describe(const CatalogRequest& request) {
  std::vector<std::shared_ptr<JobHost>> hosts(early_jobs_.exchange(1));
  for (std::shared_ptr<JobHost>& host : hosts) (host = pool_.Borrow())->AskForCatalog(request);
  Catalog catalog;
  for (const std::shared_ptr<JobHost>& host : hosts) catalog = host->AwaitCatalog();
  return catalog;
}

std::vector<std::string> Session::Passes(const Mode& mode) {
  const ComponentSpec backend = BackendOf(mode);
  const std::pair key(ToString(backend), mode.level);
  const std::lock_guard lock(passes_mutex_);
  if (!passes_.contains(key)) {
    const Catalog catalog = Describe({.backends = {backend}, .passes_at_level = mode.level});
    passes_[key] = BackendEntry(catalog, backend.name).variants.at(0).passes;
  }
  std::vector<std::string> passes;
  for (const ComponentSpec& pass : PassesOf(settings_.spec, mode))
    passes.push_back(StrCat(kHostPassPrefix, NameOfTool(pass)));
  passes.insert(passes.end(), passes_[key].begin(), passes_[key].end());
  return passes;
}

std::vector<DetailedResult> Session::Run(CaseJob job,
                                         const std::function<bool()>& should_continue) {
  const size_t cells = job.cells.size();
  const std::shared_ptr<JobHost> host = pool_.Borrow(job.in_memory.get());
  ResultCollector collector(should_continue);
  host->Run(std::move(job), collector);
  // The signal that interrupts a run may reach a backend's process too, and look like its crash.
  if (collector.results.size() < cells || InterruptSignal() != 0) throw Cancelled();
  return std::move(collector.results);
}

void Session::Run(const Matrix& matrix, const MatrixOptions& options, RunObserver& observer) {
  const int jobs = options.in_order ? 1 : matrix.MostTakers(jobs_);
  Dispatcher dispatcher(matrix, options, settings_, jobs, observer);
  using Jobs = std::deque<CaseJob>;
  const auto take = [&](tbb::flow_control& flow) {
    Jobs batch = dispatcher.Take();
    if (batch.empty()) flow.stop();
    return batch;
  };
  const auto run = [&](Jobs batch) {
    if (!batch.front().source.program)
      return dispatcher.RunBatch(std::move(batch), *pool_.Borrow());
    constexpr int kFailuresToConfirm = 4;
    ProgramRunner runner(settings_, options.fail_fast ? 0 : kFailuresToConfirm);
    dispatcher.RunBatch(std::move(batch), runner);
  };
  // A backend in this process must not find itself inside the pipeline's arena.
  if (jobs == 1) {
    for (Jobs batch; !(batch = dispatcher.Take()).empty();) run(std::exchange(batch, {}));
    return;
  }
  // These tasks only wait for workers, so each needs a thread, however few the cores.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, jobs);
  tbb::task_arena(jobs).execute([&] {
    tbb::parallel_pipeline(jobs,
                           tbb::make_filter<void, Jobs>(tbb::filter_mode::serial_in_order, take) &
                               tbb::make_filter<Jobs, void>(tbb::filter_mode::parallel, run));
  });
}

}  // namespace assay
