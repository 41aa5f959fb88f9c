// The flags that decide which cells fail a run, and the exit status that follows.
#ifndef ASSAY_TOOLS_ASSAY_EXIT_STATUS_H_
#define ASSAY_TOOLS_ASSAY_EXIT_STATUS_H_

#include "assay/results/formats/formats.h"

namespace assay {

// Throws, for status 2, if a backend reached no verdict or an axis tested nothing.
int ExitStatusOf(const RunRecord& run);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_EXIT_STATUS_H_
