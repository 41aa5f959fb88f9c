// JUnit XML, written from the results on disk, so that no more than one is in memory.
#ifndef ASSAY_RESULTS_FOLDER_JUNIT_H_
#define ASSAY_RESULTS_FOLDER_JUNIT_H_

#include <functional>
#include <string>

#include "assay/results/formats/formats.h"

namespace assay {

// A run that stopped, or left a backend or an axis untested, has one more error, so that it cannot
// look green.
// `also` sees each result, which saves another report from reading them again.
void WriteJunit(const std::string& folder, const RunRecord& run,
                const std::function<void(const Result&)>& also);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_JUNIT_H_
