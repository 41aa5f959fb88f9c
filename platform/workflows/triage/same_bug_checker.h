// Reduces a failure, and lets a smaller case count only if it fails for the cause that the original
// does.
#ifndef ASSAY_WORKFLOWS_TRIAGE_SAME_BUG_CHECKER_H_
#define ASSAY_WORKFLOWS_TRIAGE_SAME_BUG_CHECKER_H_

#include "assay/workflows/triage/triage_state.h"

namespace assay {

// The triage has its levels and its blame by now.
void ReduceFailure(TriageState& state);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_SAME_BUG_CHECKER_H_
