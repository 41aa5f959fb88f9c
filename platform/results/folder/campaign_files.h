// The files in which a campaign keeps what it has covered, what the tool refuses and what is known.
#ifndef ASSAY_PLATFORM_RESULTS_FOLDER_CAMPAIGN_FILES_H_
#define ASSAY_PLATFORM_RESULTS_FOLDER_CAMPAIGN_FILES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "assay/matrix/suite/known_findings.h"

namespace assay {

// Counts the graphs that had each operator, each of its element types and each of its options.
class Coverage {
 public:
  void Add(const std::vector<NodeFeatures>& graph, bool was_judged);
  // Adds the counts of an output folder's table, if it has one.
  void AddFolder(const std::string& folder);

  std::string ToTsv() const;
  // Returns one line on what was judged.
  std::string Summary() const;

 private:
  struct Row {
    int64_t graphs = 0;
    int64_t judged = 0;
  };

  // A key has the operator, the kind of row, and the type or option.
  std::map<std::vector<std::string>, Row> rows_;
};

// Each of these is empty if the folder has no such file.
std::vector<NodePattern> ReadRefused(const std::string& folder);
// Returns the findings that the folder's campaign found, and those that it knew and still has.
std::vector<KnownFinding> ReadFindingsOfCampaign(const std::string& folder);

std::string RefusedText(const std::vector<NodePattern>& patterns);

void MergeCampaignFiles(const std::vector<std::string>& shards, const std::string& out);

}  // namespace assay

#endif  // ASSAY_PLATFORM_RESULTS_FOLDER_CAMPAIGN_FILES_H_
