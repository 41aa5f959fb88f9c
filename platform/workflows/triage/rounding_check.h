// Tells whether a cell fails only because a tolerance was stated that rounding alone exceeds.
#ifndef ASSAY_WORKFLOWS_TRIAGE_ROUNDING_CHECK_H_
#define ASSAY_WORKFLOWS_TRIAGE_ROUNDING_CHECK_H_

#include <functional>
#include <memory>

#include "assay/cases/case_data.h"
#include "assay/engine/session.h"

namespace assay {

// Any thread may use it.
class RoundingCheck {
 public:
  // It starts workers of its own, at most `jobs`, and only once a tolerance has to be left out.
  RoundingCheck(const RunSettings& settings, int jobs);

  // Without a stated tolerance, a failure is beyond the derived bounds already.
  bool HasStatedTolerance(const Case& data) const {
    return settings_state_tolerance_ || data.tolerance;
  }

  // The job has one cell of a case in memory, which failed with these outputs. Returns whether they
  // pass with derived bounds in the place of each stated tolerance.
  bool Explains(CaseJob job, const ValueSets& outputs,
                const std::function<bool()>& should_continue = {});

 private:
  const bool settings_state_tolerance_;
  Session session_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_ROUNDING_CHECK_H_
