// Reads saved failures for the report: the graph, how the outputs differ, and the logs.
#ifndef ASSAY_RESULTS_HTML_INSPECT_H_
#define ASSAY_RESULTS_HTML_INSPECT_H_

#include <span>
#include <string>

namespace assay {

// One line of JSON, as page/detail.js reads it. What cannot be read is named in its "problems".
std::string InspectFailure(const std::string& folder);

// Prints that for each folder, as soon as it is known.
int InspectMain(std::span<const std::string> folders);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_INSPECT_H_
