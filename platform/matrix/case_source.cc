#include "assay/matrix/case_source.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/matrix/cell.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

fs::path OnnxTestData() {
  if (const char* chosen = std::getenv("ASSAY_ONNX_TEST_DATA"); chosen && *chosen)
    return fs::absolute(chosen);
  // An installed program is in lib/assay.
  const fs::path installed =
      fs::path(ExecutablePath() + "/../../../share/assay/onnx").lexically_normal();
  std::error_code ignored;
  return fs::exists(installed, ignored) ? installed : ASSAY_ONNX_TEST_DATA;
}

std::vector<fs::path> SuiteFolders(const std::string& suite) {
  const std::map<std::string, std::vector<std::string>> suites = {
      {"onnx:models", {"light"}},
      {"onnx:node", {"node"}},
      {"onnx:pytorch", {"pytorch-converted", "pytorch-operator"}},
      {"onnx:simple", {"simple"}}};
  if (!suites.contains(suite)) {
    std::vector<std::string> names;
    for (const auto& [name, folders] : suites) names.push_back(name);
    throw InvalidInput(UnknownName("suite", suite, names));
  }
  const fs::path root = OnnxTestData();
  std::vector<fs::path> folders;
  for (const std::string& folder : suites.at(suite)) {
    std::error_code ignored;
    if (!fs::is_directory(folders.emplace_back(root / folder), ignored)) {
      throw Unavailable(suite, ": ", folders.back().string(),
                        " is missing; set ASSAY_ONNX_TEST_DATA to ONNX's backend/test/data folder");
    }
  }
  return folders;
}

// Paths are kept as plain strings throughout: a million of fs::path would take a gigabyte.
std::string Join(const std::string& folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  return std::move(((path += folder) += folder.ends_with('/') ? "" : "/") += name);
}

bool IsModel(std::string_view path) {
  return path.ends_with(".onnx") || path.ends_with(".onnxtxt");
}

// Zeros if there is nothing.
struct stat StatusOf(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

bool HoldsARun(const std::string& folder) {
  return StatusOf(folder + "/run.json").st_mode != 0 &&
         StatusOf(folder + "/results.jsonl").st_mode != 0;
}

// All pieces of a file but its last must be whole words.
uint64_t AddBytes(uint64_t hash, std::string_view bytes) {
  const auto add = [&](uint64_t word) {
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 32)) * 0x94d049bb133111eb;
    hash ^= hash >> 29;
  };
  for (uint64_t word = 0; bytes.size() >= sizeof(word); bytes.remove_prefix(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    add(word);
  }
  uint64_t last = 0;
  if (bytes.copy(reinterpret_cast<char*>(&last), sizeof(last)) > 0) add(last);
  return hash;
}

// Starting from its size. Whatever cannot be read is 0: it is its own cells' error.
uint64_t HashOfFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  uint64_t hash = status.st_size;
  char bytes[65536];
  for (off_t at = 0; at < status.st_size; at += sizeof(bytes)) {
    const ssize_t size = pread(file.get(), bytes, sizeof(bytes), at);
    if (size <= 0) break;
    hash = AddBytes(hash, {bytes, static_cast<size_t>(size)});
  }
  return hash;
}

class Search {
 public:
  void AddArgument(const std::string& argument) {
    if (IsBuiltInSuite(argument)) {
      for (const fs::path& folder : SuiteFolders(argument))
        AddFolder(folder, RealPath(folder), argument);
      return;
    }
    const fs::path path = AbsoluteArgument(argument);
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw InvalidInput(argument, ": ", error.message());
    if (fs::is_directory(status)) {
      // An output folder without cases of its own stands for its failures.
      const std::string failures = Join(path, "failures");
      if (!AddFolder(path, RealPath(path), "") &&
          !(HoldsARun(path) && S_ISDIR(StatusOf(failures).st_mode) &&
            AddFolder(failures, RealPath(failures), ""))) {
        throw InvalidInput(argument,
                           ": there is no .onnx or .onnxtxt file in or below this folder");
      }
    } else if (IsModel(path.string())) {
      AddCase(path.parent_path(), path.filename(), false, "",
              folders_[RealPath(path.parent_path())]);
    } else {
      throw InvalidInput(argument, ": a case is a folder, or a .onnx, .onnxtxt or .toml file");
    }
  }

  std::vector<CaseSource> found;

 private:
  struct Folder {
    bool searched = false;
    bool has_case = false;
    // Two links to one model are two cases, as in Bazel's runfiles; two ways to one folder are not.
    std::set<std::string> models;
  };

  static std::string RealPath(const std::string& path) {
    std::error_code ignored;
    return fs::canonical(path, ignored);
  }

  // Returns whether the folder has any case, even one that was found before.
  bool AddFolder(const std::string& path, const std::string& real_path, const std::string& suite) {
    Folder& folder = folders_[real_path];
    if (std::exchange(folder.searched, true)) return folder.has_case;

    std::vector<std::string> models;
    std::vector<const FolderEntry*> subfolders;
    bool has_data = false;
    const std::vector<FolderEntry> entries = EntriesIn(path);
    for (const FolderEntry& entry : entries) {
      const std::string& name = entry.name;
      has_data |= name.starts_with(kDataSetPrefix);
      if (name.starts_with('.') || name.starts_with(kDataSetPrefix)) continue;
      if (entry.kind == FolderEntry::kFolder ||
          (entry.kind == FolderEntry::kOther && S_ISDIR(StatusOf(Join(path, name)).st_mode))) {
        // An earlier run's failures are cases only for whoever asks for them.
        if (name != "failures" || !HoldsARun(path)) subfolders.push_back(&entry);
      } else if (IsModel(name)) {
        // Text beside a model of the same name is for reading.
        const bool beside = name.ends_with("txt") &&
                            std::ranges::binary_search(entries, name.substr(0, name.size() - 3), {},
                                                       &FolderEntry::name);
        if (!beside) models.push_back(name);
      }
    }

    const auto named = std::ranges::find_if(models, [](const std::string& name) {
      return name == "model.onnx" || name == "model.onnxtxt";
    });
    if (has_data || (named != models.end() && models.size() == 1)) {
      // If the model is missing, reading the case says so.
      std::string model = named != models.end() ? *named : "model.onnx";
      if (models.size() == 1) model = models[0];
      AddCase(path, model, true, suite, folder);
      std::erase(models, model);
    }
    for (const std::string& model : models) AddCase(path, model, false, suite, folder);
    for (const FolderEntry* entry : subfolders) {
      const std::string inner = Join(path, entry->name);
      const bool plain = entry->kind == FolderEntry::kFolder && !real_path.empty();
      folder.has_case |=
          AddFolder(inner, plain ? Join(real_path, entry->name) : RealPath(inner), suite);
    }
    return folder.has_case;
  }

  void AddCase(const std::string& path, const std::string& model, bool owns_folder,
               const std::string& suite, Folder& folder) {
    folder.has_case = true;
    if (!folder.models.insert(model).second) return;
    CaseSource& source = found.emplace_back(
        CaseSource{.model_path = Join(path, model), .suite = suite, .owns_folder = owns_folder});
    source.bytes = StatusOf(source.model_path).st_size;
    if (owns_folder) source.bytes += StatusOf(path + "/test_data_set_0/input_0.pb").st_size;
  }

  // By real path.
  std::map<std::string, Folder> folders_;
};

// The last `depth` parts, or all, of the case's folder, or of its file without the extension.
std::string_view Tail(const CaseSource& source, size_t depth) {
  std::string_view stem = source.model_path;
  stem = stem.substr(0, stem.rfind(source.owns_folder ? '/' : '.'));
  size_t slash = stem.size();
  for (; depth > 0 && slash > 0; --depth) slash = stem.rfind('/', slash - 1);
  return stem.substr(std::min(slash + 1, stem.size()));
}

void AssignNames(std::vector<CaseSource>& cases) {
  std::vector<size_t> depths(cases.size(), 1);
  for (bool deeper = true; std::exchange(deeper, false);) {
    std::multimap<std::string_view, size_t> by_name;
    for (size_t i = 0; i < cases.size(); ++i) by_name.emplace(Tail(cases[i], depths[i]), i);
    for (auto first = by_name.begin(), end = first; first != by_name.end(); first = end) {
      bool one_stem = true;
      for (; end != by_name.end() && end->first == first->first; ++end)
        one_stem &= Tail(cases[end->second], SIZE_MAX) == Tail(cases[first->second], SIZE_MAX);
      for (auto sharer = first; !one_stem && sharer != end; ++sharer) ++depths[sharer->second];
      deeper |= !one_stem;
    }
  }

  // No folder tells x.onnx from x.onnxtxt, or a-b from a_b once they are in a cell's name.
  std::set<std::string> taken;
  std::vector<size_t> clashing;
  for (size_t i = 0; i < cases.size(); ++i) {
    cases[i].name = Tail(cases[i], depths[i]);
    cases[i].named_alone = depths[i] == 1;
    if (!taken.insert(CellNamePart(cases[i].name)).second) clashing.push_back(i);
  }
  for (const size_t i : clashing) {
    int number = 2;
    while (!taken.insert(CellNamePart(StrCat(cases[i].name, "_", number))).second) ++number;
    cases[i].name += StrCat("_", number);
    cases[i].named_alone = false;
  }
}

std::vector<CaseSource> SearchAll(const std::vector<std::string>& arguments) {
  Search search;
  for (const std::string& argument : arguments) search.AddArgument(argument);
  return std::move(search.found);
}

}  // namespace

std::string CaseSource::folder() const {
  return owns_folder ? model_path.substr(0, std::max<size_t>(model_path.rfind('/'), 1)) : "";
}

std::string CaseSource::argument() const {
  if (!named_alone) return "";
  if (!suite.empty()) return suite;
  return owns_folder ? folder() : model_path;
}

uint64_t DigestOfCase(const CaseSource& source) { return CaseFiles(source).Digest(); }

const std::vector<FolderEntry>& CaseFiles::Entries(const std::string& folder) {
  const auto found = entries_.find(folder);
  return found != entries_.end() ? found->second
                                 : entries_.emplace(folder, EntriesIn(folder)).first->second;
}

std::string CaseFiles::Read(const std::string& path) {
  std::string contents = ReadFile(path);
  hashes_[path] = AddBytes(contents.size(), contents);
  return contents;
}

uint64_t CaseFiles::AddFile(uint64_t digest, const std::string& path, bool is_folder) const {
  digest = DeriveSeed(digest, std::string_view(path).substr(path.rfind('/')));
  const auto read = hashes_.find(path);
  return Rng(digest ^ (read != hashes_.end() ? read->second
                       : is_folder           ? 0
                                             : HashOfFile(path)))
      .Next();
}

uint64_t CaseFiles::Digest() {
  uint64_t digest = AddFile(DeriveSeed(0, source_.name), source_.model_path);
  const std::string folder = source_.folder();
  if (folder.empty()) return digest;
  try {
    // Not the whole folder, which may hold other cases, or the run's own output.
    for (const auto& [name, kind] : Entries(folder)) {
      if (name != "data.json" && name != "config.txt" && !name.starts_with("test_data_")) continue;
      const std::string entry = Join(folder, name);
      digest = AddFile(digest, entry, kind == FolderEntry::kFolder);
      if (!name.starts_with(kDataSetPrefix)) continue;
      for (const FolderEntry& file : Entries(entry)) {
        if (!file.name.starts_with('.')) digest = AddFile(digest, Join(entry, file.name));
      }
    }
  } catch (const Error&) {
    return ~digest;  // Loading the case says what is wrong.
  }
  return digest;
}

bool IsBuiltInSuite(std::string_view argument) { return argument.starts_with("onnx:"); }

std::string AbsoluteArgument(const std::string& argument) {
  if (IsBuiltInSuite(argument)) return argument;
  if (argument.empty()) throw InvalidInput("a path is empty");
  // Only the file system knows where ".." leads after a link. Other links keep their own names.
  fs::path path;
  for (const fs::path& part : fs::absolute(argument)) {
    std::error_code error;
    if (part == "..") {
      const fs::path parent = fs::canonical(path / part, error);
      path = error ? path / part : parent;
    } else if (!part.empty() && part != ".") {
      path /= part;
    }
  }
  return path;
}

std::vector<CaseSource> FindCases(const std::vector<std::string>& arguments) {
  std::vector<CaseSource> cases = SearchAll(arguments);
  AssignNames(cases);
  return cases;
}

// A run lists several folders for each case, and std::filesystem takes twice the system calls.
std::vector<FolderEntry> EntriesIn(const std::string& folder) {
  const Descriptor file(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (file.get() < 0) throw InvalidInput(folder, ": ", SystemErrorText());
  std::vector<FolderEntry> entries;
  alignas(dirent64) char buffer[32768];
  while (const ssize_t size = getdents64(file.get(), buffer, sizeof(buffer))) {
    if (size < 0) throw InvalidInput(folder, ": ", SystemErrorText());
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + at);
      const std::string_view name = buffer + at + offsetof(dirent64, d_name);
      at += entry->d_reclen;
      if (name == "." || name == "..") continue;
      entries.push_back({std::string(name), entry->d_type == DT_REG   ? FolderEntry::kFile
                                            : entry->d_type == DT_DIR ? FolderEntry::kFolder
                                                                      : FolderEntry::kOther});
    }
  }
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::optional<uint32_t> NumberIn(std::string_view name, std::string_view prefix,
                                 std::string_view suffix) {
  if (!name.starts_with(prefix) || !name.substr(prefix.size()).ends_with(suffix))
    return std::nullopt;
  return ParseNumber<uint32_t>(
      name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
}

std::vector<Numbered> NumberedEntries(const std::string& folder,
                                      const std::vector<FolderEntry>& all, std::string_view prefix,
                                      std::string_view suffix) {
  std::vector<Numbered> entries;
  for (const FolderEntry& entry : all) {
    if (const auto number = NumberIn(entry.name, prefix, suffix))
      entries.push_back({*number, Join(folder, entry.name)});
  }
  std::ranges::stable_sort(entries, {}, &Numbered::number);
  return entries;
}

}  // namespace assay
