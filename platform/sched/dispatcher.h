// What both schedulers do: cut a matrix into jobs, try failures again, and report.
#ifndef ASSAY_SCHED_DISPATCHER_H_
#define ASSAY_SCHED_DISPATCHER_H_

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "assay/sched/scheduler.h"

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
  Dispatcher(const Matrix& matrix, int hosts, int retries, RunObserver& observer);

  // Longest first. Nothing when there is no more, or once it has stopped.
  std::optional<CaseJob> Next();
  // Stops if it throws.
  void Run(CaseJob job, JobHost& host);

  bool stopped() const;
  void OnLongWait(const std::string& backend);

 private:
  void RunWithRetries(CaseJob job, JobHost& host);

  const Matrix& matrix_;
  const int hosts_;
  const int retries_;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  RunObserver& observer_;
  // The next is last.
  std::vector<Slice> left_;
};

}  // namespace assay

#endif  // ASSAY_SCHED_DISPATCHER_H_
