// The subfolder earlier/ of an output folder, which keeps the work that a command had to move out
// of its way. The caller holds the output folder's lock.
#ifndef ASSAY_RESULTS_FOLDER_EARLIER_WORK_H_
#define ASSAY_RESULTS_FOLDER_EARLIER_WORK_H_

#include <string>
#include <vector>

#include "assay/results/folder/folder_entries.h"

namespace assay {

inline constexpr char kEarlierFolder[] = "earlier";

// Moves the items into a new folder earlier/N, and returns that folder. They keep their names,
// except that reports get the stale ones.
std::string MoveToEarlier(const std::string& folder, const std::vector<SavedItem>& items,
                          const FileList& list);

// Copies the files into a new folder earlier/N, where they count as the user's, and returns it.
std::string CopyToEarlier(const std::string& folder, const std::vector<std::string>& names);

// Puts back the items of a move that was killed half way.
void UndoInterruptedMove(const std::string& folder);

// Deletes repetitions, so that earlier/ stays bounded. `moved` are the items that came last.
// Returns lines that say what it deleted.
std::vector<std::string> DeleteRepetitions(const std::string& folder,
                                           const std::vector<SavedItem>& moved);

// Makes equal large files share their storage, within earlier/ and with what the command writes.
void ShareEarlierFiles(const std::string& folder);

// Deletes the item from `earlier`, which is a folder that MoveToEarlier() returned.
void DeleteEarlierItem(const std::string& folder, const std::string& earlier, SavedItem item);

// Lists the first few names, and counts the others.
std::string FirstNames(std::vector<std::string> names);

// Also deletes the folders that this leaves empty.
void DeleteItem(const std::string& folder, const SavedItem& item);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_EARLIER_WORK_H_
