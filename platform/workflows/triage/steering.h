// Steers a Reducer, so that the smaller case fails for the cause that the original does.
#ifndef ASSAY_WORKFLOWS_TRIAGE_STEERING_H_
#define ASSAY_WORKFLOWS_TRIAGE_STEERING_H_

#include "assay/workflows/triage/inquiry.h"

namespace assay {

// The triage has its levels and its blame by now.
void ReduceFailure(Inquiry& inquiry);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_STEERING_H_
