// Runs a job: loads its case, fakes, asks the oracle, and then executes and checks each cell.
#ifndef ASSAY_ENGINE_STEPS_CASE_RUNNER_H_
#define ASSAY_ENGINE_STEPS_CASE_RUNNER_H_

#include <functional>
#include <optional>

#include "assay/engine/steps/prepared_case.h"

namespace assay {

// The work that has been done on a case. It serves the next job too, if that reuses the case.
struct CaseState {
  std::optional<Case> loaded;
  std::optional<Outcome> unreadable;
  // It is 0 unless the job's source lacked a digest.
  uint64_t digest = 0;
  // The rest belongs to the variant of the latest cell.
  std::optional<Mode> mode;
  std::optional<Variant> variant;
  CaseFacts facts;
  std::optional<PreparedCase> prepared;
  // This is an estimate of the bytes that running it takes.
  uint64_t memory = 0;
};

// Delivers a result for each cell in order, for as long as `deliver` returns true. Whatever the
// case or a plugin throws ends up in a result, except an inventor's refusal of its options or its
// base.
void RunJob(const CaseJob& job, CaseState& state, const RunContext& context,
            const std::function<bool(DetailedResult)>& deliver);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CASE_RUNNER_H_
