// Runs one case: fake, ask the oracle, and then for each cell stub, compile, execute and check.
#ifndef ASSAY_ENGINE_STEPS_CASE_RUNNER_H_
#define ASSAY_ENGINE_STEPS_CASE_RUNNER_H_

#include "assay/engine/steps/device_pool.h"
#include "assay/engine/steps/executor_pool.h"

namespace assay {

// Whatever the case or a plugin throws ends up in a result.
void RunCase(const CaseJob& job, const RunSettings& settings, Registry& registry,
             DevicePool& devices, ExecutorPool& executors, RunListener& listener);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CASE_RUNNER_H_
