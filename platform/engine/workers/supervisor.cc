#include "assay/engine/workers/supervisor.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/engine/options/failure.h"
#include "assay/engine/steps/reproducer.h"

namespace assay {
namespace {

constexpr double kLongWaitSeconds = 2;
// A batch that takes this long has met a slow cell, so other workers should get the rest.
constexpr double kLongBatchSeconds = 0.1;

// Takes the first cells off the job.
void DropCells(CaseJob& job, size_t count) {
  if (count < job.cells.size() && !SameVariant(job.cells[0].mode, job.cells[count].mode))
    job.oracle_failure.clear();
  job.cells.erase(job.cells.begin(), job.cells.begin() + static_cast<ptrdiff_t>(count));
}

// Returns how many of the job's first cells needed the phase.
size_t CellsSharing(const CaseJob& job, std::optional<Phase> phase) {
  if (!phase || *phase == Phase::kLoad) return job.cells.size();
  size_t count = 1;
  while (!BelongsToCell(*phase) && count < job.cells.size() &&
         SameVariant(job.cells[0].mode, job.cells[count].mode)) {
    ++count;
  }
  return count;
}

// Keeps the one result of a job that is done on behalf of another client.
struct NestedClient : JobClient {
  explicit NestedClient(JobClient& own) : outer(own) {}
  void Deliver(DetailedResult delivered) override { result = std::move(delivered); }
  bool ShouldContinue() override { return outer.ShouldContinue(); }

  JobClient& outer;
  DetailedResult result;
};

}  // namespace

void Supervisor::Send(Message request, const Cell& first_cell) {
  if (!worker_) worker_ = std::make_unique<WorkerProcess>(settings_);
  worker_->Send(std::move(request),
                ValuesFor(settings_, first_cell, {}).timeout.value_or(kDefaultTimeoutSeconds));
}

void Supervisor::SendJobs(const CaseJob& job, const JobClient& client) {
  Batch batch{{job}, settings_.threads};
  if (job.in_memory && job.in_memory == held_) {
    batch.jobs[0].in_memory = nullptr;
    batch.jobs[0].reuses_case = true;
  }
  held_ = job.in_memory;
  batch.jobs.insert(batch.jobs.end(), client.ahead.begin(), client.ahead.end());
  Send(std::move(batch), job.cells.front());
  since_sending_ = {};
}

void Supervisor::Refresh() {
  worker_.reset();
  held_.reset();
  used_ = under_way_ = false;
}

void Supervisor::Dismiss() {
  if (worker_) worker_->Dismiss();
}

std::optional<ProcessLoss> Supervisor::Attempt(CaseJob& job, JobClient& client) {
  if (!std::exchange(under_way_, false)) SendJobs(job, client);
  facts_ = {};
  unsaved_.reset();
  MemoryBudget::Reservation reservation(memory_);
  size_t done = 0;
  Stopwatch since_result;
  const WorkerProcess::KeepWaiting keep_waiting = [&](const Progress::Snapshot& progress) {
    if (progress.waiting && progress.seconds > kLongWaitSeconds && done < job.cells.size()) {
      const bool for_cell = progress.phase == Phase::kAwaitBackend;
      client.OnLongWait(for_cell ? job.cells[done].mode.backend.name : settings_.spec.oracle.name);
    }
    if (since_result.seconds() > kLongWaitSeconds && done < job.cells.size())
      client.OnActivity(job.cells[done], DescribeActivity(progress));
    if (since_sending_.seconds() > kLongBatchSeconds) client.TakeBack(worker_->WithdrawJobs());
    return client.ShouldContinue();
  };
  while (true) {
    auto answer = worker_->Receive(keep_waiting);
    Message* message = std::get_if<Message>(&answer);
    auto* detailed = std::get_if<DetailedResult>(message);
    if (detailed && done < job.cells.size() && detailed->result.cell.name == job.cells[done].name) {
      ++done;
      since_result = {};
      used_ = true;
      unsaved_.reset();
      client.Deliver(std::move(*detailed));
    } else if (auto* failure = std::get_if<UnsavedFailure>(message)) {
      unsaved_ = std::move(failure->result);
    } else if (auto* facts = std::get_if<CaseFacts>(message)) {
      facts_ = std::move(*facts);
    } else if (const auto* wanted = std::get_if<MemoryRequest>(message)) {
      client.TakeBack(worker_->WithdrawJobs());
      if (reservation.RaiseTo(wanted->bytes, [&] { return client.ShouldContinue(); }))
        worker_->GrantMemory();
    } else if (const auto* end = std::get_if<Done>(message);
               end && done == job.cells.size() && !(end->goes_on && client.ahead.empty())) {
      under_way_ = end->goes_on;
      if (!under_way_) client.TakeBack(client.ahead.size());
      return std::nullopt;
    } else if (const auto* refusal = std::get_if<Refusal>(message)) {
      throw Error(refusal->kind, refusal->reason);
    } else {
      ProcessLoss loss = message ? worker_->Abandon(ProcessLoss::kDied, "answered out of turn")
                                 : std::get<ProcessLoss>(std::move(answer));
      client.TakeBack(client.ahead.size());
      DropCells(job, done);
      return loss;
    }
  }
}

void Supervisor::DeliverLoss(const ProcessLoss& loss, const CaseJob& job, size_t count,
                             JobClient& client) {
  const CaseFacts facts = facts_;
  const std::optional<Phase> phase = loss.progress.phase;
  // A new worker prepares the case again, unless preparing it killed the last worker.
  NestedClient ready(client);
  if (phase >= Phase::kPasses && phase != Phase::kSave && !job.in_memory) {
    CaseJob again = job;
    again.cells.resize(1);
    again.options = {.returns = JobOptions::kAllData, .runs_backend = false};
    if (Attempt(again, ready)) Refresh();
  }
  for (const Cell& cell : std::span(job.cells).first(count)) {
    DetailedResult detailed = ready.result;
    Result& result = detailed.result = {.cell = cell,
                                        .case_name = job.source.name,
                                        .status = Status::kSkipped,
                                        .message = ValuesFor(settings_, cell, facts).skip_reason,
                                        .facts = facts};
    if (result.message.empty()) DescribeLoss(loss, result);
    if (result.status != Status::kSkipped && job.options.saves_failures) {
      RecordFailure(settings_, job.source, {{"log.txt", loss.log}, {"output.txt", loss.output}},
                    result);
    }
    if (detailed.data && !result.folder.empty())
      SaveReproducer(*detailed.data, detailed.oracle_outputs, {}, settings_.out, result.folder);
    client.Deliver(std::move(detailed));
  }
}

void Supervisor::Run(CaseJob job, JobClient& client) {
  while (!job.cells.empty() && client.ShouldContinue()) {
    const std::optional<ProcessLoss> loss = Attempt(job, client);
    if (!loss) return;
    const bool was_used = used_;
    Refresh();
    if (loss->cause == ProcessLoss::kStopped || job.cells.empty()) return;
    const std::optional<Phase> phase = loss->progress.phase;
    if (unsaved_) {
      unsaved_->message.insert(CauseOf(*unsaved_).size(), "\nnot saved: the worker " + loss->what);
      client.Deliver({std::move(*unsaved_)});
      DropCells(job, 1);
    } else if (was_used && (!phase || loss->cause != ProcessLoss::kTimedOut)) {
      continue;
    } else if (phase == Phase::kOracle && job.oracle_failure.empty()) {
      job.oracle_failure = loss->what;
    } else {
      const size_t count = CellsSharing(job, phase);
      DeliverLoss(*loss, job, count, client);
      DropCells(job, count);
    }
  }
}

}  // namespace assay
