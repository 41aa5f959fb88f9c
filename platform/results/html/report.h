// report.html: one file that needs no network. The page itself is in page/.
#ifndef ASSAY_RESULTS_HTML_REPORT_H_
#define ASSAY_RESULTS_HTML_REPORT_H_

#include <functional>
#include <string>

#include "assay/results/formats/formats.h"
#include "assay/results/html/details.h"

namespace assay {

using AddResult = std::function<void(const Result&)>;

// `feed` streams the folder's results in. `details` has considered the same.
void WriteHtmlReport(const std::string& folder, const RunRecord& run, Details& details,
                     const std::function<void(const AddResult&)>& feed);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_REPORT_H_
