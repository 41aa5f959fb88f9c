// The workflows of `assay triage` and `assay run --triage`.
#ifndef ASSAY_WORKFLOWS_TRIAGE_TRIAGE_CELLS_H_
#define ASSAY_WORKFLOWS_TRIAGE_TRIAGE_CELLS_H_

#include "assay/results/folder/locked_folder.h"
#include "assay/workflows/request/selection.h"

namespace assay {

// Triages the first cell of the request's one case that fails, from the highest level down. Returns
// false if the case passes, and throws if it refuses the request or no cell reaches a verdict.
bool TriageOneCase(const Request& request);

// Triages one cell of each distinct failure among the results in `out`.
void TriageFailures(const LockedFolder& out, const Selection& selection, Session& session,
                    double budget_seconds);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_TRIAGE_CELLS_H_
