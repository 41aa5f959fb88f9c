// Lists the findings of an output folder: those of triage, of a campaign, and the known ones.
#ifndef ASSAY_RESULTS_SUMMARY_FINDING_LIST_H_
#define ASSAY_RESULTS_SUMMARY_FINDING_LIST_H_

#include <map>
#include <string>
#include <vector>

#include "assay/results/formats/formats.h"

namespace assay {

struct ListedFinding {
  std::string id;
  // This is "new", "known" or "fixed". A fixed one has nothing but its id.
  std::string state;
  // It is relative to the output folder. A known finding has the path of its list and "/<index>".
  std::string source;
  // These are the fields of its triage.json as text. A list has several items.
  std::map<std::string, std::vector<std::string>> fields;

  // Returns a field's items with commas between them, or "" if it is absent.
  std::string Text(const std::string& key) const;
  std::string Title() const;
};

// The new ones come first, by their number of cells. A file that cannot be read gives a finding
// whose notes say so.
std::vector<ListedFinding> ListFindings(const std::string& folder, const RunRecord& run);

// Returns the ids of the findings, new or known, that a fuzzed cell's message names.
std::vector<std::string> FindingsNamedBy(const Result& result);

}  // namespace assay

#endif  // ASSAY_RESULTS_SUMMARY_FINDING_LIST_H_
