// JUnit XML, in pieces, so that no more than one result is in memory.
#ifndef ASSAY_REPORT_JUNIT_H_
#define ASSAY_REPORT_JUNIT_H_

#include <string>

#include "assay/report/totals.h"

namespace assay {

// `unfinished` cells never ran. They count as one error, so that a stopped run cannot look green.
std::string JunitHead(const Counts& counts, int64_t unfinished, const std::string& started);
std::string JunitCase(const Result& result);
std::string JunitTail(int64_t unfinished);

}  // namespace assay

#endif  // ASSAY_REPORT_JUNIT_H_
