#include "assay/results/folder/folder_entries.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "assay/base/content_hash.h"
#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/engine/steps/builds.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

bool IsRealFolder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
}

// "npu/add__npu_O3" has a backend and a level. A very long name may have lost them.
bool IsNamedLikeACell(const std::string& name) {
  constexpr size_t kShortenedName = 198;
  return name.find("_O", name.find("__")) != std::string::npos || name.size() >= kShortenedName;
}

class ItemFinder {
 public:
  ItemFinder(const std::string& folder, FileList& list) : folder_(folder), list_(list) {}

  // The prefix leads to a shard's folder, or is empty.
  void Add(FolderPart part, const std::string& prefix) {
    switch (part) {
      case FolderPart::kResults:
        AddFiles(SavedItem::kResults, prefix, {kResultsFile, kRunFile});
        return AddFailures(prefix + kFailuresFolder);
      case FolderPart::kReports:
        return AddFiles(SavedItem::kReplaceable, prefix,
                        {kJunitFile, kHtmlFile, kStaleJunitFile, kStaleHtmlFile, kDiffPageFile});
      case FolderPart::kTriages:
        return AddTriages(prefix + kTriagesFolder);
      case FolderPart::kFindings:
        AddFiles(SavedItem::kReplaceable, prefix,
                 {kUlpsFile, kCoverageFile, kRefusedFile, kKnownFindingsFile});
        return AddTriages(prefix + kFindingsFolder);
      case FolderPart::kGraphs:
        return AddNumbered(kGraphsFolder, kGraphPrefix);
      case FolderPart::kShards:
        return AddShards();
      case FolderPart::kFromShards:
        return AddNumbered(kFromShardsFolder, "");
      case FolderPart::kOneTriage:
        if (IsTriageFolder(folder_)) items.push_back(TriageItem(folder_, ""));
    }
  }

  std::vector<SavedItem> items;

 private:
  std::string PathOf(const std::string& name) const { return StrCat(folder_, "/", name); }

  // What a kill left of a half-written file is an item too.
  void AddFiles(SavedItem::Kind kind, const std::string& prefix,
                const std::vector<std::string>& wanted) {
    const std::vector<std::string> present = NamesIn(PathOf(prefix));
    for (const std::string& file : wanted) {
      for (const std::string& name : present) {
        if (name == file) items.push_back({kind, {prefix + name}});
        if (name.starts_with(file + ".partial-"))
          items.push_back({SavedItem::kReplaceable, {prefix + name}});
      }
    }
  }

  // A cell's name may have slashes, so its folder can lie at any depth.
  void AddFailures(const std::string& name) {
    if (!IsRealFolder(PathOf(name))) return;
    const size_t before = items.size();
    const bool is_cell = IsNamedLikeACell(fs::path(name).filename());
    if (!is_cell || !list_.Contains(name + "/command.txt")) {
      for (const std::string& child : NamesIn(PathOf(name))) AddFailures(StrCat(name, "/", child));
    }
    if (is_cell && items.size() == before) items.push_back({SavedItem::kResults, {name}});
  }

  void AddTriages(const std::string& parent) {
    for (const std::string& child : NamesIn(PathOf(parent))) {
      const std::string name = StrCat(parent, "/", child);
      if (!IsRealFolder(PathOf(name))) continue;
      if (IsTriageFolder(PathOf(name)) || list_.Contains(StrCat(name, "/", kTriageFile)))
        items.push_back({SavedItem::kTriage, {name}});
    }
  }

  void AddNumbered(const char* parent, std::string_view prefix) {
    for (const std::string& name : NamesIn(PathOf(parent))) {
      if (name.starts_with(prefix) && ParseNumber<int64_t>(name.substr(prefix.size())))
        items.push_back({SavedItem::kReplaceable, {StrCat(parent, "/", name)}});
    }
  }

  void AddShards() {
    const std::string prefix = StrCat(kShardsFolder, "/");
    for (const std::string& name : NamesIn(PathOf(prefix))) {
      const fs::path path = name;
      if (!ParseNumber<int>(path.stem().string())) continue;
      if (path.extension() == ".log" || path.extension() == ".status")
        items.push_back({SavedItem::kResults, {prefix + name}});
      if (path.has_extension() || !IsRealFolder(PathOf(prefix + name))) continue;
      list_.Include(prefix + name);
      for (const FolderPart part :
           {FolderPart::kReports, FolderPart::kResults, FolderPart::kTriages})
        Add(part, StrCat(prefix, name, "/"));
    }
    AddFiles(SavedItem::kResults, prefix, {kTimingsCopyFile, kScriptFile, kJobsFile, kMergedFile});
  }

  const std::string& folder_;
  FileList& list_;
};

int64_t CountResults(const std::string& folder) {
  std::ifstream file(StrCat(folder, "/", kResultsFile));
  int64_t count = 0;
  for (std::string line; std::getline(file, line) && !file.eof();) ++count;
  return count;
}

std::optional<RunRecord> TryReadRun(const std::string& folder) {
  try {
    return ReadRun(folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// One command line makes different runs once a build, a case or a suite has changed.
void AddIdentityOf(const RunRecord& record, UnfinishedRun& run) {
  run.identity.key += StrCat("\n", record.matrix.cells);
  for (const auto& [name, value] : record.identity) {
    run.identity.key += StrCat("\n", name, "=", value);
    if (name.starts_with(kBuildKey)) run.builds[name] = value;
  }
}

std::optional<UnfinishedRun> FindUnfinishedSubmission(const std::string& shards) {
  std::error_code ignored;
  if (fs::exists(StrCat(shards, "/", kMergedFile), ignored)) return std::nullopt;
  UnfinishedRun run{{StrCat(ContentHashOfFile(StrCat(shards, "/", kScriptFile)).value_or(0))}};
  std::optional<RunRecord> record;
  for (const std::string& name : NamesIn(shards)) {
    run.identity.progress += CountResults(StrCat(shards, "/", name));
    if (!record) record = TryReadRun(StrCat(shards, "/", name));
  }
  if (record) AddIdentityOf(*record, run);
  return run.identity.progress > 0 ? std::optional(run) : std::nullopt;
}

// It covers the model, its inputs, and the outputs that were expected and found.
uint64_t HashOfCase(const fs::path& folder) {
  uint64_t sum = ContentHashOfFile(folder / "model.onnx").value_or(0);
  for (const std::string& name : NamesIn(folder / "test_data_set_0"))
    sum += ContentHashOfFile(folder / "test_data_set_0" / name).value_or(0);
  return sum;
}

}  // namespace

std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string StaleNameOf(const std::string& name) {
  fs::path path = name;
  if (path.filename() == kJunitFile) return path.replace_filename(kStaleJunitFile);
  if (path.filename() == kHtmlFile) return path.replace_filename(kStaleHtmlFile);
  return name;
}

std::vector<SavedItem> FindItems(const std::string& folder, FolderPart part, FileList& list) {
  ItemFinder finder(folder, list);
  finder.Add(part, "");
  return std::move(finder.items);
}

std::vector<std::string> ReducedCaseNames(const std::string& reduced) {
  std::vector<std::string> names = {"model.onnx", "model.onnx.data", "model.onnxtxt", "data.json"};
  for (const std::string& name : NamesIn(reduced)) {
    if (name.starts_with(kDataSetPrefix)) names.push_back(name);
  }
  return names;
}

SavedItem TriageItem(const std::string& folder, const std::string& prefix) {
  SavedItem item{
      SavedItem::kTriage,
      {prefix + kTriageFile, prefix + kSummaryFile, prefix + kTestFile, prefix + kIssueFile,
       prefix + kFindingFile, prefix + kReproFile, prefix + kReproToolFile}};
  for (const std::string& name : ReducedCaseNames(StrCat(folder, "/", prefix, kReducedFolder)))
    item.names.push_back(StrCat(prefix, kReducedFolder, "/", name));
  return item;
}

bool IsTriageFolder(const std::string& folder) {
  const std::string path = StrCat(folder, "/", kTriageFile);
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) &&
         ReadFile(path).find(kTriageFormat) != std::string::npos;
}

std::optional<uint64_t> UserChanges(const SavedItem& item, const FileList& list) {
  std::optional<uint64_t> sum;
  for (const std::string& name : item.names) {
    if (const std::optional<uint64_t> changes = list.UserChanges(name))
      sum = sum.value_or(0) + *changes;
  }
  return sum;
}

WorkIdentity IdentifyTriage(const std::string& folder, const SavedItem& item) {
  fs::path path = StrCat(folder, "/", item.names.front());
  const bool was_asked_for = path.filename() == kTriageFile;
  if (was_asked_for) path = path.parent_path();
  try {
    const nlohmann::json triage = ParseJson(ReadFile(path / kTriageFile));
    // Unlike triage.json, the summary's title has the backend's options.
    const std::string title = Split(ReadFile(path / kSummaryFile), '\n').at(0);
    const std::string message = triage.value("message", "");
    const std::string cause =
        StrCat(title, "\n", triage.value("status", ""), "\n", GeneralCause(message));
    std::string example =
        StrCat(cause, "\n", triage.value("cell", ""), " ", triage.value("nodes_before", 0.0));
    const bool finished = triage.value("finished", false);
    // How far an unfinished triage has reduced its case depends on when it stopped.
    if (finished) example += StrCat(" ", HashOfCase(path / kReducedFolder));
    const double trials = std::clamp(triage.value("trials", 0.0), 0.0, 1e15);
    return {.key = finished ? StrCat(example, "\n", message) : example,
            .progress = finished ? 0 : static_cast<int64_t>(trials),
            // A case that a user chose to triage is more than an example of its cause.
            .cause = was_asked_for ? example : cause};
  } catch (const std::exception&) {
    return {.key = path, .cause = path};  // A damaged triage is like no other.
  }
}

std::optional<UnfinishedRun> FindUnfinishedRun(const std::string& folder, FolderPart part) {
  if (part == FolderPart::kShards)
    return FindUnfinishedSubmission(StrCat(folder, "/", kShardsFolder));
  std::optional<RunRecord> record = TryReadRun(folder);
  // It cannot be resumed. If a user damaged the record, it is kept as an edited file.
  if (!record) return std::nullopt;
  const int64_t results = record->complete ? 0 : CountResults(folder);
  if (results == 0) return std::nullopt;
  std::erase(record->command, "--resume");
  const std::string key = StrCat(record->directory, "\n", StrJoin(record->command, "\n"));
  UnfinishedRun run{{key, results}, record->command, record->directory};
  AddIdentityOf(*record, run);
  return run;
}

}  // namespace assay
