#include "assay/engine/workers/in_process_host.h"

#include <cstdio>
#include <utility>

#include "assay/base/process/heap_poison.h"
#include "assay/base/text.h"
#include "assay/engine/steps/case_runner.h"
#include "assay/engine/steps/executor_pool.h"
#include "assay/engine/steps/local_executor.h"

namespace assay {
namespace {

class InProcessHost : public JobHost, private RunListener {
 public:
  explicit InProcessHost(const RunSettings& settings) : settings_(settings) {
    PoisonNewMemory();
    LoadPlugins(settings_, registry_);
  }

  void AskForCatalog(const CatalogRequest& request) override { request_ = request; }
  Catalog AwaitCatalog() override { return BuildCatalog(request_, settings_, registry_); }

  void Run(CaseJob job, JobClient& client) override {
    BaseHost host(registry_, *this);
    RunContext context{settings_, registry_, devices_, *this, host};
    LocalExecutor executor(context);
    ExecutorPool executors(executor);
    context.executors = &executors;
    CaseState state;
    RunJob(job, state, context, [&](DetailedResult result) {
      client.Deliver(std::move(result));
      return client.ShouldContinue();
    });
  }

 private:
  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    std::fputs(Printable(LogLine(level, source, message)).c_str(), stderr);
  }

  const RunSettings& settings_;
  Registry registry_;
  DevicePool devices_;
  CatalogRequest request_;
};

}  // namespace

std::unique_ptr<JobHost> MakeInProcessHost(const RunSettings& settings) {
  return std::make_unique<InProcessHost>(settings);
}

}  // namespace assay
