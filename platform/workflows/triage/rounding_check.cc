#include "assay/workflows/triage/rounding_check.h"

#include <utility>

namespace assay {
namespace {

RunSettings WithoutTolerances(RunSettings settings) {
  settings.spec.rtol.reset();
  settings.spec.atol.reset();
  for (ComponentSpec& checker : settings.spec.checkers) {
    if (checker.name != "values") continue;
    for (const char* key : {"rtol", "atol", "ulps"}) checker.options.values.erase(key);
  }
  return settings;
}

}  // namespace

RoundingCheck::RoundingCheck(const RunSettings& settings, int jobs)
    : settings_state_tolerance_(ChangedOptions(settings.spec) !=
                                ChangedOptions(WithoutTolerances(settings).spec)),
      session_(WithoutTolerances(settings), {.jobs = jobs}) {}

bool RoundingCheck::Explains(CaseJob job, const ValueSets& outputs,
                             const std::function<bool()>& should_continue) {
  if (!HasStatedTolerance(*job.in_memory)) return false;
  Case bare = *job.in_memory;
  bare.tolerance.reset();
  job.in_memory = std::make_shared<const Case>(std::move(bare));
  job.options.returns = JobOptions::kAllData;
  const DetailedResult run = session_.Run(std::move(job), should_continue)[0];
  // A bug that comes and goes could also pass this time, but not with the same outputs.
  return run.result.status == Status::kPass && run.outputs == outputs;
}

}  // namespace assay
