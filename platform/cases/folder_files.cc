#include "assay/cases/folder_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <tuple>

#include "assay/base/error.h"
#include "assay/cases/data_recognizer.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

// A file such as y.txt or y.bin.gz, beside y.bin, shows the same data again.
void DropCopies(std::vector<std::string>& names) {
  if (std::ranges::all_of(names, IsReadAsData)) return;
  std::set<std::string, std::less<>> originals;
  for (const std::string& name : names) {
    if (IsReadAsData(name)) originals.insert({name, std::string(StemOf(name))});
  }
  std::erase_if(names, [&](const std::string& name) {
    return !IsReadAsData(name) && originals.contains(StemOf(name));
  });
}

std::vector<std::string> PossibleDataFiles(const std::string& folder,
                                           const std::vector<FolderEntry>& entries) {
  std::vector<std::string> names;
  for (const FolderEntry& entry : entries) {
    if (MayHoldData(entry.name) && !IsMeantAsADataSet(entry.name) && !IsFolder(folder, entry) &&
        !IsAModel(Join(folder, entry.name)))
      names.push_back(entry.name);
  }
  DropCopies(names);
  return names;
}

std::vector<std::string> PossibleDataBelow(const std::string& folder) {
  std::vector<FolderEntry> entries;
  try {
    entries = EntriesIn(folder);
  } catch (const Error&) {
    return {};  // It need not be this case's.
  }
  if (KindOfResults(folder, entries) != ResultsKind::kNone ||
      !LayoutOf(folder, entries).models.empty())
    return {};
  DropDeviceOutputs(folder, entries);
  return PossibleDataFiles(folder, entries);
}

// Returns the lengths of the prefixes of the name that could be a model's stem, longest first.
std::vector<size_t> PossibleStemSizes(std::string_view file) {
  const std::string_view stem = StemOf(file);
  std::vector<size_t> sizes;
  if (file.find('/') != file.npos) return sizes;
  if (HoldsSeveralTensors(file)) sizes.push_back(stem.size());
  for (size_t size = stem.size(); size-- > 1;) {
    // Beside a model named output.onnx, output_0.pb is not named after it.
    if ((stem[size] == '_' || stem[size] == '-' || stem[size] == '.') &&
        !IsAmong(Lowercase(stem.substr(0, size)), {"input", "output", "expected", "golden"}))
      sizes.push_back(size);
  }
  return sizes;
}

ModelFolder ListModelFolder(const std::string& folder) {
  ModelFolder listed{.entries = EntriesIn(folder)};
  listed.layout = LayoutOf(folder, listed.entries);
  if (!listed.layout.has_loose_data) return listed;
  std::set<std::string> stems;
  for (const std::string& model : listed.layout.models) stems.insert(Lowercase(StemOf(model)));
  for (std::string& file : PossibleDataIn(folder, listed.entries)) {
    const std::string lower = Lowercase(file);
    std::vector<size_t> sizes = PossibleStemSizes(file);
    // Beside model.onnx and b.onnx, b.npy is the first one's input. Without an owner it is b's.
    if (!listed.layout.owner && file.find('/') == file.npos)
      sizes.insert(sizes.begin(), StemOf(file).size());
    const auto size = std::ranges::find_if(
        sizes, [&](size_t each) { return stems.contains(lower.substr(0, each)); });
    (size == sizes.end() ? listed.other_files : listed.files_by_model[lower.substr(0, *size)])
        .push_back(std::move(file));
  }
  return listed;
}

}  // namespace

std::vector<std::string> PossibleDataIn(const std::string& folder,
                                        const std::vector<FolderEntry>& entries) {
  std::vector<std::string> paths = PossibleDataFiles(folder, entries);
  for (const FolderEntry& entry : entries) {
    if (!IsARoleFolder(entry.name) || !IsFolder(folder, entry)) continue;
    for (const std::string& name : PossibleDataBelow(Join(folder, entry.name)))
      paths.push_back(Join(entry.name, name));
  }
  return paths;
}

bool IsACopy(const std::string& name, const std::vector<FolderEntry>& entries) {
  const std::string_view bare = std::string_view(name).substr(name.starts_with('#'));
  return std::ranges::any_of(entries, [&](const FolderEntry& other) {
    return bare.size() > other.name.size() && bare.starts_with(other.name) &&
           std::string_view(".~#:").find(bare[other.name.size()]) != bare.npos;
  });
}

std::vector<std::string> PossibleOutputsIn(const std::string& folder,
                                           const std::vector<FolderEntry>& entries) {
  std::vector<std::string> paths;
  for (const std::string& name : PossibleDataIn(folder, entries)) {
    if (IsReadAsData(name) || HasForeignDataExtension(name)) paths.push_back(Join(folder, name));
  }
  for (const FolderEntry& entry : entries) {
    const std::string& name = entry.name;
    if ((IsFolder(folder, entry) || (!MayHoldData(name) && PartsOf(name).output == true)) &&
        !IsHidden(name) && !IsACopy(name, entries))
      paths.push_back(Join(folder, name));
  }
  return paths;
}

bool IsAlwaysData(const std::string& folder, const std::string& path) {
  return HasDataExtension(path) && path.rfind('/') <= folder.size();
}

bool IsNamedAfter(std::string_view model, std::string_view file) {
  const std::string stem = Lowercase(StemOf(model));
  return Lowercase(file).starts_with(stem) &&
         std::ranges::count(PossibleStemSizes(file), stem.size()) > 0;
}

std::shared_ptr<const ModelFolder> ModelFolder::Read(const std::string& folder) {
  constexpr size_t kEntriesWorthRemembering = 100;
  static std::mutex mutex;
  static std::tuple<std::string, ino_t, time_t, int64_t> latest_key;
  static std::shared_ptr<const ModelFolder> latest;

  struct stat status{};
  stat(folder.c_str(), &status);
  const decltype(latest_key) key{folder, status.st_ino, status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec};
  if (const std::lock_guard lock(mutex); key == latest_key) return latest;
  auto listed = std::make_shared<const ModelFolder>(ListModelFolder(folder));
  if (listed->entries.size() >= kEntriesWorthRemembering) {
    const std::lock_guard lock(mutex);
    latest_key = key;
    latest = listed;
  }
  return listed;
}

}  // namespace assay
