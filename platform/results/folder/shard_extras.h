// Copies what a shard's folder holds besides its results, so that it can be deleted after a merge.
#ifndef ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_
#define ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "assay/results/folder/merge.h"

namespace assay {

struct CopiedExtras {
  int64_t triages = 0;
  int64_t files = 0;
};

struct ShardContents {
  std::string folder;
  int index = 0;
  bool is_fuzzing = false;
  // The merge has copied these folders with their results.
  std::set<std::string> failures;
  // For the folder of each finding, this says whether the shard has the finding's first graph.
  std::map<std::string, bool> findings;
};

// Copies the shard's triage folders, findings and graphs, and what a user added or edited there.
void CopyShardExtras(const MergeRequest& request, const ShardContents& contents,
                     CopiedExtras& counts);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_SHARD_EXTRAS_H_
