// Takes a large model's failure straight to the node that a checker has named.
#ifndef ASSAY_WORKFLOWS_TRIAGE_LARGE_MODEL_H_
#define ASSAY_WORKFLOWS_TRIAGE_LARGE_MODEL_H_

#include "assay/workflows/triage/triage_state.h"

namespace assay {

// Returns whether each run and each saving of the model is worth avoiding.
bool HasLargeWeights(const Model& model);

// If the model is large, and a few nodes that end at its first wrong value fail on the backend's
// own inputs to them, this makes those nodes the state's subject. That takes one run of the model.
void NarrowLargeModel(TriageState& state);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_LARGE_MODEL_H_
