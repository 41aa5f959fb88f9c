#include "assay/results/folder/shard_extras.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/folder/folder_writer.h"
#include "assay/base/str_cat.h"
#include "assay/results/folder/folder_entries.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

class ExtrasCopier {
 public:
  ExtrasCopier(const MergeRequest& request, const ShardContents& contents)
      : request_(request),
        shard_(contents.folder),
        index_(contents.index),
        list_(contents.folder),
        handled_(contents.failures) {
    list_.Include(kRerunFolder);
    // Release 1.0.0 made no list, so its own files would all look like a user's.
    if (!list_.Contains(kRunFile)) handled_.insert({kRunFile, kResultsFile, kJunitFile, kHtmlFile});
  }

  int64_t CopyTriages() {
    const FolderWriter writer(request_.out);
    const std::vector<SavedItem> items = FindItems(shard_, FolderPart::kTriages, list_);
    for (const SavedItem& item : items) {
      const std::string& name = item.names.front();
      // Several shards may have met one cause.
      std::string new_name = name;
      while (fs::exists(writer.PathOf(new_name))) new_name += StrCat("-shard", index_);
      writer.Copy(shard_, list_, name, new_name);
      handled_.insert(name);
    }
    return std::ssize(items);
  }

  // Only the shard with a finding's first graph gives its folder. Whatever a user changed in
  // another's is copied with the other files.
  void CopyFuzzedWork(const std::map<std::string, bool>& findings) {
    const FolderWriter writer(request_.out);
    for (const auto& [name, is_example] : findings) {
      if (!is_example || !fs::is_directory(shard_ / name)) continue;
      writer.Copy(shard_, list_, name, name);
      handled_.insert(name);
    }
    for (const SavedItem& graph : FindItems(shard_, FolderPart::kGraphs, list_)) {
      const std::string& name = *handled_.insert(graph.names.front()).first;
      writer.Copy(shard_, list_, name, name);
    }
    for (const auto& [name, is_example] : findings) joined_.insert(name);
  }

  // The copies are in no file list, so no later command deletes them. `prefix` is empty, or ends
  // with a slash.
  int64_t CopyOtherFiles(const std::string& prefix) const {
    int64_t count = 0;
    for (const std::string& entry : NamesIn(shard_ / prefix)) {
      const std::string name = prefix + entry;
      if (entry.starts_with(".assay-") || handled_.contains(name)) continue;
      const fs::file_status status = fs::symlink_status(shard_ / name);
      if (fs::is_directory(status) && !IsPartOfTheMerge(shard_ / name))
        count += CopyOtherFiles(name + "/");
      if (!fs::is_regular_file(status)) continue;
      // A finding that no result names is from another command, and is worth keeping as it is.
      const bool is_other_finding =
          name.starts_with(StrCat(kFindingsFolder, "/")) &&
          !joined_.contains(name.substr(0, name.find('/', name.find('/') + 1)));
      if (!is_other_finding && !list_.UserChanges(name)) continue;
      fs::path target =
          fs::path(request_.out) / kFromShardsFolder / StrCat(index_) / StaleNameOf(name);
      while (fs::exists(target)) target += ".stale";
      fs::create_directories(target.parent_path());
      fs::copy_file(shard_ / name, target);
      ++count;
    }
    return count;
  }

 private:
  bool IsPartOfTheMerge(const fs::path& folder) const {
    const auto is_same = [&](const std::string& other) { return fs::equivalent(folder, other); };
    return is_same(request_.out) || std::ranges::any_of(request_.shards, is_same);
  }

  const MergeRequest& request_;
  const fs::path shard_;
  const int index_;
  FileList list_;
  std::set<std::string> handled_;
  std::set<std::string> joined_;
};

}  // namespace

void CopyShardExtras(const MergeRequest& request, const ShardContents& contents,
                     CopiedExtras& counts) {
  ExtrasCopier copier(request, contents);
  if (contents.is_fuzzing) copier.CopyFuzzedWork(contents.findings);
  counts.triages += copier.CopyTriages();
  // The shards of a submission are a part of the merged folder already.
  std::error_code ignored;
  if (!fs::equivalent(fs::path(contents.folder) / "..", fs::path(request.out) / kShardsFolder,
                      ignored))
    counts.files += copier.CopyOtherFiles("");
}

}  // namespace assay
