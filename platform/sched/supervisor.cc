#include "assay/sched/supervisor.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/run/failure.h"
#include "assay/sched/backtrace.h"

namespace assay {
namespace {

// Starting a worker and loading its plugins is no cell's time, however short the timeout.
constexpr double kStartSeconds = 60;
constexpr size_t kFramesShown = 8;

bool BelongsToCell(Phase phase) { return phase >= Phase::kCompile; }

}  // namespace

WorkerProcess& Supervisor::worker() {
  if (!worker_) worker_ = std::make_unique<WorkerProcess>(options_.program, settings_);
  return *worker_;
}

Catalog Supervisor::Describe(const CatalogRequest& request) {
  worker().Send(request);
  auto answer = worker().Receive(Stopwatch(), std::max(options_.timeout_seconds, kStartSeconds));
  if (const auto* loss = std::get_if<Loss>(&answer)) {
    worker_.reset();
    const auto [line, frames] = FindLastWords(loss->output);
    const std::string hint = frames.empty() ? line : "in " + frames.front();
    throw Unavailable("a worker ", loss->what, " while loading the plugins ",
                      StrJoin(settings_.plugins, ", "), hint.empty() ? "" : ": ", hint);
  }
  Message& message = std::get<Message>(answer);
  if (const auto* refusal = std::get_if<Refusal>(&message)) throw InvalidInput(refusal->reason);
  return std::get<Catalog>(std::move(message));
}

std::optional<Supervisor::Casualty> Supervisor::Attempt(
    CaseJob& job, const std::function<void(const Result&)>& report) {
  worker().Send(job);
  std::optional<Phase> phase;
  Stopwatch stopwatch;
  while (true) {
    const bool unlimited = options_.timeout_seconds == 0;
    const double limit = phase || unlimited ? options_.timeout_seconds
                                            : std::max(options_.timeout_seconds, kStartSeconds);
    auto answer = worker_->Receive(stopwatch, limit);
    const Message* message = std::get_if<Message>(&answer);
    if (const auto* next = std::get_if<Phase>(message)) {
      // Compiling, running and checking share the one limit.
      if (!phase || !BelongsToCell(*phase) || !BelongsToCell(*next) || *next == Phase::kSave)
        stopwatch = {};
      phase = *next;
    } else if (const auto* result = std::get_if<Result>(message); result && !job.cells.empty()) {
      job.cells.erase(job.cells.begin());
      job.unsaved_failure.clear();
      report(*result);
      phase.reset();
      stopwatch = {};
    } else if (std::get_if<Done>(message) && job.cells.empty()) {
      return std::nullopt;
    } else if (const auto* refusal = std::get_if<Refusal>(message)) {
      throw Unavailable(refusal->reason);
    } else {
      Loss loss = message ? worker_->Abandon(Loss::kDied, "answered out of turn")
                          : std::get<Loss>(std::move(answer));
      worker_.reset();
      return Casualty{std::move(loss), phase, stopwatch.seconds()};
    }
  }
}

Result Supervisor::Blame(const Casualty& casualty, const CaseSource& source,
                         const Cell& cell) const {
  const Loss& loss = casualty.loss;
  Result result{.cell = cell,
                .case_name = source.name,
                .status = loss.cause == Loss::kTimedOut ? Status::kTimeout : Status::kCrash,
                .message = StrCat("the worker ", loss.what, " while ",
                                  casualty.phase ? ToString(*casualty.phase) : "starting"),
                .seconds = casualty.seconds};
  const auto [line, frames] = FindLastWords(loss.output);
  if (!line.empty()) result.message += "\nlast output: " + line;
  for (size_t i = 0; i < std::min(frames.size(), kFramesShown); ++i)
    result.message += "\n  at " + frames[i];
  RecordFailure(settings_, source, {{"log.txt", loss.log}, {"output.txt", loss.output}}, result);
  return result;
}

void Supervisor::Run(CaseJob job, const std::function<void(const Result&)>& report) {
  while (true) {
    const bool was_used = worker_ != nullptr;
    const size_t cells_before = job.cells.size();
    const std::optional<Casualty> casualty = Attempt(job, report);
    if (!casualty || casualty->loss.cause == Loss::kInterrupted || job.cells.empty()) return;

    const std::optional<Phase> phase = casualty->phase;
    // An earlier cell may have left the worker damaged, so try what is shared on a new one.
    const bool had_run_cells = was_used || job.cells.size() < cells_before;
    const bool died_early = casualty->loss.cause == Loss::kDied && phase && !BelongsToCell(*phase);
    if (had_run_cells && (!phase || died_early)) continue;

    if (phase == Phase::kOracle) {
      job.oracle_failure = casualty->loss.what;
    } else if (phase && BelongsToCell(*phase)) {
      const Result result = Blame(*casualty, job.source, job.cells.front());
      job.cells.erase(job.cells.begin());
      job.unsaved_failure = result.folder;
      report(result);
    } else {
      for (const Cell& cell : job.cells) {
        const Result result = Blame(*casualty, job.source, cell);
        report(result);
        // Any earlier, and getting the case ready to be saved would end the same way.
        CaseJob saving{.source = job.source, .unsaved_failure = result.folder};
        if (phase == Phase::kPasses) Attempt(saving, report);
      }
      return;
    }
  }
}

}  // namespace assay
