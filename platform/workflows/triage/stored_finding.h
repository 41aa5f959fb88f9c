// Puts a reduced case into the text of a known finding, and takes it out again.
#ifndef ASSAY_PLATFORM_WORKFLOWS_TRIAGE_STORED_FINDING_H_
#define ASSAY_PLATFORM_WORKFLOWS_TRIAGE_STORED_FINDING_H_

#include "assay/workflows/triage/triage_state.h"

namespace assay {

KnownFinding FindingOf(const std::string& id, const Cause& cause, const Triage& triage);

// Returns null if the finding has no case. Throws if its text is no model.
CasePtr CaseOfFinding(const KnownFinding& finding);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_TRIAGE_STORED_FINDING_H_
