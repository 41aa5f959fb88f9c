// report.html: one file that needs no network. The page itself is in page/.
#ifndef ASSAY_HTML_REPORT_H_
#define ASSAY_HTML_REPORT_H_

#include <functional>
#include <string>

#include "assay/html/saved_failures.h"
#include "assay/report/formats.h"

namespace assay {

using AddResult = std::function<void(const Result&)>;

// `feed` streams the folder's results in. `failures` has considered the same, and has been started.
void WriteHtmlReport(const std::string& folder, const RunRecord& run, SavedFailures& failures,
                     const std::function<void(const AddResult&)>& feed);

}  // namespace assay

#endif  // ASSAY_HTML_REPORT_H_
