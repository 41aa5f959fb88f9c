#include <cstdio>
#include <utility>

#include "assay/base/process/heap_poison.h"
#include "assay/base/text.h"
#include "assay/engine/steps/case_runner.h"
#include "assay/engine/steps/local_executor.h"
#include "assay/engine/workers/dispatcher.h"

namespace assay {
namespace {

class Listener : public RunListener {
 public:
  Listener(const Dispatcher& dispatcher, const Deliver& deliver)
      : dispatcher_(dispatcher), deliver_(deliver) {}

  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    std::fputs(Printable(LogLine(level, source, message)).c_str(), stderr);
  }
  bool OnResult(Result result) override {
    deliver_(std::move(result));
    return !dispatcher_.stopped();
  }

 private:
  const Dispatcher& dispatcher_;
  const Deliver& deliver_;
};

class InProcessScheduler : public Scheduler, private JobHost {
 public:
  explicit InProcessScheduler(RunSettings settings) : settings_(std::move(settings)) {
    PoisonNewMemory();
    LoadPlugins(settings_, registry_);
  }

  Catalog Describe(const CatalogRequest& request) override {
    return BuildCatalog(request, settings_, registry_);
  }

  void Run(const Matrix& matrix, int retries, int threads, RunObserver& observer) override {
    settings_.threads = threads;
    Dispatcher dispatcher(matrix, settings_, 1, retries, observer);
    for (std::deque<CaseJob> jobs; !(jobs = dispatcher.Take()).empty(); dispatcher.EndBatch()) {
      for (CaseJob& job : jobs) dispatcher.Run(std::move(job), *this);
    }
  }

 private:
  void Run(CaseJob job, Dispatcher& dispatcher, const Deliver& deliver) override {
    Listener listener(dispatcher, deliver);
    LocalExecutor executor(settings_, registry_, devices_, listener);
    ExecutorPool executors(executor);
    RunCase(job, settings_, registry_, devices_, executors, listener);
  }

  RunSettings settings_;
  Registry registry_;
  DevicePool devices_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeInProcessScheduler(RunSettings settings) {
  return std::make_unique<InProcessScheduler>(std::move(settings));
}

}  // namespace assay
