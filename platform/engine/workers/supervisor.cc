#include "assay/engine/workers/supervisor.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/engine/options/failure.h"

namespace assay {
namespace {

constexpr double kLongWaitSeconds = 2;
// By then a batch has met a slow cell, and other workers should have the rest.
constexpr double kLongBatchSeconds = 0.1;

// Takes the first cells off the job.
void DropCells(CaseJob& job, size_t count) {
  if (count < job.cells.size() && !SameVariant(job.cells[0].mode, job.cells[count].mode))
    job.oracle_failure.clear();
  job.cells.erase(job.cells.begin(), job.cells.begin() + static_cast<ptrdiff_t>(count));
}

// How many of the job's first cells needed the phase.
size_t CellsSharing(const CaseJob& job, std::optional<Phase> phase) {
  if (!phase || *phase == Phase::kLoad) return job.cells.size();
  size_t count = 1;
  while (!BelongsToCell(*phase) && count < job.cells.size() &&
         SameVariant(job.cells[0].mode, job.cells[count].mode)) {
    ++count;
  }
  return count;
}

}  // namespace

void Supervisor::Send(Message request, const Cell& first_cell) {
  if (!worker_) {
    worker_ = std::make_unique<WorkerProcess>(program_, settings_);
    used_ = false;
  }
  worker_->Send(
      std::move(request),
      OverridesFor(first_cell, {}, settings_.overrides).timeout.value_or(kDefaultTimeoutSeconds));
}

Catalog Supervisor::AwaitCatalog() { return worker_->ReceiveCatalog(settings_); }

void Supervisor::RunBatch(std::deque<CaseJob> jobs, Dispatcher& dispatcher) {
  ahead_ = std::move(jobs);
  while (!ahead_.empty() && !dispatcher.stopped()) {
    CaseJob job = std::move(ahead_.front());
    ahead_.pop_front();
    dispatcher.Run(std::move(job), *this);
  }
  if (std::exchange(under_way_, false)) worker_.reset();
}

void Supervisor::Dismiss() {
  if (worker_) worker_->Dismiss();
}

std::optional<Loss> Supervisor::Attempt(CaseJob& job, Dispatcher& dispatcher,
                                        const Deliver& deliver) {
  if (!std::exchange(under_way_, false)) {
    Batch batch{{job}, settings_.threads};
    batch.jobs.insert(batch.jobs.end(), ahead_.begin(), ahead_.end());
    Send(std::move(batch), job.cells.front());
    since_sending_ = {};
  }
  facts_ = {};
  unsaved_.reset();
  const size_t results_due = job.unsaved_failure.empty() ? job.cells.size() : 0;
  size_t done = 0;
  const WorkerProcess::Patience patience = [&](const Progress::Snapshot& progress) {
    if (progress.waiting && progress.seconds > kLongWaitSeconds && done < results_due) {
      const bool for_cell = progress.phase == Phase::kAwaitBackend;
      dispatcher.OnLongWait(for_cell ? job.cells[done].mode.backend.name : settings_.oracle.name);
    }
    if (since_sending_.seconds() > kLongBatchSeconds)
      dispatcher.GiveBack(ahead_, worker_->WithdrawJobs());
    return !dispatcher.stopped();
  };
  while (true) {
    auto answer = worker_->Receive(patience);
    Message* message = std::get_if<Message>(&answer);
    auto* result = std::get_if<Result>(message);
    if (result && done < results_due && result->cell.name == job.cells[done].name) {
      ++done;
      used_ = true;
      unsaved_.reset();
      deliver(std::move(*result));
    } else if (auto* failure = std::get_if<UnsavedFailure>(message)) {
      unsaved_ = std::move(failure->result);
    } else if (auto* facts = std::get_if<CaseFacts>(message)) {
      facts_ = std::move(*facts);
    } else if (const auto* end = std::get_if<Done>(message);
               end && done == results_due && !(end->goes_on && ahead_.empty())) {
      under_way_ = end->goes_on;
      if (!under_way_) dispatcher.GiveBack(ahead_, ahead_.size());
      return std::nullopt;
    } else if (const auto* refusal = std::get_if<Refusal>(message)) {
      throw Unavailable(refusal->reason);
    } else {
      Loss loss = message ? worker_->Abandon(Loss::kDied, "answered out of turn")
                          : std::get<Loss>(std::move(answer));
      worker_.reset();
      dispatcher.GiveBack(ahead_, ahead_.size());
      DropCells(job, done);
      return loss;
    }
  }
}

Result Supervisor::Blame(const Loss& loss, const CaseSource& source, const Cell& cell) const {
  Result result{
      .cell = cell, .case_name = source.name, .status = Status::kSkipped, .facts = facts_};
  result.message = OverridesFor(cell, facts_, settings_.overrides).skip_reason;
  if (!result.message.empty()) return result;

  DescribeLoss(loss, result);
  RecordFailure(settings_, source, {{"log.txt", loss.log}, {"output.txt", loss.output}}, result);
  return result;
}

void Supervisor::Run(CaseJob job, Dispatcher& dispatcher, const Deliver& deliver) {
  while (!job.cells.empty() && !dispatcher.stopped()) {
    const std::optional<Loss> loss = Attempt(job, dispatcher, deliver);
    if (!loss || loss->cause == Loss::kStopped || job.cells.empty()) return;

    if (unsaved_) {
      unsaved_->message.insert(CauseOf(*unsaved_).size(), "\nnot saved: the worker " + loss->what);
      deliver(std::move(*unsaved_));
      DropCells(job, 1);
      continue;
    }
    // The work on an earlier case may have left the worker damaged or swollen.
    const std::optional<Phase> phase = loss->progress.phase;
    if (used_ && (!phase || loss->cause != Loss::kTimedOut)) continue;

    if (phase == Phase::kOracle) {
      job.oracle_failure = loss->what;
      continue;
    }
    std::vector<Result> results;
    for (size_t i = 0, count = CellsSharing(job, phase); i < count; ++i)
      results.push_back(Blame(*loss, job.source, job.cells[i]));
    for (const Result& result : results) {
      // Any earlier, and getting the case ready to be saved would end the same way.
      if (phase >= Phase::kPasses && phase != Phase::kSave && !result.folder.empty()) {
        CaseJob saving{
            job.source, {result.cell}, job.first_values, job.oracle_failure, result.folder};
        Attempt(saving, dispatcher, deliver);
      }
      deliver(result);
    }
    DropCells(job, results.size());
  }
}

}  // namespace assay
