#include "assay/sched/dispatcher.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/sched/interrupt.h"

namespace assay {
namespace {

// Enough that sending a job and loading its case cost a cell little.
constexpr int64_t kMostCellsInAJob = 256;
// Enough that the round trip between two batches costs little.
constexpr double kSecondsInABatch = 0.03;

}  // namespace

Dispatcher::Dispatcher(const Matrix& matrix, int hosts, int retries, RunObserver& observer)
    : matrix_(matrix),
      hosts_(hosts),
      retries_(retries),
      observer_(observer),
      left_(matrix.slices().rbegin(), matrix.slices().rend()) {
  std::ranges::stable_sort(left_, {}, [&](const Slice& slice) -> uint64_t {
    return matrix.has_timings() ? slice.microseconds : matrix.cases()[slice.case_index].bytes;
  });
}

bool Dispatcher::stopped() const { return stopped_ || InterruptSignal() != 0; }

void Dispatcher::OnLongWait(const std::string& backend) {
  const std::lock_guard lock(mutex_);
  observer_.OnLongWait(backend);
}

std::deque<CaseJob> Dispatcher::Take() {
  std::unique_lock lock(mutex_);
  std::deque<CaseJob> jobs;
  while (!stopped()) {
    // Batches shrink towards the end, so that the hosts finish together.
    const size_t most_jobs = 1 + (left_.size() + given_back_.size()) / (size_t{2} * hosts_);
    const double most_cells =
        seconds_a_cell_ > 0 ? std::min<double>(kSecondsInABatch / seconds_a_cell_, kMostCellsInAJob)
                            : 1;
    for (double cells = 0; cells < most_cells && jobs.size() < most_jobs;) {
      std::optional<CaseJob> job = Next();
      if (!job) break;
      cells += static_cast<double>(jobs.emplace_back(std::move(*job)).cells.size());
    }
    if (!jobs.empty() || batches_out_ == 0) break;
    changed_.wait(lock);
  }
  if (!jobs.empty()) ++batches_out_;
  return jobs;
}

void Dispatcher::GiveBack(std::deque<CaseJob>& jobs, size_t count) {
  if (count == 0) return;
  const std::lock_guard lock(mutex_);
  for (; count > 0 && !jobs.empty(); --count, jobs.pop_back())
    given_back_.push_front(std::move(jobs.back()));
  changed_.notify_all();
}

void Dispatcher::EndBatch() {
  const std::lock_guard lock(mutex_);
  --batches_out_;
  changed_.notify_all();
}

std::optional<CaseJob> Dispatcher::Next() {
  if (!given_back_.empty()) {
    CaseJob job = std::move(given_back_.front());
    given_back_.pop_front();
    return job;
  }
  while (!left_.empty() && !stopped()) {
    const Slice piece = matrix_.TakePiece(left_.back(), hosts_, kMostCellsInAJob);
    if (left_.back().cells == 0) left_.pop_back();
    CaseJob job{matrix_.cases()[piece.case_index], {}, matrix_.modes().FirstValues()};
    matrix_.ForEachCell(piece, [&](Cell cell) {
      if (observer_.Wants(cell)) job.cells.push_back(std::move(cell));
    });
    if (!job.cells.empty()) return job;
  }
  return std::nullopt;
}

void Dispatcher::Run(CaseJob job, JobHost& host) {
  try {
    RunWithRetries(std::move(job), host);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
    throw;
  }
}

void Dispatcher::RunWithRetries(CaseJob job, JobHost& host) {
  // The latest failure of each cell that is being tried again.
  std::map<std::string, Result> failures;
  for (int retry = 0; !job.cells.empty() && !stopped(); ++retry) {
    if (retry > 0) host.Refresh();
    host.Run({job.source, std::exchange(job.cells, {}), job.first_values}, *this,
             [&](Result result) {
               const std::lock_guard lock(mutex_);
               if (stopped_) return;
               seconds_a_cell_ += (result.seconds - seconds_a_cell_) / 4;
               const bool failed = retries_ > 0 && observer_.WouldRetry(result);
               if (failed && retry < retries_) {
                 job.cells.push_back(result.cell);
                 failures[job.cells.back().name] = std::move(result);
                 return;
               }
               if (retry > 0 && !failed) {
                 const bool passed = result.status == Status::kPass;
                 result = std::move(failures.at(result.cell.name));
                 if (passed) {
                   result.observed = std::exchange(result.status, Status::kFlaky);
                   result.message.insert(CauseOf(result).size(),
                                         StrCat("\nit passed on try ", retry + 1));
                 }
               }
               result.attempts = retry + 1;
               try {
                 if (!observer_.Report(job.source, std::move(result))) stopped_ = true;
               } catch (...) {
                 stopped_ = true;  // Under the lock, or another thread would report after this.
                 throw;
               }
             });
  }
}

}  // namespace assay
