// What a worker is doing, in memory that it shares with the runner. Telling costs no system call,
// and what was told outlives a crash.
#ifndef ASSAY_ENGINE_WORKERS_PROGRESS_H_
#define ASSAY_ENGINE_WORKERS_PROGRESS_H_

#include <optional>

#include "assay/base/files.h"
#include "assay/engine/steps/listener.h"
#include "assay/plugin/backend.h"

namespace assay {

class Progress {
 public:
  // The parent uses this constructor, which makes new memory.
  Progress();
  // The child uses this one, with the memory that it inherited.
  explicit Progress(Descriptor memory);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  int descriptor() const { return memory_.get(); }

  // A backend's phases share one clock, and each other phase has its own. No phase means between
  // two pieces of work. A timeout of 0 is none, and waiting for a backend never has one.
  void Enter(std::optional<Phase> next, double timeout_seconds);
  // The clock stands still while the process waits.
  void SetWaiting(bool waiting);
  // Gives the current phase so much more time.
  void Allow(double seconds);
  // The device is forgotten when Enter() is called without a phase.
  void SetDevice(const Device& device);
  // Enter() forgets it.
  void SetDetail(std::string_view text);
  void SetOverMemory();

  // The runner offers the later jobs of a batch, and may withdraw those that are not yet claimed.
  void OfferJobs(size_t count);
  bool ClaimJob();
  size_t WithdrawJobs();

  // The runner sleeps through a batch's results, instead of taking a core from a worker for each.
  // Nap() returns early, or at once, if Wake() has been called since OfferJobs().
  void Nap(int milliseconds) const;
  void Wake();

  struct Snapshot {
    std::optional<Phase> phase;
    // This is the time on the phase's clock or, while the process waits, the length of the wait.
    double seconds = 0;
    double timeout_seconds = 0;
    bool waiting = false;
    bool over_memory = false;
    Device device;
    std::string detail;

    bool overdue() const { return !waiting && timeout_seconds > 0 && seconds > timeout_seconds; }
  };
  Snapshot Read() const;

 private:
  struct Shared;

  Descriptor memory_;
  Shared* shared_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_PROGRESS_H_
