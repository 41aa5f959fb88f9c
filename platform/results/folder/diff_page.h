// Writes the page of `assay diff`, which sets two runs side by side.
#ifndef ASSAY_RESULTS_FOLDER_DIFF_PAGE_H_
#define ASSAY_RESULTS_FOLDER_DIFF_PAGE_H_

#include <span>
#include <string>

#include "assay/results/folder/diff.h"

namespace assay {

// `folders` are those of the old run and the new one. The page links to their reports.
void WriteDiffPage(const std::string& path, const RunDiff& diff,
                   std::span<const std::string> folders);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_DIFF_PAGE_H_
