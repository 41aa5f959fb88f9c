// JUnit XML, written from the results on disk, so that no more than one is in memory.
#ifndef ASSAY_REPORT_JUNIT_H_
#define ASSAY_REPORT_JUNIT_H_

#include <string>

#include "assay/report/formats.h"

namespace assay {

// Cells that never ran count as one error, so that a stopped run cannot look green.
void WriteJunit(const std::string& folder, const RunRecord& run);

}  // namespace assay

#endif  // ASSAY_REPORT_JUNIT_H_
