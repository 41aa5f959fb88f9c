#include "assay/results/folder/earlier_work.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/text.h"
#include "assay/results/folder/locked_folder.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// Items gather here, and then one rename makes it earlier/N.
constexpr char kStagingFolder[] = ".assay-moving";
constexpr size_t kMostUnfinishedRuns = 10;
constexpr size_t kMostExamplesOfACause = 3;

bool IsPresent(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void MovePath(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (!error) fs::rename(from, to, error);
  if (error)
    throw Unavailable("cannot move ", from.string(), " to ", to.string(), ": ", error.message());
}

// Stops below `folder`. A lock and a file list alone count as empty, as in a shard's folder.
void DeleteEmptyParents(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  for (fs::path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    const fs::path path = folder / parent;
    if (fs::is_symlink(path, error)) return;
    if (IsPresent(path / kFileListName) || IsPresent(path / kLockFile)) {
      const auto is_bookkeeping = [](const std::string& entry) {
        return entry == kLockFile || entry == kFileListName;
      };
      if (!std::ranges::all_of(NamesIn(path), is_bookkeeping)) return;
      fs::remove_all(path, error);
    } else if (!fs::remove(path, error) && error) {
      return;
    }
  }
}

// The numbered folders, oldest first.
std::map<uint64_t, std::string> EarlierFolders(const std::string& folder) {
  std::map<uint64_t, std::string> folders;
  for (const std::string& name : NamesIn(StrCat(folder, "/", kEarlierFolder))) {
    if (const std::optional<uint64_t> number = ParseNumber<uint64_t>(name))
      folders[*number] = StrCat(folder, "/", kEarlierFolder, "/", name);
  }
  return folders;
}

std::string CommitStaging(const std::string& folder) {
  const std::map<uint64_t, std::string> folders = EarlierFolders(folder);
  const uint64_t number = folders.empty() ? 1 : folders.rbegin()->first + 1;
  const std::string target = StrCat(folder, "/", kEarlierFolder, "/", number);
  // The lock file also tells a search for cases to pass over the folder.
  WriteFile(StrCat(folder, "/", kStagingFolder, "/", kLockFile), "");
  MovePath(StrCat(folder, "/", kStagingFolder), target);
  return target;
}

// Leaves in `from` whatever has a namesake in `to`.
void MoveBack(const fs::path& from, const fs::path& to) {
  if (!IsPresent(to)) return MovePath(from, to);
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(from, ignored))) return;
  for (const std::string& name : NamesIn(from)) MoveBack(from / name, to / name);
  fs::remove(from, ignored);
}

// One version of some work, in one folder of earlier/.
struct Version {
  std::string folder;
  WorkIdentity identity;
  // Only for an unfinished run.
  FolderPart part = FolderPart::kResults;
  std::map<std::string, std::string> builds;
};

// Of the versions with one key, the latest stays, and so does the first of those that got furthest.
// Removes the others from `versions`, which are oldest first, and returns them.
std::vector<Version> TakeRepetitions(std::vector<Version>& versions) {
  std::map<std::string, size_t> latest;
  std::map<std::string, size_t> furthest;
  for (size_t i = 0; i < versions.size(); ++i) {
    const WorkIdentity& identity = versions[i].identity;
    latest[identity.key] = i;
    size_t& best = furthest.try_emplace(identity.key, i).first->second;
    if (identity.progress > versions[best].identity.progress) best = i;
  }
  std::vector<Version> staying;
  std::vector<Version> repetitions;
  for (size_t i = 0; i < versions.size(); ++i) {
    const std::string& key = versions[i].identity.key;
    (i == latest[key] || i == furthest[key] ? staying : repetitions).push_back(versions[i]);
  }
  versions = std::move(staying);
  return repetitions;
}

// Returns the examples of each cause other than the first and the latest few.
std::vector<Version> SurplusExamples(const std::vector<Version>& versions) {
  std::map<std::string, std::vector<Version>> by_cause;
  for (const Version& version : versions) {
    if (!version.identity.cause.empty()) by_cause[version.identity.cause].push_back(version);
  }
  std::vector<Version> surplus;
  for (const auto& [cause, examples] : by_cause) {
    for (size_t i = 1; i + kMostExamplesOfACause <= examples.size(); ++i)
      surplus.push_back(examples[i]);
  }
  return surplus;
}

// A run of a build that has been replaced since can no longer be resumed.
bool HasSameBuilds(const Version& run, const Version& latest) {
  return std::ranges::all_of(run.builds, [&](const auto& build) {
    const auto found = latest.builds.find(build.first);
    return found == latest.builds.end() || found->second == build.second;
  });
}

class RepetitionDeleter {
 public:
  explicit RepetitionDeleter(std::string folder) : folder_(std::move(folder)) {
    for (const auto& [number, path] : EarlierFolders(folder_)) {
      // The folder may be a user's own, or its run may be resuming right now.
      if (IsPresent(StrCat(path, "/", kFileListName)) && TryLockFolder(path).get() >= 0) {
        folders_.push_back(path);
        lists_.emplace(path, FileList(path));
      }
    }
  }

  std::vector<std::string> DeleteRuns() {
    std::vector<Version> runs;
    for (const std::string& path : folders_) {
      for (const FolderPart part : {FolderPart::kResults, FolderPart::kShards}) {
        if (const std::optional<UnfinishedRun> run = FindUnfinishedRun(path, part))
          runs.push_back({path, run->identity, part, run->builds});
      }
    }
    std::vector<Version> surplus = TakeRepetitions(runs);
    while (runs.size() > kMostUnfinishedRuns) {
      const auto worth = [&](const Version& run) {
        return std::pair(HasSameBuilds(run, runs.back()), run.identity.progress);
      };
      const auto least = std::ranges::min_element(runs.begin(), runs.end() - 1, {}, worth);
      surplus.push_back(*least);
      runs.erase(least);
    }
    std::vector<std::string> lines;
    for (const Version& run : surplus) {
      FileList& list = lists_.at(run.folder);
      const std::vector<SavedItem> items = FindItems(run.folder, run.part, list);
      const auto is_ours = [&](const SavedItem& item) {
        return item.kind == SavedItem::kTriage || !UserChanges(item, list);
      };
      if (!std::ranges::all_of(items, is_ours)) continue;
      for (const SavedItem& item : items) {
        if (item.kind != SavedItem::kTriage) DeleteEarlierItem(folder_, run.folder, item);
      }
      lines.push_back(StrCat("deleted the unfinished run in ", run.folder, ", with ",
                             Counted(run.identity.progress, "result"), "; later ones are kept"));
    }
    return lines;
  }

  // Adds the paths of what it deletes to `deleted`.
  void DeleteVersionsOf(const SavedItem& item, std::vector<std::string>& deleted) {
    std::vector<Version> versions;
    for (const std::string& path : folders_) {
      // The results of a run stay together.
      const bool holds_a_run = IsPresent(StrCat(path, "/", kRunFile)) ||
                               IsPresent(StrCat(path, "/", kShardsFolder, "/", kJobsFile));
      if (IsPresent(StrCat(path, "/", item.names.front())) &&
          (item.kind == SavedItem::kTriage || !holds_a_run))
        versions.push_back({path});
    }
    if (versions.size() <= 2) return;
    for (Version& version : versions) {
      if (item.kind == SavedItem::kTriage) version.identity = IdentifyTriage(version.folder, item);
      if (const std::optional<uint64_t> changes = UserChanges(item, lists_.at(version.folder))) {
        // A user's changes go only if another version has the very same ones.
        version.identity.key += StrCat(" ", *changes);
        version.identity.cause.clear();
      }
    }
    std::vector<Version> surplus = TakeRepetitions(versions);
    for (Version& example : SurplusExamples(versions)) surplus.push_back(std::move(example));
    for (const Version& version : surplus) {
      DeleteEarlierItem(folder_, version.folder, item);
      deleted.push_back(StrCat(version.folder, "/", item.names.front()));
    }
  }

 private:
  std::string folder_;
  // Oldest first.
  std::vector<std::string> folders_;
  std::map<std::string, FileList> lists_;
};

}  // namespace

void DeleteItem(const std::string& folder, const SavedItem& item) {
  for (const std::string& name : item.names) {
    std::error_code error;
    fs::remove_all(fs::path(folder) / name, error);
    if (error) throw Unavailable("cannot remove ", folder, "/", name, ": ", error.message());
    DeleteEmptyParents(folder, name);
  }
}

void DeleteEarlierItem(const std::string& folder, const std::string& earlier, SavedItem item) {
  for (std::string& name : item.names) name.insert(0, earlier.substr(folder.size() + 1) + "/");
  DeleteItem(folder, item);
}

std::string FirstNames(std::vector<std::string> names) {
  constexpr size_t kMostNamed = 3;
  if (names.size() > kMostNamed) {
    names[kMostNamed] = StrCat("and ", names.size() - kMostNamed, " more");
    names.resize(kMostNamed + 1);
  }
  return StrJoin(names, ", ");
}

void ShareEarlierFiles(const std::string& folder) {
  FileList list(folder);
  for (const auto& [number, path] : EarlierFolders(folder))
    list.Include(path.substr(folder.size() + 1));
  FolderWriter(folder).ShareFiles(list);
}

std::string MoveToEarlier(const std::string& folder, const std::vector<SavedItem>& items,
                          const FileList& list) {
  const fs::path staging = fs::path(folder) / kStagingFolder;
  try {
    for (const SavedItem& item : items) {
      for (const std::string& name : item.names) {
        if (!IsPresent(fs::path(folder) / name)) continue;
        fs::path target = staging / StaleNameOf(name);
        // A report and the stale one before it may both have been edited.
        while (IsPresent(target)) target += ".stale";
        MovePath(fs::path(folder) / name, target);
      }
    }
    list.SaveFor(staging);
    const std::string target = CommitStaging(folder);
    for (const SavedItem& item : items) DeleteEmptyParents(folder, item.names.back());
    return target;
  } catch (const Error&) {
    UndoInterruptedMove(folder);
    throw;
  }
}

std::string CopyToEarlier(const std::string& folder, const std::vector<std::string>& names) {
  const fs::path staging = fs::path(folder) / kStagingFolder;
  fs::create_directory(staging);
  for (const std::string& name : names) fs::copy_file(fs::path(folder) / name, staging / name);
  return CommitStaging(folder);
}

void UndoInterruptedMove(const std::string& folder) {
  const fs::path staging = fs::path(folder) / kStagingFolder;
  if (!IsPresent(staging)) return;
  std::error_code ignored;
  for (const std::string& name : NamesIn(staging)) {
    if (name.starts_with(kLockFile) || name.starts_with(kFileListName))
      fs::remove(staging / name, ignored);
  }
  MoveBack(staging, folder);
  if (IsPresent(staging)) CommitStaging(folder);
}

std::vector<std::string> DeleteRepetitions(const std::string& folder,
                                           const std::vector<SavedItem>& moved) {
  RepetitionDeleter deleter(folder);
  std::vector<std::string> lines = deleter.DeleteRuns();
  std::vector<std::string> deleted;
  for (SavedItem item : moved) {
    for (std::string& name : item.names) name = StaleNameOf(name);
    deleter.DeleteVersionsOf(item, deleted);
  }
  if (!deleted.empty()) {
    lines.push_back(StrCat("deleted ", Counted(std::ssize(deleted), "repetition"), " of work that ",
                           folder, "/", kEarlierFolder, " still holds: ", FirstNames(deleted)));
  }
  return lines;
}

}  // namespace assay
