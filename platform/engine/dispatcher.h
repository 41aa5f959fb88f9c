// Cuts a matrix into batches of jobs, tries failures again, and reports the results.
#ifndef ASSAY_ENGINE_DISPATCHER_H_
#define ASSAY_ENGINE_DISPATCHER_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "assay/engine/session.h"
#include "assay/engine/test_queue.h"

namespace assay {

// Any thread may use it.
class Dispatcher {
 public:
  Dispatcher(const Matrix& matrix, const MatrixOptions& options, const RunSettings& settings,
             int hosts, RunObserver& observer);

  // Returns the longest job, or several if cells have been quick. Returns none when there are no
  // more, or once it has stopped. It waits while another taker might still give some back.
  std::deque<CaseJob> Take();
  // Runs what Take() gave. If it throws, the dispatcher stops.
  void RunBatch(std::deque<CaseJob> jobs, JobExecutor& host);

 private:
  class BatchRunner;

  bool stopped() const;
  CaseJob JobOf(const Slice& slice);
  void QueueInOrder(const std::vector<std::string>& filters);
  // Returns false if the last round has been queued already.
  bool QueueNextRound();
  std::optional<CaseJob> Next();

  const Matrix& matrix_;
  const int hosts_;
  const int retries_;
  RunObserver& observer_;
  std::atomic<bool> stopped_ = false;
  // This is a moving average, and 0 before the first result.
  std::atomic<double> seconds_a_cell_ = 0;

  // It guards only the queue, so that no result waits for it.
  std::mutex mutex_;
  // The tests of programs come first, since their jobs are the longest.
  TestQueue tests_;
  // Each round runs all cases on as many backends and levels as a worker keeps processes for.
  int64_t rounds_queued_ = 0;
  const int64_t rounds_;
  // These slices are the rest of this round, and the next one is last.
  std::vector<Slice> left_;
  // These jobs come before those slices.
  std::deque<CaseJob> given_back_;
  int batches_out_ = 0;
  std::condition_variable changed_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_DISPATCHER_H_
