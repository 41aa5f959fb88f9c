#include "assay/engine/workers/dispatcher.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/matrix/filter.h"

namespace assay {
namespace {

// Enough that sending a job and loading its case cost a cell little.
constexpr int64_t kMostCellsInAJob = 256;
// Enough that the round trip between two batches costs little.
constexpr double kSecondsInABatch = 0.03;

}  // namespace

Dispatcher::Dispatcher(const Matrix& matrix, const RunSettings& settings, int hosts, int retries,
                       RunObserver& observer)
    : matrix_(matrix),
      hosts_(hosts),
      retries_(retries),
      observer_(observer),
      rounds_((matrix.modes().variant_size() - 1) / kMostBackendProcesses + 1) {
  if (settings.in_order) {
    QueueInOrder(settings.filters);
  } else {
    QueueNextRound();
  }
}

CaseJob Dispatcher::JobOf(const Slice& slice) {
  CaseJob job{matrix_.cases()[slice.case_index], {}, matrix_.modes().FirstValues()};
  matrix_.ForEachCell(slice, [&](Cell cell) {
    if (observer_.Wants(cell)) job.cells.push_back(std::move(cell));
  });
  return job;
}

void Dispatcher::QueueInOrder(const std::vector<std::string>& filters) {
  const std::vector<std::string> patterns = Split(StrJoin(filters, ":"), ':');
  std::multimap<ptrdiff_t, CaseJob> jobs;
  for (const Slice& slice : matrix_.slices()) {
    CaseJob job = JobOf(slice);
    for (const Cell& cell : std::exchange(job.cells, {})) {
      const auto first = std::ranges::find_if(patterns, [&](const std::string& pattern) {
        return !pattern.empty() && FilterAccepts(pattern, cell.name);
      });
      jobs.emplace(first - patterns.begin(), job)->second.cells = {cell};
    }
  }
  for (auto& [place, job] : jobs) given_back_.push_back(std::move(job));
  rounds_queued_ = rounds_;
}

bool Dispatcher::QueueNextRound() {
  if (rounds_queued_ == rounds_) return false;
  const int64_t first = rounds_queued_++ * kMostBackendProcesses;
  const int64_t variant_size = matrix_.modes().variant_size();
  const int64_t last = std::min(first + kMostBackendProcesses, variant_size);
  for (const Slice& slice : matrix_.slices()) {
    if (rounds_ == 1) left_.push_back(slice);
    for (int64_t variant = slice.begin - slice.begin % variant_size;
         rounds_ > 1 && variant < slice.end; variant += variant_size) {
      Slice part{slice.case_index, std::max(slice.begin, variant + first),
                 std::min(slice.end, variant + last), 0, slice.microseconds};
      matrix_.ForEachCell(part, [&](const Cell&) { ++part.cells; });
      if (part.cells > 0) left_.push_back(part);
    }
  }
  std::ranges::reverse(left_);
  std::ranges::stable_sort(left_, {}, [&](const Slice& slice) -> uint64_t {
    return matrix_.has_timings() ? slice.microseconds : matrix_.cases()[slice.case_index].bytes;
  });
  return true;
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
  while (!stopped() && (!left_.empty() || QueueNextRound())) {
    if (left_.empty()) continue;
    const Slice piece = matrix_.TakePiece(left_.back(), hosts_, kMostCellsInAJob);
    if (left_.back().cells == 0) left_.pop_back();
    CaseJob job = JobOf(piece);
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
               // The signal that interrupts a run may reach a backend's process too.
               if (stopped_ || (stopped() && result.status == Status::kCrash)) return;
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
