#include "assay/run/case_runner.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/host/binding.h"
#include "assay/run/cell_runner.h"
#include "assay/run/failure.h"
#include "assay/run/prepared_case.h"

namespace assay {
namespace {

// At the bottom of every cell's stubs.
class BaseHost : public Host {
 public:
  BaseHost(Registry& registry, RunListener& listener) : registry_(registry), listener_(listener) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    listener_.OnLog(level, source, message);
  }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return registry_.FindOperator(name);
  }

 private:
  Registry& registry_;
  RunListener& listener_;
};

// Makes the failure's folder a case of its own. Returns why it could not, if so.
std::string SaveReproducer(const PreparedCase& prepared, const CellRun& run,
                           const std::string& folder) {
  try {
    SaveCase(prepared.data, folder);
    const Graph& graph = prepared.data.model.graph();
    for (size_t i = 0; i < run.actual.size(); ++i) {
      const std::string prefix = StrCat(folder, "/", prepared.data.data_sets[i].name, "/");
      SaveOutputs(graph, run.actual[i], prefix + "actual_");
      // Not as output_K.pb, which would be judged by another rule.
      if (prepared.oracle_outputs[i])
        SaveOutputs(graph, *prepared.oracle_outputs[i], prefix + "oracle_");
    }
    return "";
  } catch (const std::exception&) {
    return CurrentError().what();
  }
}

}  // namespace

void RunCase(const CaseJob& job, const RunSettings& settings, Registry& registry,
             RunListener& listener) {
  BaseHost host(registry, listener);
  const ScopedHost binding(host);
  const RunContext context{settings, registry, listener, host};

  Stopwatch stopwatch;
  std::optional<PreparedCase> prepared;
  std::optional<Outcome> obstacle;
  try {
    prepared = PrepareCase(job, context);
    obstacle = prepared->obstacle;
    if (!job.unsaved_failure.empty())
      SaveReproducer(*prepared, {}, StrCat(settings.out, "/", job.unsaved_failure));
  } catch (const std::exception&) {
    const Error error = CurrentError();
    obstacle = {error.kind() == ErrorKind::kUnsupported ? Status::kInconclusive : Status::kError,
                OneLine(error.what())};
  }

  for (const Cell& cell : job.cells) {
    CellRun run = obstacle ? CellRun{*obstacle} : RunCell(*prepared, cell.mode, context);
    Result result{.cell = cell,
                  .case_name = job.source.name,
                  .status = run.outcome.status,
                  .message = run.outcome.message,
                  .compile_seconds = run.compile_seconds,
                  .run_seconds = run.run_seconds,
                  .faked_inputs = prepared ? prepared->faked_inputs : "",
                  .facts = prepared ? FactsOf(prepared->data.model.graph()) : CaseFacts()};
    // A case that cannot be read has nothing to save, and nothing to run again.
    if (FailsTheRun(result.status) && prepared) {
      listener.OnPhase(Phase::kSave);
      if (std::string output = listener.Output(); !output.empty())
        run.attachments.emplace("output.txt", std::move(output));
      RecordFailure(settings, job.source, run.attachments, result);
      const std::string problem =
          result.folder.empty()
              ? ""
              : SaveReproducer(*prepared, run, StrCat(settings.out, "/", result.folder));
      if (!problem.empty())
        result.message.insert(result.message.rfind('\n'), "\nnot saved: " + problem);
    }
    // The first cell also pays for what they all share.
    result.seconds = std::exchange(stopwatch, {}).seconds();
    listener.OnResult(result);
  }
}

}  // namespace assay
