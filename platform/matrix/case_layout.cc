#include "assay/matrix/case_layout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/matrix/user_files.h"

namespace assay {
namespace {

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool HasTextExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".onnxtxt", ".onnxtext"});
}

// A ModelProto starts with its IR version, and goes on with a field that is a string or a message,
// or with the model's version. A TensorProto that starts alike goes on with a size or its type.
bool StartsLikeProtobuf(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && ((bytes[2] & 7) == 2 || bytes[2] == '\x28');
}

bool StartsLikeText(std::string_view bytes) {
  constexpr size_t kLongestComment = 4096;
  bytes = bytes.substr(0, kLongestComment);
  const size_t header = bytes.find('<');
  return header != bytes.npos && bytes.find("opset_import", header) != bytes.npos;
}

void DropTextBesideModels(std::vector<std::string>& models) {
  if (models.size() < 2) return;
  std::set<std::string, std::less<>> binary;
  for (const std::string& model : models) {
    if (!HasTextExtension(model)) binary.emplace(StemOf(model));
  }
  std::erase_if(models, [&](const std::string& model) {
    return HasTextExtension(model) && binary.contains(StemOf(model));
  });
}

bool IsBackup(std::string_view name) {
  return name.ends_with('~') || name.ends_with('#') ||
         IsAmong(ExtensionOf(name), {".bak", ".old", ".orig", ".tmp"});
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

bool HasModelExtension(std::string_view name) {
  return ExtensionOf(name) == ".onnx" || HasTextExtension(name);
}

bool IsTextModel(std::string_view name, std::string_view bytes) {
  return !StartsLikeProtobuf(bytes) && (HasTextExtension(name) || StartsLikeText(bytes));
}

bool StartsLikeAModel(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char start[4096];
  const std::string_view bytes(start,
                               std::max<ssize_t>(pread(file.get(), start, sizeof(start), 0), 0));
  try {
    RefuseLfsPointer(bytes);
  } catch (const Error&) {
    return true;  // Reading the case names it.
  }
  return StartsLikeProtobuf(bytes) || StartsLikeText(bytes);
}

bool HasDataExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".pb", ".npy", ".npz"});
}

bool HasForeignDataExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".bin", ".csv", ".dat", ".gz", ".h5", ".mat", ".pbtxt", ".pkl",
                                     ".pt", ".pth", ".raw", ".safetensors"});
}

bool NamesARole(std::string_view name) {
  const std::string lower = Lowercase(name);
  for (const char* word : {"input", "output", "expected", "golden"}) {
    if (lower.find(word) != lower.npos) return true;
  }
  return IsAmong(std::string_view(lower).substr(0, lower.find_first_of("._-0123456789")),
                 {"in", "out", "ref", "result"});
}

bool MayBeData(std::string_view name) {
  return HasDataExtension(name) || (HasForeignDataExtension(name) && NamesARole(name));
}

std::optional<uint32_t> DataSetNumber(std::string_view name) {
  const std::string lower = Lowercase(name);
  if (!lower.ends_with(".npz")) return NumberIn(lower, kDataSetPrefix, "");
  return NumberIn(lower, lower.starts_with(kDataSetPrefix) ? kDataSetPrefix : "test_data_", ".npz");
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
    } else if (HasModelExtension(name)) {
      models.push_back(name);
    } else {
      const bool data = MayBeData(name);
      layout.has_loose_data |= data;
      has_inputs |= data && Lowercase(name).starts_with("input");
      has_outputs |= data && Lowercase(name).starts_with("output");
      if (!NamesARole(name) && !IsBackup(name)) other_files.push_back(&entry);
    }
  }
  DropTextBesideModels(models);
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
  }
  return layout;
}

}  // namespace assay
