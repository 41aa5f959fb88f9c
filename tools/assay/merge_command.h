// What `assay merge` does, for the commands that end with it.
#ifndef ASSAY_TOOLS_ASSAY_MERGE_COMMAND_H_
#define ASSAY_TOOLS_ASSAY_MERGE_COMMAND_H_

#include <string>
#include <vector>

#include "assay/results/formats/formats.h"
#include "assay/tools/assay/command.h"

namespace assay {

// Merges into --out, prints the totals, and returns the merged run.
RunRecord MergeAndReport(const std::vector<std::string>& shards, const Request& request);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_MERGE_COMMAND_H_
