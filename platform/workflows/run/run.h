// The workflow of `assay run`.
#ifndef ASSAY_WORKFLOWS_RUN_RUN_H_
#define ASSAY_WORKFLOWS_RUN_RUN_H_

#include "assay/results/formats/formats.h"
#include "assay/workflows/request/request.h"
#include "assay/workflows/run/failure_triager.h"

namespace assay {

// Runs the cells that the request selects, writes the output folder and the terminal, and calls
// `triage` if asked to. It returns early on an interrupt, and throws if it refuses the request.
RunRecord RunMatrix(const Request& request, FailureTriager triage);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_RUN_RUN_H_
