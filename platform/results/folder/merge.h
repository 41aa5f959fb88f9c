// Joins the output folders of a matrix's shards into that of one run.
#ifndef ASSAY_RESULTS_FOLDER_MERGE_H_
#define ASSAY_RESULTS_FOLDER_MERGE_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/results/formats/formats.h"

namespace assay {

struct MergeRequest {
  std::vector<std::string> shards;
  std::string out;
  // The merged run records this command.
  std::vector<std::string> command;
  // This is passed on to OutputFolder::Finish().
  std::string program;
  // Gives the policy to judge by, from that of a shard.
  std::function<ExitPolicy(ExitPolicy)> choose_policy = std::identity();
  // This gets a line for each kind of thing that was copied besides the results.
  std::function<void(const std::string&)> say = [](const std::string&) {};
};

// Throws before it touches `out`, naming each shard that is missing, doubled, unfinished, damaged
// or of another matrix or build.
RunRecord MergeShards(const MergeRequest& request);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_MERGE_H_
