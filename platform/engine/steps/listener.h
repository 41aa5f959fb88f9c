// Hears what the steps of a cell are doing.
#ifndef ASSAY_ENGINE_STEPS_LISTENER_H_
#define ASSAY_ENGINE_STEPS_LISTENER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "assay/engine/options/job.h"
#include "assay/plugin/backend.h"

namespace assay {

// Starting a process and loading its plugins is no cell's time, however short the timeout.
inline constexpr double kStartSeconds = 60;

// A phase says what is being done, so that a crash or a hang is blamed on the right thing. A worker
// is in kAwaitBackend while the backend's own process goes from kCompile to kRelease.
enum class Phase {
  kLoad,
  kFake,
  kOracle,
  kPasses,
  kAwaitBackend,
  kCompile,
  // The backend specialises a compiled model for its inputs.
  kPrepare,
  kRun,
  kRelease,
  kCheck,
  kSave
};

// Several cells share the work of the phases before these.
inline bool BelongsToCell(Phase phase) { return phase >= Phase::kAwaitBackend; }

inline bool BelongsToBackend(Phase phase) {
  return phase >= Phase::kCompile && phase <= Phase::kRelease;
}

// It hears of each step before the step is taken, since the process may not survive it. A caller
// that watches no process can use this class as it is.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // These are about the first cell that has no result yet.
  virtual void OnPhase(Phase /*phase*/) {}
  // Any thread may say what the present phase is at, such as a pass or a layer.
  virtual void OnDetail(std::string_view /*text*/) {}
  virtual void OnTimeout(double /*seconds*/) {}
  virtual void OnFacts(const CaseFacts& /*facts*/) {}
  virtual void OnDevice(const Device& /*device*/) {}
  // Stops the clock for the next so many seconds. A negative number takes back what is left.
  virtual void OnAllowance(double /*seconds*/) {}
  // It is called before and after a wait for one of the backend's devices.
  virtual void OnWaiting(const std::string& /*backend*/, bool /*waiting*/) {}
  // Returns once the job may use so much memory in all.
  virtual void ReserveMemory(uint64_t /*bytes*/) {}
  // Returns what the process has printed during this cell, if that is known.
  virtual std::string Output() { return ""; }
  // Any thread may call it.
  virtual void OnLog(LogLevel /*level*/, std::string_view /*source*/,
                     std::string_view /*message*/) {}
  // A cell has failed, and its case is about to be saved.
  virtual void OnFailure(const Result& /*result*/) {}
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_LISTENER_H_
