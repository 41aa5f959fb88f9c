#include "assay/cases/case_layout.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

// Of several forms of one model, those of the lowest rank are run.
int RankOfForm(std::string_view model) {
  const std::string extension = ExtensionOf(model);
  return extension == ".onnx" ? 0 : IsAmong(extension, {".onnxtxt", ".onnxtext"}) ? 1 : 2;
}

void SeparateListings(FolderLayout& layout) {
  if (layout.models.size() < 2) return;
  std::set<std::pair<std::string, int>> forms;
  for (const std::string& model : layout.models) forms.emplace(StemOf(model), RankOfForm(model));
  for (std::string& model : std::exchange(layout.models, {})) {
    const int lowest = forms.lower_bound({std::string(StemOf(model)), 0})->second;
    (RankOfForm(model) == lowest ? layout.models : layout.listings).push_back(std::move(model));
  }
}

}  // namespace

std::string Join(const std::string& folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  return std::move(((path += folder) += folder.ends_with('/') ? "" : "/") += name);
}

std::string_view StemOf(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const size_t dot = name.rfind('.');
  return dot == 0 ? name : name.substr(0, dot);
}

std::string ExtensionOf(std::string_view path) {
  return Lowercase(path.substr(path.rfind('/') + 1 + StemOf(path).size()));
}

bool IsFolder(const std::string& folder, const FolderEntry& entry) {
  if (entry.kind != FolderEntry::kOther) return entry.kind == FolderEntry::kFolder;
  struct stat status{};
  return stat(Join(folder, entry.name).c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

const FolderEntry* FindEntry(const std::string& folder, const std::vector<FolderEntry>& entries,
                             std::string_view name) {
  const FolderEntry* found = nullptr;
  for (const FolderEntry& entry : entries) {
    if (entry.name.size() != name.size() || Lowercase(entry.name) != Lowercase(name)) continue;
    if (found != nullptr) {
      throw InvalidInput(folder, ": ", found->name, " and ", entry.name,
                         " differ only in letter case; keep one");
    }
    found = &entry;
  }
  return found;
}

bool IsHidden(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

bool IsBackup(std::string_view name) {
  return name.ends_with('~') || name.ends_with('#') || name.ends_with(":Zone.Identifier") ||
         IsAmong(ExtensionOf(name), {".bak", ".old", ".orig", ".tmp"});
}

bool HasDataExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".pb", ".npy", ".npz"});
}

bool HasRawExtension(std::string_view name) { return IsAmong(ExtensionOf(name), {".bin", ".raw"}); }

bool HoldsSeveralTensors(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".npz", ".safetensors"});
}

bool IsReadAsData(std::string_view name) {
  return HasDataExtension(name) || HasRawExtension(name) || HoldsSeveralTensors(name);
}

bool HasForeignDataExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name),
                 {".csv", ".dat", ".gz", ".h5", ".mat", ".pbtxt", ".pkl", ".pt", ".pth"});
}

bool MayHoldData(std::string_view name) {
  static const std::set<std::string, std::less<>> kOtherExtensions = {
      // These are documents and settings.
      ".cfg", ".conf", ".diff", ".dot", ".htm", ".html", ".ini", ".lock", ".md", ".patch", ".pdf",
      ".rst", ".toml", ".xml",
      // These are programs.
      ".a", ".asc", ".bat", ".bazel", ".bzl", ".c", ".cc", ".cmake", ".cpp", ".cs", ".cu", ".go",
      ".h", ".hpp", ".ipynb", ".java", ".js", ".ll", ".mlir", ".o", ".ps1", ".py", ".pyc", ".rs",
      ".s", ".sh", ".so", ".ts",
      // These are pictures and sounds.
      ".bmp", ".flac", ".gif", ".jpeg", ".jpg", ".mp3", ".mp4", ".png", ".svg", ".wav", ".webp",
      // These are other forms of a model, and its weights.
      ".bias", ".engine", ".om", ".onnx_data", ".ort", ".tflite", ".weight"};
  if (IsHidden(name)) return false;
  return IsReadAsData(name) || !(IsBackup(name) || HasModelExtension(name) ||
                                 kOtherExtensions.contains(ExtensionOf(name)) ||
                                 IsAmong(name, {"run.json", "results.jsonl", "triage.json"}));
}

bool NamesARole(std::string_view name) {
  const std::string lower = Lowercase(name);
  for (const char* word : {"input", "output", "expected", "golden"}) {
    if (lower.find(word) != lower.npos) return true;
  }
  return HasAWordOf(name, {"answer", "answers", "expect", "groundtruth", "gt", "in", "out", "ref",
                           "reference", "result", "results", "true", "truth"});
}

bool IsARoleFolder(std::string_view name) {
  return IsAmong(Lowercase(name), {"input", "inputs", "output", "outputs", "expected", "golden"});
}

void DropDeviceOutputs(const std::string& folder, std::vector<FolderEntry>& entries) {
  const auto is_raw = [](std::string_view start) {
    return [start](const FolderEntry& entry) {
      return HasRawExtension(entry.name) && Lowercase(entry.name).starts_with(start);
    };
  };
  if (Lowercase(StemOf(folder)) == "output" && std::ranges::any_of(entries, is_raw("golden")))
    std::erase_if(entries, is_raw("output"));
}

ResultsKind KindOfResults(const std::string& folder, const std::vector<FolderEntry>& entries) {
  const auto has = [&](const std::string& name) {
    return std::ranges::binary_search(entries, name, {}, &FolderEntry::name);
  };
  // Other programs use these two names too, and Assay's files start with their format.
  const auto has_format = [&](const char* name, const char* format) {
    constexpr size_t kFirstLines = 256;
    return has(name) &&
           StartOfFile(Join(folder, name), kFirstLines).find(format) != std::string::npos;
  };
  if (has_format("triage.json", "\"assay-triage\"")) return ResultsKind::kTriageFolder;
  return has(".assay-lock") || has_format("run.json", "\"assay-run\"") ? ResultsKind::kOutputFolder
                                                                       : ResultsKind::kNone;
}

std::optional<uint32_t> DataSetNumber(std::string_view name) {
  const std::string lower = Lowercase(name);
  if (!HoldsSeveralTensors(name)) return NumberIn(lower, kDataSetPrefix, "");
  return NumberIn(lower, lower.starts_with(kDataSetPrefix) ? kDataSetPrefix : "test_data_",
                  ExtensionOf(name));
}

bool IsMeantAsADataSet(std::string_view name) {
  return (Lowercase(name).starts_with("test_data_set") && !HasModelExtension(name)) ||
         DataSetNumber(name).has_value();
}

FolderLayout LayoutOf(const std::string& folder, const std::vector<FolderEntry>& entries) {
  FolderLayout layout;
  std::vector<std::string>& models = layout.models;
  std::vector<const FolderEntry*> other_files;
  bool has_inputs = false;
  bool has_outputs = false;
  for (const FolderEntry& entry : entries) {
    const std::string& name = entry.name;
    if (IsHidden(name)) continue;
    if (IsMeantAsADataSet(name)) {
      layout.has_data_sets = true;
    } else if (IsFolder(folder, entry)) {
      layout.subfolders.push_back(entry);
      layout.has_loose_data |= IsARoleFolder(name);
    } else if (HasModelExtension(name) || IsAModel(Join(folder, name))) {
      models.push_back(name);
    } else {
      const bool data = IsReadAsData(name) || HasForeignDataExtension(name);
      layout.has_loose_data |= MayHoldData(name);
      has_inputs |= data && Lowercase(name).starts_with("input");
      has_outputs |= data && Lowercase(name).starts_with("output");
      if (!NamesARole(name) && !IsBackup(name)) other_files.push_back(&entry);
    }
  }
  SeparateListings(layout);
  if (models.empty() && (layout.has_data_sets || has_outputs)) {
    for (const FolderEntry* entry : other_files) {
      if (StartsLikeAModel(Join(folder, entry->name))) models.push_back(entry->name);
    }
  }

  std::vector<std::string> named;
  for (const std::string& model : models) {
    if (Lowercase(StemOf(model)) == "model") named.push_back(model);
  }
  const bool has_data = layout.has_data_sets || has_outputs || has_inputs;
  if (models.size() == 1) {
    layout.is_a_case = has_data || !named.empty();
    // Data may be in a subfolder by mistake.
    if (layout.is_a_case || layout.has_loose_data || !layout.subfolders.empty())
      layout.owner = models[0];
  } else if (named.size() == 1 ? has_data
                               : layout.has_data_sets || (has_outputs && !models.empty())) {
    layout.is_a_case = true;
    layout.owner = named.size() == 1 ? named[0] : "";
  } else if (named.size() == 1 && layout.has_loose_data) {
    layout.owner = named[0];
  }
  return layout;
}

}  // namespace assay
