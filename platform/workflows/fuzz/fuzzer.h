// The workflow of `assay fuzz`: it invents graphs, runs each in every mode, and triages what fails.
#ifndef ASSAY_WORKFLOWS_FUZZ_FUZZER_H_
#define ASSAY_WORKFLOWS_FUZZ_FUZZER_H_

#include "assay/results/formats/formats.h"
#include "assay/workflows/request/request.h"

namespace assay {

// It returns early on an interrupt, and throws if it refuses the request.
RunRecord Fuzz(Request request);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_FUZZ_FUZZER_H_
