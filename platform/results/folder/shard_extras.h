// Copies what a shard's folder holds besides its results, so that it can be deleted after a merge.
#ifndef ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_
#define ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_

#include <cstdint>
#include <set>
#include <string>

#include "assay/results/folder/merge.h"

namespace assay {

struct CopiedExtras {
  int64_t triages = 0;
  int64_t files = 0;
};

// Triage folders go to triage/, and other work and the user's files to from-shards/<index>/.
// `failures` are the folders that have been copied already. It adds to `counts`.
void CopyShardExtras(const MergeRequest& request, const std::string& shard, int index,
                     std::set<std::string> failures, CopiedExtras& counts);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_
