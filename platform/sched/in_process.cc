#include <cstdio>
#include <utility>

#include "assay/base/text.h"
#include "assay/run/case_runner.h"
#include "assay/sched/scheduler.h"

namespace assay {
namespace {

class Listener : public RunListener {
 public:
  explicit Listener(const std::function<void(const Result&)>& report) : report_(report) {}

  void OnPhase(Phase /*phase*/) override {}
  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    std::fputs(Printable(LogLine(level, source, message)).c_str(), stderr);
  }
  std::string Output() override { return ""; }
  void OnResult(const Result& result) override { report_(result); }

 private:
  const std::function<void(const Result&)>& report_;
};

class InProcessScheduler : public Scheduler {
 public:
  explicit InProcessScheduler(RunSettings settings) : settings_(std::move(settings)) {
    LoadPlugins(settings_, registry_);
  }

  Catalog Describe(const CatalogRequest& request) override {
    return BuildCatalog(request, settings_, registry_);
  }

  void Run(const Matrix& matrix, const std::function<void(const Result&)>& report) override {
    Listener listener(report);
    for (const CaseSource& source : matrix.cases()) {
      RunCase({source, matrix.CellsOf(source)}, settings_, registry_, listener);
    }
  }

 private:
  RunSettings settings_;
  Registry registry_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeInProcessScheduler(RunSettings settings) {
  return std::make_unique<InProcessScheduler>(std::move(settings));
}

}  // namespace assay
