// The list of the files that Assay wrote in an output folder, with a hash of each. A later command
// deletes only files that still match it, so it never deletes what a user added or edited.
#ifndef ASSAY_BASE_FOLDER_FILE_LIST_H_
#define ASSAY_BASE_FOLDER_FILE_LIST_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace assay {

inline constexpr char kFileListName[] = ".assay-files";

// Any thread or process may append at any time. `name` is relative to `folder`. Without a hash, the
// file is still being written, and any contents count as Assay's until a hash is appended.
// A failure is ignored, since its only effect is that the file is kept later.
void AppendToFileList(const std::string& folder, const std::string& name,
                      std::optional<uint64_t> hash);

// All names are relative to the folder.
class FileList {
 public:
  // The list is empty if the folder has none, as after release 1.0.0.
  explicit FileList(std::string folder);

  // Adds the list of an output folder that lies within this one.
  void Include(const std::string& subfolder);

  bool Contains(const std::string& name) const { return entries_.contains(name); }

  // Hashes the names and contents of the files at or below `name` that Assay did not write as they
  // are now. Returns nothing if there are no such files.
  std::optional<uint64_t> UserChanges(const std::string& name) const;

  // Writes the list of `folder`, with the entries whose files exist there.
  void SaveFor(const std::string& folder) const;

  // The hash that each file had when it was last written.
  std::map<std::string, uint64_t> LatestHashes() const;

 private:
  struct Entry {
    // A kill can come between listing a new version and writing it, so every version counts.
    std::set<uint64_t> hashes;
    // It is absent while the file is being written.
    std::optional<uint64_t> latest;
  };

  void Read(const std::string& prefix);
  std::optional<uint64_t> HashOf(const std::string& path) const;

  std::string folder_;
  std::map<std::string, Entry> entries_;
  // A file with many hard links is read once. The key is its device and inode.
  mutable std::map<std::pair<uint64_t, uint64_t>, std::optional<uint64_t>> linked_hashes_;
};

}  // namespace assay

#endif  // ASSAY_BASE_FOLDER_FILE_LIST_H_
