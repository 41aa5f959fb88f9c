#include "assay/base/folder/file_list.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <tuple>

#include "assay/base/content_hash.h"
#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr char kAnyContents[] = "*";

// It ends with NUL, the only byte that a path cannot hold.
std::string ListEntry(const std::string& name, std::optional<uint64_t> hash) {
  return StrCat(hash ? StrCat(*hash) : kAnyContents, " ", name) + '\0';
}

// A kill leaves such a file when it interrupts WriteFile().
bool IsPartialFile(std::string_view name) {
  constexpr std::string_view kMark = ".partial-";
  const size_t at = name.rfind(kMark);
  return at != name.npos && ParseNumber<uint32_t>(name.substr(at + kMark.size()));
}

}  // namespace

void AppendToFileList(const std::string& folder, const std::string& name,
                      std::optional<uint64_t> hash) {
  const std::string path = StrCat(folder, "/", kFileListName);
  const Descriptor list(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666));
  std::ignore = WriteAll(list.get(), ListEntry(name, hash));
}

FileList::FileList(std::string folder) : folder_(std::move(folder)) { Read(""); }

void FileList::Include(const std::string& subfolder) { Read(subfolder + "/"); }

void FileList::Read(const std::string& prefix) {
  std::ifstream list(StrCat(folder_, "/", prefix, kFileListName));
  for (std::string text; std::getline(list, text, '\0') && !list.eof();) {
    const size_t space = text.find(' ');
    if (space == std::string::npos) continue;
    const std::string word = text.substr(0, space);
    const std::optional<uint64_t> hash = ParseNumber<uint64_t>(word);
    if (!hash && word != kAnyContents) continue;
    Entry& entry = entries_[prefix + text.substr(space + 1)];
    entry.latest = hash;
    if (hash) entry.hashes.insert(*hash);
  }
}

std::optional<uint64_t> FileList::HashOf(const std::string& path) const {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (status.st_nlink == 1) return ContentHashOfFile(path);
  const auto [known, is_new] = linked_hashes_.try_emplace({status.st_dev, status.st_ino});
  if (is_new) known->second = ContentHashOfFile(path);
  return known->second;
}

std::optional<uint64_t> FileList::UserChanges(const std::string& name) const {
  const std::string path = StrCat(folder_, "/", name);
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (status.type() == fs::file_type::not_found) return std::nullopt;
  if (fs::is_directory(status)) {
    std::optional<uint64_t> sum;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
      if (const auto changes = UserChanges(StrCat(name, "/", entry.path().filename().string())))
        sum = sum.value_or(0) + *changes;
    }
    // A folder that cannot be listed could hold anything.
    return error ? ContentHash(path) : sum;
  }
  const auto listed = entries_.find(name);
  const bool is_listed = listed != entries_.end();
  if (fs::is_regular_file(status) && (is_listed ? !listed->second.latest : IsPartialFile(name)))
    return std::nullopt;
  const std::optional<uint64_t> hash = HashOf(path);
  if (hash && is_listed && listed->second.hashes.contains(*hash)) return std::nullopt;
  // The whole path makes a link or an unreadable file differ from every other file.
  return ContentHash(hash ? StrCat(name, " ", *hash) : path);
}

void FileList::SaveFor(const std::string& folder) const {
  std::string text;
  for (const auto& [name, entry] : entries_) {
    std::error_code ignored;
    if (!fs::exists(StrCat(folder, "/", name), ignored)) continue;
    for (const uint64_t hash : entry.hashes) {
      if (hash != entry.latest) text += ListEntry(name, hash);
    }
    text += ListEntry(name, entry.latest);
  }
  WriteFile(StrCat(folder, "/", kFileListName), text);
}

std::map<std::string, uint64_t> FileList::LatestHashes() const {
  std::map<std::string, uint64_t> hashes;
  for (const auto& [name, entry] : entries_) {
    if (entry.latest) hashes[name] = *entry.latest;
  }
  return hashes;
}

}  // namespace assay
