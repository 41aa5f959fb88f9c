// What both schedulers do: cut a matrix into jobs, try failures again, and report.
#ifndef ASSAY_ENGINE_WORKERS_DISPATCHER_H_
#define ASSAY_ENGINE_WORKERS_DISPATCHER_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "assay/engine/workers/scheduler.h"

namespace assay {

class Dispatcher;

using Deliver = std::function<void(Result)>;

// Where jobs run, one at a time.
class JobHost {
 public:
  virtual ~JobHost() = default;

  // Delivers each cell's result in order, unless the dispatcher stops first.
  virtual void Run(CaseJob job, Dispatcher& dispatcher, const Deliver& deliver) = 0;
  // So that a retry inherits nothing from the try before it.
  virtual void Refresh() {}
};

// Any thread may use it.
class Dispatcher {
 public:
  Dispatcher(const Matrix& matrix, const RunSettings& settings, int hosts, int retries,
             RunObserver& observer);

  // Longest first: one job, or several if cells have been quick. None when there are no more, or
  // once it has stopped. It waits while another taker might still give some back.
  std::deque<CaseJob> Take();
  // Moves the last `count` jobs back, for any taker.
  void GiveBack(std::deque<CaseJob>& jobs, size_t count);
  // Once for each Take() that gave any.
  void EndBatch();

  // Stops if it throws.
  void Run(CaseJob job, JobHost& host);

  bool stopped() const;
  void OnLongWait(const std::string& backend);

 private:
  CaseJob JobOf(const Slice& slice);
  void QueueInOrder(const std::vector<std::string>& filters);
  // Returns false if the last round has been queued already.
  bool QueueNextRound();
  std::optional<CaseJob> Next();
  void RunWithRetries(CaseJob job, JobHost& host);

  const Matrix& matrix_;
  const int hosts_;
  const int retries_;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  RunObserver& observer_;
  // Each round runs all cases on as many backends and levels as a worker keeps processes for.
  int64_t rounds_queued_ = 0;
  const int64_t rounds_;
  // The rest of this round. The next is last.
  std::vector<Slice> left_;
  // These come before those.
  std::deque<CaseJob> given_back_;
  int batches_out_ = 0;
  std::condition_variable changed_;
  // A moving average. 0 before the first result.
  double seconds_a_cell_ = 0;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_DISPATCHER_H_
