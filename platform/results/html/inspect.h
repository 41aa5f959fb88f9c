// Reads what the report shows of a saved failure, a finding or a model.
#ifndef ASSAY_RESULTS_HTML_INSPECT_H_
#define ASSAY_RESULTS_HTML_INSPECT_H_

#include <span>
#include <string>

namespace assay {

// Returns one line of JSON for the page. Its "problems" name what could not be read. The path is
// that of a saved failure, of a model, or the `source` of a ListedFinding.
std::string Inspect(const std::string& path);

// Prints that line for each path, as soon as it is known.
int InspectMain(std::span<const std::string> paths);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_INSPECT_H_
