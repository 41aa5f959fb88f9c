// report.html: one file that needs no network. The page itself is in page/.
#ifndef ASSAY_HTML_REPORT_H_
#define ASSAY_HTML_REPORT_H_

#include <string>

#include "assay/report/formats.h"

namespace assay {

// `<program> --inspect-failures FOLDER...` must call InspectMain().
inline constexpr char kInspectArgument[] = "--inspect-failures";

// Streams the folder's results into its report. What is saved of a failure once broke a backend,
// and may be huge, so `program` reads it in a process of its own. Without a program, the report
// has no graphs, elements or logs.
void WriteHtmlReport(const std::string& folder, const RunRecord& run, const std::string& program);

}  // namespace assay

#endif  // ASSAY_HTML_REPORT_H_
