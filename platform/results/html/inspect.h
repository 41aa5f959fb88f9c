// Reads saved failures for the report: the graph, how the outputs differ, and the logs.
#ifndef ASSAY_RESULTS_HTML_INSPECT_H_
#define ASSAY_RESULTS_HTML_INSPECT_H_

#include <span>
#include <string>

namespace assay {

// Returns one line of JSON for page/detail.js. Its "problems" name what could not be read.
std::string InspectFailure(const std::string& folder);

// Prints that line for each folder, as soon as it is known.
int InspectMain(std::span<const std::string> folders);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_INSPECT_H_
