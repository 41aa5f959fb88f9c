// A worker's side of triage and fuzzing.
#ifndef ASSAY_ENGINE_STEPS_ERRAND_RUNNER_H_
#define ASSAY_ENGINE_STEPS_ERRAND_RUNNER_H_

#include <memory>

#include "assay/engine/options/errand.h"
#include "assay/engine/steps/device_pool.h"
#include "assay/engine/steps/executor_pool.h"

namespace assay {

struct PreparedCase;
struct RunContext;

// Keeps the latest specimen with the oracle's work on it, for the trials that follow.
class ErrandRunner {
 public:
  ErrandRunner();
  ~ErrandRunner();

  // Throws if there is no answer. Whatever becomes of a trial is an answer.
  Answer Run(Errand errand, const RunSettings& settings, Registry& registry, DevicePool& devices,
             ExecutorPool& executors, RunListener& listener);

 private:
  Answer Invent(Errand errand, const RunContext& context);
  Answer Try(Errand errand, const RunContext& context);
  void Keep(PackedSpecimen specimen);

  std::unique_ptr<PreparedCase> kept_;
  bool oracle_asked_ = false;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_ERRAND_RUNNER_H_
