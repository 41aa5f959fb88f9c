#include "assay/matrix/case_source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/cell.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuitePrefix = "onnx:";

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
  const char* chosen = std::getenv("ASSAY_ONNX_TEST_DATA");
  const fs::path root = fs::absolute(chosen && *chosen ? chosen : ASSAY_ONNX_TEST_DATA);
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

std::vector<fs::path> Entries(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    entries.push_back(at->path());
  }
  if (error) throw InvalidInput(folder.string(), ": ", error.message());
  std::ranges::sort(entries);
  return entries;
}

bool IsModel(const fs::path& path) {
  return path.extension() == ".onnx" || path.extension() == ".onnxtxt";
}

uint64_t SizeOf(const fs::path& file) {
  std::error_code error;
  const uint64_t size = fs::file_size(file, error);
  return error ? 0 : size;
}

struct Found {
  CaseSource source;
  // What the name is taken from: the folder, or the file without its extension.
  fs::path stem;
};

class Search {
 public:
  void AddArgument(const std::string& argument) {
    if (argument.starts_with(kSuitePrefix)) {
      for (const fs::path& folder : SuiteFolders(argument)) AddFolder(folder, argument);
      return;
    }
    const fs::path path = AbsoluteArgument(argument);
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw InvalidInput(argument, ": ", error.message());
    if (fs::is_directory(status)) {
      if (!AddFolder(path, "")) {
        throw InvalidInput(argument,
                           ": there is no .onnx or .onnxtxt file in or below this folder");
      }
    } else if (IsModel(path)) {
      AddCase(path, "", "");
    } else {
      throw InvalidInput(argument, ": a case is a folder, or a .onnx or .onnxtxt file");
    }
  }

  std::vector<Found> found;

 private:
  // Returns whether the folder has any case, even one that was found before.
  bool AddFolder(const fs::path& folder, const std::string& suite) {
    std::error_code ignored;
    const auto [visit, first] = folders_.emplace(fs::canonical(folder, ignored), false);
    if (!first) return visit->second;

    std::vector<fs::path> models;
    std::vector<fs::path> subfolders;
    bool has_data = false;
    for (const fs::path& entry : Entries(folder)) {
      const std::string name = entry.filename();
      has_data |= name.starts_with(kDataSetPrefix);
      if (name.starts_with('.') || name.starts_with(kDataSetPrefix)) continue;
      if (fs::is_directory(entry, ignored)) {
        // An earlier run's failures are cases only for whoever asks for them.
        const bool is_output =
            fs::exists(entry / "run.json", ignored) && fs::exists(entry / "results.jsonl", ignored);
        if (!is_output) subfolders.push_back(entry);
      } else if (IsModel(entry)) {
        models.push_back(entry);
      }
    }
    // Text beside a model of the same name is for reading.
    std::erase_if(models, [&](fs::path model) {
      return model.extension() == ".onnxtxt" &&
             fs::exists(model.replace_extension(".onnx"), ignored);
    });

    const auto named = std::ranges::find(models, fs::path("model"), &fs::path::stem);
    if (has_data || (named != models.end() && models.size() == 1)) {
      // If the model is missing, reading the case says so.
      fs::path model = named != models.end() ? *named : folder / "model.onnx";
      if (models.size() == 1) model = models[0];
      AddCase(model, folder, suite);
      std::erase(models, model);
      visit->second = true;
    }
    for (const fs::path& model : models) AddCase(model, "", suite);
    visit->second |= !models.empty();
    for (const fs::path& subfolder : subfolders) visit->second |= AddFolder(subfolder, suite);
    return visit->second;
  }

  void AddCase(const fs::path& model, const fs::path& folder, const std::string& suite) {
    // Two links to one model are two cases, as in Bazel's runfiles; two ways to one folder are not.
    std::error_code ignored;
    if (!models_.insert(fs::canonical(model.parent_path(), ignored) / model.filename()).second)
      return;
    const fs::path own = folder.empty() ? model : folder;
    CaseSource source{.model_path = model,
                      .folder = folder,
                      .argument = suite.empty() ? own.string() : suite,
                      .bytes = SizeOf(model),
                      .placeholder_weights = suite == "onnx:models"};
    if (!folder.empty()) source.bytes += SizeOf(folder / "test_data_set_0/input_0.pb");
    found.push_back(
        {std::move(source), folder.empty() ? fs::path(model).replace_extension() : folder});
  }

  std::map<fs::path, bool> folders_;
  std::set<fs::path> models_;
};

// The last `depth` parts of the path, or all that it has.
std::string Tail(const fs::path& path, size_t depth) {
  const fs::path relative = path.relative_path();
  std::vector<std::string> parts(relative.begin(), relative.end());
  if (depth < parts.size()) parts.erase(parts.begin(), parts.end() - depth);
  return StrJoin(parts, "/");
}

void AssignNames(std::vector<Found>& cases) {
  std::vector<size_t> depths(cases.size(), 1);
  for (bool deeper = true; std::exchange(deeper, false);) {
    std::map<std::string, std::vector<size_t>> by_name;
    for (size_t i = 0; i < cases.size(); ++i) by_name[Tail(cases[i].stem, depths[i])].push_back(i);
    for (const auto& [name, sharers] : by_name) {
      const auto same_stem = [&](size_t i) { return cases[i].stem == cases[sharers[0]].stem; };
      if (std::ranges::all_of(sharers, same_stem)) continue;
      for (const size_t i : sharers) ++depths[i];
      deeper = true;
    }
  }

  // No folder tells x.onnx from x.onnxtxt, or a-b from a_b once they are in a cell's name.
  std::set<std::string> natural;
  for (size_t i = 0; i < cases.size(); ++i) {
    cases[i].source.name = Tail(cases[i].stem, depths[i]);
    natural.insert(CellNamePart(cases[i].source.name));
  }
  std::set<std::string> taken;
  for (size_t i = 0; i < cases.size(); ++i) {
    CaseSource& source = cases[i].source;
    const std::string base = source.name;
    for (int number = 2; taken.contains(CellNamePart(source.name)); ++number) {
      const std::string numbered = StrCat(base, "_", number);
      if (!natural.contains(CellNamePart(numbered))) source.name = numbered;
    }
    taken.insert(CellNamePart(source.name));
    if (depths[i] > 1 || source.name != base) source.argument.clear();
  }
}

}  // namespace

std::string AbsoluteArgument(const std::string& argument) {
  if (argument.starts_with(kSuitePrefix)) return argument;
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
  Search search;
  for (const std::string& argument : arguments) search.AddArgument(argument);
  AssignNames(search.found);
  std::vector<CaseSource> cases;
  for (Found& found : search.found) cases.push_back(std::move(found.source));
  return cases;
}

std::vector<Numbered> NumberedEntries(const std::string& folder, std::string_view prefix,
                                      std::string_view suffix) {
  std::vector<Numbered> entries;
  for (const fs::path& path : Entries(folder)) {
    const std::string name = path.filename();
    if (!name.starts_with(prefix) || !name.substr(prefix.size()).ends_with(suffix)) continue;
    const std::string digits =
        name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
    if (const auto number = ParseNumber<uint32_t>(digits)) entries.push_back({*number, path});
  }
  std::ranges::stable_sort(entries, {}, &Numbered::number);
  return entries;
}

}  // namespace assay
