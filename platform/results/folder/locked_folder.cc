#include "assay/results/folder/locked_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/text.h"
#include "assay/results/folder/earlier_work.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

void PrintLine(const std::string& line) {
  std::puts(Printable(line).c_str());
  std::fflush(stdout);
}

// Says how to go on with a run that now lies in `folder`. Fuzzing and merging cannot be resumed.
std::string HowToResume(const UnfinishedRun& run, const std::string& folder) {
  std::vector<std::string> words = run.command;
  if (words.empty())
    return "\nto go on with it, repeat its command with --resume " + ShellQuote("--out=" + folder);
  if (words.size() < 2 || words[1] != "run") return "";
  const bool elsewhere = run.directory != fs::current_path();
  // Of a flag that is given twice, the last counts.
  words.insert(std::ranges::find(words, "--"),
               {"--resume", "--out=" + (elsewhere ? fs::absolute(folder).string() : folder)});
  for (std::string& word : words) word = ShellQuote(word);
  return StrCat(
      "\nto go on with it: ", elsewhere ? StrCat("cd ", ShellQuote(run.directory), " && ") : "",
      StrJoin(words, " "));
}

// Sorts the items of a folder into those to move and those to delete, and then does so.
class Clearing {
 public:
  explicit Clearing(const std::string& folder) : folder_(folder), list_(folder) {}

  std::vector<SavedItem> Find(FolderPart part) { return FindItems(folder_, part, list_); }

  void AddPart(FolderPart part) {
    std::optional<UnfinishedRun> run;
    if (part == FolderPart::kResults || part == FolderPart::kShards)
      run = FindUnfinishedRun(folder_, part);
    if (run) unfinished_.push_back(*run);
    for (SavedItem& item : Find(part)) {
      if (run && item.kind == SavedItem::kResults) {
        to_move_.push_back(std::move(item));
      } else {
        Add(std::move(item));
      }
    }
  }

  void Add(SavedItem item) {
    if (item.kind == SavedItem::kTriage) {
      ++triages_;
    } else if (UserChanges(item, list_)) {
      changed_.push_back(item.names.front());
    } else {
      return to_delete_.push_back(std::move(item));
    }
    to_move_.push_back(std::move(item));
  }

  void Finish() {
    if (!to_move_.empty()) Describe(MoveToEarlier(folder_, to_move_, list_));
    for (const SavedItem& item : to_delete_) DeleteItem(folder_, item);
    list_.SaveFor(folder_);
    TidyEarlier();
  }

  // For the items of shards/. That folder waits in earlier/, so a kill loses nothing.
  void FinishUnlessRefused(const std::function<void()>& submit) {
    const fs::path shards = fs::path(folder_) / kShardsFolder;
    const SavedItem whole{SavedItem::kResults, {kShardsFolder}};
    const std::string target = MoveToEarlier(folder_, {whole}, list_);
    list_.SaveFor(folder_);
    try {
      submit();
    } catch (const std::exception&) {
      fs::remove_all(shards);
      fs::rename(fs::path(target) / kShardsFolder, shards);
      list_.SaveFor(folder_);
      DeleteEarlierItem(folder_, target, whole);
      throw;
    }
    for (const SavedItem& item : to_delete_) DeleteEarlierItem(folder_, target, item);
    for (const SavedItem& item : to_move_) {
      const std::string path = StrCat(target, "/", item.names.front());
      if (!fs::exists(StaleNameOf(path))) fs::rename(path, StaleNameOf(path));
    }
    if (to_move_.empty() && fs::exists(target)) changed_.emplace_back(kShardsFolder);
    Describe(target);
    TidyEarlier();
  }

 private:
  void TidyEarlier() const {
    if (to_move_.empty()) return;
    for (const std::string& line : DeleteRepetitions(folder_, to_move_)) PrintLine(line);
    ShareEarlierFiles(folder_);
  }

  void Describe(const std::string& target) const {
    for (const UnfinishedRun& run : unfinished_) {
      PrintLine(StrCat("moved an unfinished run with ", Counted(run.identity.progress, "result"),
                       " to ", target, HowToResume(run, target)));
    }
    if (triages_ > 0)
      PrintLine(StrCat("moved ", Counted(triages_, "earlier triage folder"), " to ", target));
    if (changed_.empty()) return;
    PrintLine(
        StrCat("moved what you may have added or edited to ", target, ": ", FirstNames(changed_)));
  }

  const std::string& folder_;
  FileList list_;
  std::vector<SavedItem> to_move_;
  std::vector<SavedItem> to_delete_;
  // These three say why the items are moved.
  std::vector<UnfinishedRun> unfinished_;
  int64_t triages_ = 0;
  std::vector<std::string> changed_;
};

void ForgetSharedFiles(const std::string& folder) {
  std::error_code ignored;
  fs::remove_all(fs::path(folder) / kSharedFilesFolder, ignored);
}

}  // namespace

Descriptor TryLockFolder(const std::string& folder) {
  const std::string path = StrCat(folder, "/", kLockFile);
  Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (lock.get() < 0) throw Unavailable("cannot write ", path, ": ", SystemErrorText());
  // Some network file systems have no locks, and only a lock that is held stops a command.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return Descriptor();
  return lock;
}

LockedFolder::LockedFolder(std::string path) : path_(std::move(path)) {
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InvalidInput("cannot make the output folder ", path_, ": ", error.message());
  // A run that was just killed may take a moment to let go.
  constexpr int kTries = 50;
  for (int tries = 1; (lock_ = TryLockFolder(path_)).get() < 0; ++tries) {
    if (tries == kTries)
      throw Unavailable("another run is writing to ", path_, "; choose another folder with --out");
    usleep(10'000);
  }
  ForgetSharedFiles(path_);
  UndoInterruptedMove(path_);
}

LockedFolder::~LockedFolder() { ForgetSharedFiles(path_); }

void LockedFolder::Clear(const std::vector<FolderPart>& parts) const {
  Clearing clearing(path_);
  for (const FolderPart part : parts) clearing.AddPart(part);
  clearing.Finish();
}

void LockedFolder::ReplaceShards(const std::function<void()>& submit) const {
  Clearing clearing(path_);
  clearing.AddPart(FolderPart::kShards);
  const fs::path shards = fs::path(path_) / kShardsFolder;
  // A link says where the user wants the shards, so it must stay.
  if (!fs::is_symlink(shards) && !NamesIn(shards).empty())
    return clearing.FinishUnlessRefused(submit);
  clearing.Finish();
  try {
    submit();
  } catch (const std::exception&) {
    Clear({FolderPart::kShards});
    throw;
  }
}

void LockedFolder::ClearForResuming(const std::vector<FolderPart>& parts,
                                    const std::set<std::string>& kept) const {
  Clearing clearing(path_);
  for (const FolderPart part : parts) {
    for (SavedItem& item : clearing.Find(part)) {
      if (!kept.contains(item.names.front())) clearing.Add(std::move(item));
    }
  }
  clearing.Finish();
  FolderWriter(path_).ShareFiles(FileList(path_));
}

void LockedFolder::KeepCopies(const std::vector<std::string>& names) const {
  if (names.empty()) return;
  PrintLine(StrCat("copied what you may have edited to ", CopyToEarlier(path_, names), ": ",
                   FirstNames(names)));
}

void LockedFolder::KeepIfChanged(const SavedItem& item) const {
  const FileList list(path_);
  if (UserChanges(item, list))
    PrintLine("moved the triage that you edited to " + MoveToEarlier(path_, {item}, list));
}

void MarkReportsAsStale(const std::string& folder) {
  if (!IsOutputFolder(folder)) return;
  const Descriptor lock = TryLockFolder(folder);
  if (lock.get() < 0) return;
  const FileList list(folder);
  const FolderWriter writer(folder);
  std::vector<std::string> renamed;
  for (const auto& [name, stale] :
       {std::pair(+kJunitFile, +kStaleJunitFile), std::pair(+kHtmlFile, +kStaleHtmlFile)}) {
    if (!fs::is_regular_file(writer.PathOf(name)) || list.UserChanges(stale)) continue;
    if (!list.UserChanges(name)) writer.RecordAs(name, stale);
    fs::rename(writer.PathOf(name), writer.PathOf(stale));
    renamed.push_back(writer.PathOf(stale));
  }
  if (!renamed.empty())
    PrintLine("the reports of the run before are now " + StrJoin(renamed, " and "));
}

}  // namespace assay
