// Sums up a run in Markdown, for a pull request's comment or a CI job's page.
#ifndef ASSAY_RESULTS_SUMMARY_RUN_SUMMARY_H_
#define ASSAY_RESULTS_SUMMARY_RUN_SUMMARY_H_

#include <string>

namespace assay {

// Throws if the folder is no output folder.
std::string SummaryOfRun(const std::string& folder);

}  // namespace assay

#endif  // ASSAY_RESULTS_SUMMARY_RUN_SUMMARY_H_
