// Steers a Reducer, so that the smaller case fails for the cause that the original does.
#ifndef ASSAY_TRIAGE_STEERING_H_
#define ASSAY_TRIAGE_STEERING_H_

#include "assay/triage/inquiry.h"

namespace assay {

// The triage has its levels and its blame by now.
void ReduceFailure(Inquiry& inquiry);

}  // namespace assay

#endif  // ASSAY_TRIAGE_STEERING_H_
