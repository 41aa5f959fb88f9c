// Finds what earlier commands wrote in an output folder.
#ifndef ASSAY_RESULTS_FOLDER_FOLDER_ENTRIES_H_
#define ASSAY_RESULTS_FOLDER_FOLDER_ENTRIES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/folder/file_list.h"
#include "assay/results/formats/entry_names.h"

namespace assay {

// The stale name of a report in any folder. Other names stay as they are.
std::string StaleNameOf(const std::string& name);

// Files that are kept or deleted together, such as those of one saved failure.
struct SavedItem {
  enum Kind {
    // A later command can write it again, so it is kept only if a user changed it.
    kReplaceable,
    // It is needed to resume, if its run is unfinished.
    kResults,
    // It is always kept.
    kTriage
  };

  Kind kind = kReplaceable;
  // Of its files and folders, relative to the output folder. The first identifies the item.
  std::vector<std::string> names;
};

// The groups of entries that a command can replace.
enum class FolderPart {
  // run.json, results.jsonl and failures/.
  kResults,
  // junit.xml, report.html and diff.html.
  kReports,
  // triage/.
  kTriages,
  // findings/, and the tables and lists of a campaign.
  kFindings,
  kGraphs,
  kShards,
  kFromShards,
  // The files of `assay triage`, which lie in the folder itself.
  kOneTriage
};

// For kShards, this also adds the shards' own lists to `list`.
std::vector<SavedItem> FindItems(const std::string& folder, FolderPart part, FileList& list);

// The files of the triage whose names start with `prefix`, which is empty or ends with a slash.
SavedItem TriageItem(const std::string& folder, const std::string& prefix);
// Returns the names that a case has in this reduced/ folder. Any others there are the user's.
std::vector<std::string> ReducedCaseNames(const std::string& reduced);
bool IsTriageFolder(const std::string& folder);

// Hashes what a user added or edited in the item. Returns nothing if the user changed nothing.
std::optional<uint64_t> UserChanges(const SavedItem& item, const FileList& list);

// Tells the repetitions of one piece of work from other work.
struct WorkIdentity {
  // It is equal for repetitions.
  std::string key;
  // It is greater for the repetition that got further.
  int64_t progress = 0;
  // Only for a triage. It is equal for the examples of one bug.
  std::string cause;
};

WorkIdentity IdentifyTriage(const std::string& folder, const SavedItem& item);

struct UnfinishedRun {
  // Its progress is the number of results.
  WorkIdentity identity;
  // The command and its working folder are empty for a submission.
  std::vector<std::string> command;
  std::string directory;
  // The digest of each build that it used, by name.
  std::map<std::string, std::string> builds;
};

// `part` is kResults or kShards. Returns nothing if the run is finished, or has no result yet.
std::optional<UnfinishedRun> FindUnfinishedRun(const std::string& folder, FolderPart part);

// Sorted. A folder that cannot be listed has none.
std::vector<std::string> NamesIn(const std::string& folder);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_FOLDER_ENTRIES_H_
