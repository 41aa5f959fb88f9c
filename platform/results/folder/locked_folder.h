// An output folder that one command holds for itself. It makes room for that command's files
// without losing work: what is worth keeping moves to earlier/N/. docs/formats.md has the rules.
#ifndef ASSAY_RESULTS_FOLDER_LOCKED_FOLDER_H_
#define ASSAY_RESULTS_FOLDER_LOCKED_FOLDER_H_

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "assay/base/files.h"
#include "assay/results/folder/folder_entries.h"

namespace assay {

// Returns the descriptor that holds the lock, or an invalid one if another process holds it. Throws
// if the folder cannot be written.
Descriptor TryLockFolder(const std::string& folder);

// Its methods print where they moved things. A kill at any moment loses nothing.
class LockedFolder {
 public:
  // Makes the folder. Throws if another command is using it.
  explicit LockedFolder(std::string path);
  LockedFolder(const LockedFolder&) = delete;
  LockedFolder& operator=(const LockedFolder&) = delete;
  ~LockedFolder();

  const std::string& path() const { return path_; }

  // Moves or deletes what earlier commands wrote in these parts.
  void Clear(const std::vector<FolderPart>& parts) const;

  // Clears shards/ and calls `submit`, which writes a new one. If that throws, the earlier shards/
  // is put back as it was.
  void ReplaceShards(const std::function<void()>& submit) const;

  // Does as Clear(), for a run that goes on. The items that are named in `kept` stay.
  void ClearForResuming(const std::vector<FolderPart>& parts,
                        const std::set<std::string>& kept) const;

  // Keeps copies of edited files that are about to be rewritten.
  void KeepCopies(const std::vector<std::string>& names) const;

  // Moves the item away if a user changed it since this command wrote it.
  void KeepIfChanged(const SavedItem& item) const;

 private:
  std::string path_;
  Descriptor lock_;
};

// Renames the folder's junit.xml and report.html, so that nobody takes them for the outcome of a
// command that did not write there. It does nothing while another command is using the folder.
void MarkReportsAsStale(const std::string& folder);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_LOCKED_FOLDER_H_
