#include "assay/cases/case_source.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/test_list.h"
#include "assay/cases/user_files.h"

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

// Returns zeros if the path does not exist.
struct stat StatusOf(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

// This many bytes reach the mark of each format that AdviceForContents() knows.
constexpr size_t kBytesWithAMark = 512;

std::string AdviceForFile(const std::string& path) {
  const std::string advice = AdviceForExtension(path);
  return advice.empty() ? AdviceForContents(StartOfFile(path, kBytesWithAMark)) : advice;
}

// A shared library may be executable too.
bool IsProgram(const std::string& path) {
  return access(path.c_str(), X_OK) == 0 && ExtensionOf(path) != ".so" &&
         StartOfFile(path, SELFMAG) == ELFMAG;
}

// Returns why a search does not run a file that may be a model, or "" for any other file.
std::string WhyPassedOver(const std::string& folder, const std::string& name) {
  if (IsHidden(name) || IsBackup(name) || IsMeantAsADataSet(name)) return "";
  const std::string extension = ExtensionOf(name);
  const std::string path = Join(folder, name);
  const bool named_as_model =
      Lowercase(StemOf(name)) == "model" || Lowercase(name).find(".onnx") != name.npos;
  if (!named_as_model && NamesARole(name)) return "";
  if (std::string advice = AdviceForExtension(name); !advice.empty()) return advice;
  if (HasTextProtoExtension(name) || (named_as_model && extension == ".json"))
    return "it does not start like an ONNX model; give it as a case to see why";
  // A folder may hold a great many other files, which are not worth opening.
  if (HoldsSeveralTensors(name) || extension.ends_with("data") ||
      !(named_as_model || extension.empty() || extension == ".pb") || !MayHoldData(name))
    return "";
  if (StartsLikeAModel(path))
    return "it may be an ONNX model; give it as a case, or let its name end in .onnx";
  return AdviceForContents(StartOfFile(path, kBytesWithAMark));
}

class Search {
 public:
  void AddArgument(const std::string& argument) {
    if (IsBuiltInSuite(argument)) {
      for (const fs::path& folder : SuiteFolders(argument))
        AddFolder(folder, RealPath(folder), argument, /*named=*/true);
      return;
    }
    const fs::path path = AbsoluteArgument(argument);
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw InvalidInput(argument, ": ", error.message());
    if (fs::is_directory(status)) {
      AddNamedFolder(argument, path);
    } else if (IsProgram(path)) {
      // Only an argument names a program. A search never runs one that it finds.
      AddCase({.model_path = path, .program = std::make_shared<const TestList>()}, false,
              folders_[RealPath(path.parent_path())]);
    } else if (HasModelExtension(path.string()) || HasTextProtoExtension(path.string()) ||
               StartsLikeAModel(path)) {
      AddFile(path.parent_path(), path.filename());
    } else {
      const std::string advice = AdviceForFile(path);
      throw InvalidInput(
          argument, ": ",
          advice.empty() ? "a case is a folder, an ONNX model, a GoogleTest program or a .toml file"
                         : advice);
    }
  }

  // This maps a path to the reason.
  std::map<std::string, std::string> passed_over;
  std::vector<CaseSource> cases;
  // Each case is named after the part of its model's path that ends here: a folder or a stem.
  std::vector<size_t> name_ends;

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

  // The model gets the data that a search would give it, and any whose owner a search cannot tell.
  void AddFile(const std::string& path, const std::string& model) {
    const auto [known, is_new] = layouts_.try_emplace(path);
    FolderLayout& layout = known->second;
    if (is_new && access(path.c_str(), R_OK) == 0) layout = LayoutOf(path, EntriesIn(path));
    const bool owns = layout.owner ? layout.owner->empty() || StemOf(*layout.owner) == StemOf(model)
                                   : layout.models.empty() && layout.has_loose_data;
    AddCase({.model_path = Join(path, model), .owns_folder = owns}, false,
            folders_[RealPath(path)]);
  }

  // A folder with results, but without cases of its own, stands for its failures. If it has none,
  // it stands for the reduced cases of its triages, and the graphs that fuzzing has kept.
  void AddNamedFolder(const std::string& argument, const std::string& path) {
    const auto add = [&](const std::string& folder) {
      return AddFolder(folder, RealPath(folder), "", /*named=*/true);
    };
    saved_.clear();
    if (add(path)) return;
    const std::string failures = Join(path, "failures");
    if (KindOfResults(path, EntriesIn(path)) == ResultsKind::kOutputFolder &&
        S_ISDIR(StatusOf(failures).st_mode) && add(failures))
      return;
    bool has_case = false;
    for (const std::string& folder : std::exchange(saved_, {})) has_case |= add(folder);
    if (has_case) return;
    const auto first = passed_over.lower_bound(Join(path, ""));
    throw InvalidInput(argument, ": there is no .onnx or .onnxtxt file in or below this folder",
                       first == passed_over.end() || !first->first.starts_with(Join(path, ""))
                           ? ""
                           : StrCat("; passed over ", first->first, ": ", first->second));
  }

  void NoteFilesPassedOver(const std::string& path, const std::vector<FolderEntry>& entries,
                           const FolderLayout& layout) {
    for (const FolderEntry& entry : entries) {
      const std::string& name = entry.name;
      if (std::ranges::binary_search(layout.models, name) || IsFolder(path, entry)) continue;
      std::string why;
      if (!std::ranges::binary_search(layout.listings, name)) {
        why = WhyPassedOver(path, name);
      } else if (ExtensionOf(name) != ".onnxtxt") {  // Assay itself saves a listing so.
        why =
            "it is taken for another form of the model of the same name; give it as a case to run "
            "it";
      }
      if (!why.empty()) passed_over.emplace(Join(path, name), std::move(why));
    }
  }

  // A triage folder is Assay's only where Assay writes. A copy elsewhere is one of the user's
  // cases.
  ResultsKind KindOfOwnResults(const std::string& path,
                               const std::vector<FolderEntry>& entries) const {
    const ResultsKind kind = KindOfResults(path, entries);
    const bool is_copy = kind == ResultsKind::kTriageFolder &&
                         !triage_parents_.contains(path.substr(0, path.rfind('/'))) &&
                         std::ranges::count(entries, ".assay-lock", &FolderEntry::name) == 0;
    return is_copy ? ResultsKind::kNone : kind;
  }

  // Returns whether the folder has any case, even one that was found before. Assay's own results
  // are cases only for whoever has `named` their folder.
  bool AddFolder(const std::string& path, const std::string& real_path, const std::string& suite,
                 bool named) {
    Folder& folder = folders_[real_path];
    if (folder.searched) return folder.has_case;

    const std::vector<FolderEntry> entries = EntriesIn(path);
    const FolderLayout layout = LayoutOf(path, entries);
    const ResultsKind results = KindOfOwnResults(path, entries);
    if (results != ResultsKind::kNone)
      triage_parents_.insert({Join(path, "findings"), Join(path, "triage")});
    // Results may have been written into a folder of the user's own cases, which must still run.
    const auto is_assays = [&](const FolderEntry& subfolder) {
      return results != ResultsKind::kNone &&
             (IsAmong(subfolder.name, {"earlier", "failures", "from-shards", "graphs"}) ||
              (!named &&
               IsAmong(subfolder.name, {"findings", "reduced", "rerun", "shards", "triage"})));
    };
    if (results != ResultsKind::kNone && !named && layout.models.empty() &&
        std::ranges::all_of(layout.subfolders, is_assays)) {
      if (results == ResultsKind::kTriageFolder) saved_.push_back(path);
      if (!layout.subfolders.empty())
        passed_over.emplace(path,
                            "it holds Assay's own results; give it as a case to run what it holds");
      return false;
    }
    folder.searched = true;
    passed_over.erase(path);
    if (suite.empty()) NoteFilesPassedOver(path, entries, layout);
    if (layout.owner) {
      CaseSource source{
          .model_path = Join(path, *layout.owner), .suite = suite, .owns_folder = true};
      if (layout.has_data_sets)
        source.bytes = StatusOf(path + "/test_data_set_0/input_0.pb").st_size;
      AddCase(std::move(source), layout.is_a_case, folder);
    }
    for (const std::string& model : layout.models) {
      // If no model can be told to own the data, the only case is an error that names all models.
      if (!layout.owner || (!layout.owner->empty() && model != *layout.owner))
        AddCase({.model_path = Join(path, model), .suite = suite}, false, folder);
    }
    for (const auto& [name, kind] : layout.subfolders) {
      const std::string inner = Join(path, name);
      if (is_assays({name, kind})) {
        if (name == "graphs") saved_.push_back(inner);
        continue;
      }
      const bool plain = kind == FolderEntry::kFolder && !real_path.empty();
      const std::string real_inner = plain ? Join(real_path, name) : RealPath(inner);
      // A link to a folder above this one is a loop, and no reason to search beyond the argument.
      if (plain || !real_path.starts_with(Join(real_inner, "")))
        folder.has_case |= AddFolder(inner, real_inner, suite, /*named=*/false);
    }
    return folder.has_case;
  }

  void AddCase(CaseSource source, bool named_after_folder, Folder& folder) {
    folder.has_case = true;
    const std::string& path = source.model_path;
    const size_t slash = path.rfind('/');
    if (!folder.models.insert(path.substr(slash + 1)).second) return;
    source.bytes += StatusOf(path).st_size;
    name_ends.push_back(named_after_folder ? slash : slash + 1 + StemOf(path).size());
    cases.push_back(std::move(source));
  }

  // The key is the real path.
  std::map<std::string, Folder> folders_;
  // These are for the folders of the models that arguments name directly.
  std::map<std::string, FolderLayout> layouts_;
  // The search passed over these triage folders and fuzzed graphs below the latest argument.
  std::vector<std::string> saved_;
  // Assay writes a triage folder for each cause into these folders.
  std::set<std::string> triage_parents_;
};

// Returns the last `depth` parts of the path, or the whole path if it has fewer.
std::string_view Tail(std::string_view path, size_t depth) {
  size_t slash = path.size();
  for (; depth > 0 && slash > 0; --depth) slash = path.rfind('/', slash - 1);
  return path.substr(std::min(slash + 1, path.size()));
}

void AssignNames(std::vector<CaseSource>& cases, const std::vector<size_t>& name_ends) {
  const auto stem = [&](size_t i) {
    return std::string_view(cases[i].model_path).substr(0, name_ends[i]);
  };
  std::vector<size_t> depths(cases.size(), 1);
  for (bool deeper = true; std::exchange(deeper, false);) {
    std::multimap<std::string_view, size_t> by_name;
    for (size_t i = 0; i < cases.size(); ++i) by_name.emplace(Tail(stem(i), depths[i]), i);
    for (auto first = by_name.begin(), end = first; first != by_name.end(); first = end) {
      bool one_stem = true;
      for (; end != by_name.end() && end->first == first->first; ++end)
        one_stem &= stem(end->second) == stem(first->second);
      for (auto sharer = first; !one_stem && sharer != end; ++sharer) ++depths[sharer->second];
      deeper |= !one_stem;
    }
  }

  // No folder tells x.onnx from x.onnxtxt, or a-b from a_b once they are in a cell's name.
  std::set<std::string> taken;
  std::vector<size_t> clashing;
  for (size_t i = 0; i < cases.size(); ++i) {
    cases[i].name = Tail(stem(i), depths[i]);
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

// What the search remembers of folders is freed before names take their memory.
std::pair<std::vector<CaseSource>, std::vector<size_t>> SearchAll(
    const std::vector<std::string>& arguments, std::vector<std::string>* passed_over) {
  Search search;
  for (const std::string& argument : arguments) search.AddArgument(argument);
  if (passed_over != nullptr && !search.passed_over.empty()) {
    for (const CaseSource& source : search.cases) search.passed_over.erase(source.model_path);
    for (const auto& [path, why] : search.passed_over)
      passed_over->push_back(StrCat(path, ": ", why));
  }
  return {std::move(search.cases), std::move(search.name_ends)};
}

}  // namespace

std::string CaseSource::folder() const {
  return owns_folder ? model_path.substr(0, std::max<size_t>(model_path.rfind('/'), 1)) : "";
}

std::string CaseSource::argument() const {
  if (!named_alone) return "";
  if (!suite.empty()) return suite;
  return owns_folder && name != StemOf(model_path) ? folder() : model_path;
}

std::string CellNamePart(std::string_view text) {
  std::string part = Printable(text);
  const auto reserved = [](char c) {
    return std::string_view("-:*?\n\t").find(c) != std::string_view::npos;
  };
  std::ranges::replace_if(part, reserved, '_');
  return part;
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

std::vector<CaseSource> FindCases(const std::vector<std::string>& arguments,
                                  std::vector<std::string>* passed_over) {
  auto [cases, name_ends] = SearchAll(arguments, passed_over);
  AssignNames(cases, name_ends);
  return std::move(cases);
}

// A run lists several folders for each case, and std::filesystem takes twice the system calls.
std::vector<FolderEntry> EntriesIn(const std::string& folder) {
  const Descriptor file(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (file.get() < 0) throw InvalidInput(folder, ": ", SystemErrorText());
  std::vector<FolderEntry> entries;
  alignas(dirent64) char buffer[32768];
  // ext4 gives the last entry the highest offset there is, which saves asking for more.
  for (off64_t offset = 0; offset != INT64_MAX;) {
    const ssize_t size = getdents64(file.get(), buffer, sizeof(buffer));
    if (size == 0) break;
    if (size < 0) throw InvalidInput(folder, ": ", SystemErrorText());
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + at);
      const std::string_view name = buffer + at + offsetof(dirent64, d_name);
      at += entry->d_reclen;
      offset = entry->d_off;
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

}  // namespace assay
