// Writes files in an output folder. It adds each to the folder's file list, and stores the large
// files of cases only once, as hard links to one read-only file.
#ifndef ASSAY_BASE_FOLDER_FOLDER_WRITER_H_
#define ASSAY_BASE_FOLDER_FOLDER_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "assay/base/folder/file_list.h"

namespace assay {

// While a command runs, this subfolder has a link to each shared file, named by its hash.
inline constexpr char kSharedFilesFolder[] = ".assay-shared";

// Any number of threads and processes may write to one folder. All names are relative to it.
class FolderWriter {
 public:
  explicit FolderWriter(std::string folder) : folder_(std::move(folder)) {}

  std::string PathOf(std::string_view name) const { return folder_ + "/" + std::string(name); }

  // Acts as WriteFile() does.
  void Write(const std::string& name, std::string_view bytes) const;

  // For a file that other code writes, call Announce() before and Record() afterwards.
  void Announce(const std::string& name) const;
  void Record(const std::string& name) const;
  // Lists the files at or below `name` under the name that they are about to be moved to.
  void RecordAs(const std::string& name, const std::string& new_name) const;

  // Copies the file or folder `name` of another output folder to `new_name`, without its symbolic
  // links. A file that a user added or edited there counts as the user's here too.
  void Copy(const std::string& source, const FileList& source_list, const std::string& name,
            const std::string& new_name) const;

  // Makes the equal large files of a list share their storage, with each other and with those that
  // are written later.
  void ShareFiles(const FileList& list) const;

 private:
  std::string SharedPath(uint64_t hash) const;
  // Returns false if no such file is shared yet, or if the file system refuses the link.
  bool LinkToShared(const std::string& name, uint64_t hash) const;
  void Share(const std::string& name, uint64_t hash) const;

  std::string folder_;
};

}  // namespace assay

#endif  // ASSAY_BASE_FOLDER_FOLDER_WRITER_H_
