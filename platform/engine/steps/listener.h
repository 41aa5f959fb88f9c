// What whoever runs a case tells of it.
#ifndef ASSAY_ENGINE_STEPS_LISTENER_H_
#define ASSAY_ENGINE_STEPS_LISTENER_H_

#include <string>
#include <string_view>

#include "assay/engine/options/job.h"
#include "assay/matrix/result.h"
#include "assay/plugin/backend.h"

namespace assay {

// Starting a process and loading its plugins is no cell's time, however short the timeout.
inline constexpr double kStartSeconds = 60;

// Hears of each step before it is taken, since the process may not survive it.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // These are about the first cell that has no result yet.
  virtual void OnPhase(Phase /*phase*/) {}
  virtual void OnTimeout(double /*seconds*/) {}
  virtual void OnFacts(const CaseFacts& /*facts*/) {}
  virtual void OnDevice(const Device& /*device*/) {}
  // Stops the clock for the next so many seconds. A negative number takes back what is left.
  virtual void OnAllowance(double /*seconds*/) {}
  // Around a wait for a device.
  virtual void OnWaiting(bool /*waiting*/) {}
  // What the process has printed during this cell, if that is known.
  virtual std::string Output() { return ""; }

  // Any thread may call it.
  virtual void OnLog(LogLevel level, std::string_view source, std::string_view message) = 0;
  // A cell has failed, and its case is about to be saved. OnResult() follows.
  virtual void OnFailure(const Result& /*result*/) {}
  // Once for each cell, in order. Returns whether to go on.
  virtual bool OnResult(Result result) = 0;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_LISTENER_H_
