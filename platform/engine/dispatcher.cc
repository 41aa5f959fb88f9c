#include "assay/engine/dispatcher.h"

#include <algorithm>
#include <exception>
#include <map>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/matrix/filter.h"
#include "assay/matrix/start_order.h"

namespace assay {
namespace {

// This is enough that sending a job and loading its case cost a cell little.
constexpr int64_t kMostCellsInAJob = 256;
// This is enough that the round trip between two batches costs little.
constexpr double kSecondsInABatch = 0.03;

}  // namespace

Dispatcher::Dispatcher(const Matrix& matrix, const MatrixOptions& options,
                       const RunSettings& settings, int hosts, RunObserver& observer)
    : matrix_(matrix),
      hosts_(hosts),
      retries_(options.retries),
      observer_(observer),
      tests_(matrix, hosts, [&](const Cell& cell) { return observer.Wants(cell); }),
      rounds_((matrix.modes().variant_size() - 1) / kMostBackendProcesses + 1) {
  if (options.in_order) {
    QueueInOrder(settings.filters);
  } else {
    QueueNextRound();
  }
}

CaseJob Dispatcher::JobOf(const Slice& slice) {
  CaseJob job{.source = matrix_.cases()[slice.case_index],
              .options = {.saves_failures = true},
              .first_values = matrix_.modes().FirstValues()};
  matrix_.ForEachCell(slice, [&](Cell cell) {
    if (observer_.Wants(cell)) job.cells.push_back(std::move(cell));
  });
  return job;
}

void Dispatcher::QueueInOrder(const std::vector<std::string>& filters) {
  const std::vector<std::string> patterns = Split(StrJoin(filters, ":"), ':');
  std::multimap<ptrdiff_t, CaseJob> jobs;
  for (const Slice& slice : matrix_.slices()) {
    if (matrix_.cases()[slice.case_index].program) continue;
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
    if (matrix_.cases()[slice.case_index].program) continue;
    if (rounds_ == 1) left_.push_back(slice);
    for (int64_t variant = slice.begin - slice.begin % variant_size;
         rounds_ > 1 && variant < slice.end; variant += variant_size) {
      Slice part{slice.case_index, std::max(slice.begin, variant + first),
                 std::min(slice.end, variant + last), 0, slice.microseconds};
      matrix_.ForEachCell(part, [&](const Cell&) { ++part.cells; });
      if (part.cells > 0) left_.push_back(part);
    }
  }
  SortLongestFirst(matrix_, left_);
  std::ranges::reverse(left_);
  return true;
}

bool Dispatcher::stopped() const { return stopped_ || InterruptSignal() != 0; }

std::deque<CaseJob> Dispatcher::Take() {
  std::unique_lock lock(mutex_);
  std::deque<CaseJob> jobs;
  if (std::optional<CaseJob> tests = stopped() ? std::nullopt : tests_.Take())
    jobs.push_back(std::move(*tests));
  while (jobs.empty() && !stopped()) {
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

class Dispatcher::BatchRunner : public JobClient {
 public:
  explicit BatchRunner(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  void RunWithRetries(CaseJob job, JobExecutor& host) {
    job_ = std::move(job);
    failures_.clear();
    for (retry_ = 0; !job_.cells.empty() && ShouldContinue(); ++retry_) {
      if (retry_ > 0) host.Refresh();
      std::vector<Cell> cells = std::exchange(job_.cells, {});
      CaseJob next = job_;
      next.cells = std::move(cells);
      host.Run(std::move(next), *this);
    }
  }

  void Deliver(DetailedResult detailed) override {
    Result& result = detailed.result;
    // The signal that interrupts a run may reach a backend's process too.
    if (dispatcher_.stopped_ || (!ShouldContinue() && result.status == Status::kCrash)) return;
    dispatcher_.seconds_a_cell_ = (3 * dispatcher_.seconds_a_cell_ + result.seconds) / 4;
    const bool failed = dispatcher_.retries_ > 0 && dispatcher_.observer_.WouldRetry(result);
    if (failed && retry_ < dispatcher_.retries_) {
      job_.cells.push_back(result.cell);
      failures_[job_.cells.back().name] = std::move(result);
      return;
    }
    if (retry_ > 0 && !failed) {
      const bool passed = result.status == Status::kPass;
      result = std::move(failures_.at(result.cell.name));
      if (passed) {
        result.observed = std::exchange(result.status, Status::kFlaky);
        result.message.insert(CauseOf(result).size(), StrCat("\nit passed on try ", retry_ + 1));
      }
    }
    result.attempts = retry_ + 1;
    if (!dispatcher_.observer_.Report(job_.source, std::move(result))) dispatcher_.stopped_ = true;
  }

  bool ShouldContinue() override { return !dispatcher_.stopped(); }

  void OnLongWait(const std::string& backend) override {
    dispatcher_.observer_.OnLongWait(backend);
  }

  void OnActivity(const Cell& cell, const std::string& activity) override {
    dispatcher_.observer_.OnActivity(cell, activity);
  }

  void TakeBack(size_t count) override {
    if (count == 0) return;
    const std::lock_guard lock(dispatcher_.mutex_);
    for (; count > 0 && !ahead.empty(); --count, ahead.pop_back())
      dispatcher_.given_back_.push_front(std::move(ahead.back()));
    dispatcher_.changed_.notify_all();
  }

 private:
  Dispatcher& dispatcher_;
  // Its cells are those that are to be tried again.
  CaseJob job_;
  int retry_ = 0;
  // This has the latest failure of each of those cells.
  std::map<std::string, Result> failures_;
};

void Dispatcher::RunBatch(std::deque<CaseJob> jobs, JobExecutor& host) {
  BatchRunner runner(*this);
  runner.ahead = std::move(jobs);
  std::exception_ptr error;
  try {
    while (!runner.ahead.empty() && !stopped()) {
      CaseJob job = std::move(runner.ahead.front());
      runner.ahead.pop_front();
      runner.RunWithRetries(std::move(job), host);
    }
  } catch (...) {
    stopped_ = true;
    error = std::current_exception();
  }
  // The worker may have gone on to a job that nobody wants now.
  if (stopped()) host.Refresh();
  const std::lock_guard lock(mutex_);
  --batches_out_;
  changed_.notify_all();
  if (error) std::rethrow_exception(error);
}

}  // namespace assay
