// Recognises a tool that hands back a kind of value in the wrong form, whichever operator gave it.
#ifndef ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_
#define ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_

#include "assay/engine/options/job.h"
#include "assay/matrix/suite/known_findings.h"

namespace assay {

// If the reduced case fails so, the cause's `error` says how, and its needs lose their operators.
void NameWrongForm(const DetailedResult& reduced, Cause& cause);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_
