#include "assay/cases/subfolder_survey.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "assay/base/error.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

constexpr int kDeepestLevel = 3;
constexpr size_t kMostFolders = 32;
// The limit is for each folder. Files that are named after an input or output are always opened.
constexpr int kMostFiles = 16;

bool HasAModel(const std::string& folder, const std::vector<FolderEntry>& entries) {
  return std::ranges::any_of(entries, [&](const FolderEntry& entry) {
    return HasModelExtension(entry.name) ||
           (Lowercase(StemOf(entry.name)) == "model" && IsAModel(Join(folder, entry.name)));
  });
}

// Adds the folder's files to `found`, and its subfolders to `queue`.
void Survey(CaseFiles& files, const std::string& relative, std::vector<FileBelow>& found,
            std::deque<std::string>& queue) {
  const std::string folder = Join(files.model_folder(), relative);
  std::vector<FolderEntry> entries = files.Entries(folder);
  if (KindOfResults(folder, entries) != ResultsKind::kNone || HasAModel(folder, entries)) return;
  DropDeviceOutputs(folder, entries);

  DataRecognizer recognizer(files);
  const std::string words = Lowercase(relative);
  const auto says = [&](const char* word) { return words.find(word) != words.npos; };
  const Roles of_folder{says("input"), says("output") || says("expected") || says("golden")};
  int opened = 0;
  for (const FolderEntry& entry : entries) {
    const std::string path = Join(folder, entry.name);
    if (!MayHoldData(entry.name)) continue;
    if (IsFolder(folder, entry)) {
      if (std::ranges::count(relative, '/') + 1 < kDeepestLevel && queue.size() < kMostFolders)
        queue.push_back(Join(relative, entry.name));
      continue;
    }
    if (++opened > kMostFiles && !recognizer.RolesOfName(recognizer.NameOf(path)).exact) continue;
    FileBelow file{path, recognizer.RolesOf(path), recognizer.FitToAnOutput(path)};
    if (file.roles.any() || HasDataExtension(path) || recognizer.FitToAPort(path) == Fit::kExact)
      file.roles.Add(of_folder);
    if (file.roles.inputs && !file.roles.outputs) {
      file.fit = Fit::kNone;
    } else if (file.fit == Fit::kPossible && NamesARole(relative)) {
      file.fit = Fit::kExact;
    }
    if (file.roles.any() || file.fit != Fit::kNone) found.push_back(std::move(file));
  }
}

}  // namespace

std::vector<FileBelow> SurveySubfolder(CaseFiles& files, const std::string& name) {
  std::vector<FileBelow> found;
  std::deque<std::string> queue = {name};
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows meanwhile.
  for (size_t next = 0; next < queue.size(); ++next) {
    try {
      Survey(files, queue[next], found, queue);
    } catch (const Error&) {
      continue;  // It need not be this case's.
    }
  }
  return found;
}

}  // namespace assay
