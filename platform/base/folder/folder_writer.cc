#include "assay/base/folder/folder_writer.h"

#include <unistd.h>

#include <filesystem>

#include "assay/base/content_hash.h"
#include "assay/base/error.h"
#include "assay/base/files.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A smaller file stays private, so that a user can edit it in place.
bool IsWorthSharing(const std::string& name, uintmax_t size) {
  constexpr uintmax_t kSmallestShared = 1 << 16;
  return size >= kSmallestShared &&
         (name.ends_with(".onnx") || name.ends_with(".onnx.data") || name.ends_with(".pb"));
}

std::string PartialPath(const std::string& path) { return StrCat(path, ".partial-", gettid()); }

}  // namespace

void FolderWriter::Write(const std::string& name, std::string_view bytes) const {
  const uint64_t hash = ContentHash(bytes);
  AppendToFileList(folder_, name, hash);
  const bool shares = IsWorthSharing(name, bytes.size());
  if (shares && LinkToShared(name, hash)) return;
  WriteFile(PathOf(name), bytes);
  if (shares) Share(name, hash);
}

void FolderWriter::Announce(const std::string& name) const {
  AppendToFileList(folder_, name, std::nullopt);
}

void FolderWriter::Record(const std::string& name) const {
  const std::optional<uint64_t> hash = ContentHashOfFile(PathOf(name));
  if (!hash) return RecordAs(name, name);
  AppendToFileList(folder_, name, hash);
  if (IsWorthSharing(name, fs::file_size(PathOf(name)))) Share(name, *hash);
}

void FolderWriter::RecordAs(const std::string& name, const std::string& new_name) const {
  if (const std::optional<uint64_t> hash = ContentHashOfFile(PathOf(name)))
    return AppendToFileList(folder_, new_name, hash);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(PathOf(name), ignored)) {
    const std::string last = "/" + entry.path().filename().string();
    RecordAs(name + last, new_name + last);
  }
}

void FolderWriter::Copy(const std::string& source, const FileList& source_list,
                        const std::string& name, const std::string& new_name) const {
  const std::string from = StrCat(source, "/", name);
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) {
    fs::create_directories(PathOf(new_name));
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      const std::string last = "/" + entry.path().filename().string();
      Copy(source, source_list, name + last, new_name + last);
    }
  }
  if (!fs::is_regular_file(status)) return;
  const std::optional<uint64_t> hash = ContentHashOfFile(from);
  if (hash && !source_list.UserChanges(name)) AppendToFileList(folder_, new_name, hash);
  const bool shares = hash && IsWorthSharing(new_name, fs::file_size(from));
  if (shares && LinkToShared(new_name, *hash)) return;
  const std::string partial = PartialPath(PathOf(new_name));
  fs::copy_file(from, partial, fs::copy_options::overwrite_existing);
  fs::rename(partial, PathOf(new_name));
  if (shares) Share(new_name, *hash);
}

void FolderWriter::ShareFiles(const FileList& list) const {
  for (const auto& [name, hash] : list.LatestHashes()) {
    std::error_code error;
    const uintmax_t size = fs::file_size(PathOf(name), error);
    if (!error && IsWorthSharing(name, size) && !list.UserChanges(name)) Share(name, hash);
  }
}

std::string FolderWriter::SharedPath(uint64_t hash) const {
  return PathOf(StrCat(kSharedFilesFolder, "/", hash));
}

bool FolderWriter::LinkToShared(const std::string& name, uint64_t hash) const {
  const std::string shared = SharedPath(hash);
  const fs::path path = PathOf(name);
  std::error_code error;
  if (fs::equivalent(shared, path, error)) return true;
  // A user may have edited it through another link.
  if (ContentHashOfFile(shared) != hash) return false;
  fs::create_directories(path.parent_path(), error);
  const std::string partial = PartialPath(path);
  fs::create_hard_link(shared, partial, error);
  if (!error) fs::rename(partial, path, error);
  return !error;
}

void FolderWriter::Share(const std::string& name, uint64_t hash) const {
  std::error_code error;
  fs::create_directory(PathOf(kSharedFilesFolder), error);
  fs::create_hard_link(PathOf(name), SharedPath(hash), error);
  if (error) {
    // Another worker may have written the same file meanwhile.
    LinkToShared(name, hash);
    return;
  }
  // An edit in place would change every case that shares the file.
  fs::permissions(PathOf(name),
                  fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write,
                  fs::perm_options::remove, error);
}

}  // namespace assay
