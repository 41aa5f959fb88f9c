#include "assay/engine/workers/worker_main.h"

#include <oneapi/tbb/global_control.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "assay/engine/memory/peak_memory.h"
#include "assay/engine/steps/case_runner.h"
#include "assay/engine/steps/executor_pool.h"
#include "assay/engine/workers/backend_process.h"
#include "assay/engine/workers/request_server.h"

namespace assay {
namespace {

class Worker : public RequestServer {
 public:
  Worker() : RequestServer(PeakKilobytes) {}

  void OnFacts(const CaseFacts& facts) override {
    if (facts != facts_) channel_.Send(facts_ = facts);
  }

  void OnFailure(const Result& result) override { channel_.Send(UnsavedFailure{result}); }

  void ReserveMemory(uint64_t bytes) override {
    progress_.SetWaiting(true);
    channel_.Send(MemoryRequest{bytes});
    progress_.Wake();
    if (!Receive()) _exit(1);
    progress_.SetWaiting(false);
  }

 private:
  // A library that several plugins link sets its floating-point mode only for the first of them
  // that is loaded, so the backend's own plugin comes first.
  std::unique_ptr<BackendProcess> StartBackendProcess(const std::string& backend) {
    RunSettings settings = settings_;
    if (!settings.spec.plugins.empty()) {
      const std::string own = registry().LibraryOf(ComponentKind::kBackend, backend);
      if (!own.empty()) settings.spec.plugins.insert(settings.spec.plugins.begin(), own);
    }
    return std::make_unique<BackendProcess>(settings, *this);
  }

  // Describing a backend runs its code, so each does that in its own process, which then goes on to
  // run cells. Every answer also lists the other components of the run.
  Catalog DescribeBackendsApart(const CatalogRequest& request) {
    std::vector<std::pair<std::string, std::unique_ptr<BackendProcess>>> processes;
    for (const ComponentSpec& backend : request.backends) {
      if (std::ranges::any_of(processes, [&](auto& other) { return other.first == backend.name; }))
        continue;
      CatalogRequest own = request;
      std::erase_if(own.backends, [&](const auto& spec) { return spec.name != backend.name; });
      processes.emplace_back(backend.name, StartBackendProcess(backend.name))
          .second->process()
          .Send(std::move(own), kDefaultTimeoutSeconds);
    }
    registry();
    Catalog catalog;
    Catalog others;
    for (auto& [name, process] : processes) {
      others = process->process().ReceiveCatalog(settings_);
      catalog.push_back(BackendEntry(others, name));
      executors_.Adopt(name, std::move(process));
    }
    for (CatalogEntry& entry : others) {
      const auto is_same = [&](const CatalogEntry& listed) {
        return listed.listing.kind == entry.listing.kind &&
               listed.listing.info.name == entry.listing.info.name;
      };
      if (std::ranges::none_of(catalog, is_same)) catalog.push_back(std::move(entry));
    }
    return catalog;
  }

  void RunBatch(const Batch& batch) {
    // The oracle and the checkers use the cores that this worker's backends may.
    if (std::exchange(settings_.threads, batch.threads) != batch.threads || !thread_limit_) {
      thread_limit_.emplace(tbb::global_control::max_allowed_parallelism,
                            std::max(batch.threads, 1));
    }
    bool failed = false;
    const auto deliver = [&](DetailedResult detailed) {
      Enter(std::nullopt);
      ForgetOutputAndLog();
      failed |= FailsTheRun(detailed.result.status);
      return channel_.Send(std::move(detailed));
    };
    for (const CaseJob& job : batch.jobs) {
      facts_ = {};
      RunJob(job, case_, Context(&executors_), deliver);
      // After a failure the runner may want a retry, or no more.
      if (failed || !progress_.ClaimJob()) break;
      channel_.Send(Done{.goes_on = true});
    }
    // This comes first, since the runner may send another batch as soon as it gets Done.
    progress_.Wake();
    channel_.Send(Done());
  }

  void Handle(Message request) override {
    if (const auto* wanted = std::get_if<CatalogRequest>(&request)) {
      Catalog catalog = wanted->backends.empty() ? BuildCatalog(*wanted, settings_, registry())
                                                 : DescribeBackendsApart(*wanted);
      EnforceMemoryLimit();
      channel_.Send(std::move(catalog));
    } else {
      RunBatch(std::get<Batch>(request));
    }
  }

  ExecutorPool executors_{
      [this](const std::string& backend) { return StartBackendProcess(backend); }};
  std::optional<tbb::global_control> thread_limit_;
  CaseState case_;
  // These facts were last sent to the runner.
  CaseFacts facts_;
};

}  // namespace

int WorkerMain() {
  Worker().Serve();
  return 0;
}

}  // namespace assay
