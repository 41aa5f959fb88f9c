// Triage, for the commands that do it to many failures.
#ifndef ASSAY_TOOLS_ASSAY_TRIAGE_COMMAND_H_
#define ASSAY_TOOLS_ASSAY_TRIAGE_COMMAND_H_

#include "assay/results/folder/locked_folder.h"
#include "assay/tools/assay/selection.h"

namespace assay {

// --triage_seconds. Throws if it is negative.
double TriageSeconds();

// Triages one cell of each distinct failure among the results in `out`.
void TriageFailures(const LockedFolder& out, const Selection& selection,
                    const RunSettings& settings, double budget_seconds);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_TRIAGE_COMMAND_H_
