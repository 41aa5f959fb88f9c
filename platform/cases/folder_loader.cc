#include "assay/cases/folder_loader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/cases/case_layout.h"
#include "assay/cases/data_recognizer.h"
#include "assay/cases/folder_files.h"
#include "assay/cases/subfolder_survey.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

constexpr char kWhereDataGoes[] = "data sets are folders named test_data_set_N";

bool HasOutputs(const StoredSet& stored) { return stored.set.outputs.has_value(); }

class FolderLoader {
 public:
  FolderLoader(const CaseSource& source, CaseFiles& files, const Model& model)
      : folder_(files.model_folder()),
        is_a_case_(source.owns_folder &&
                   StemOf(source.model_path) != source.name.substr(source.name.rfind('/') + 1)),
        files_(files),
        entries_(files.Entries(folder_)),
        graph_(model.graph()),
        recognizer_(files),
        reader_(files, model) {}

  std::vector<StoredSet> LoadOwnFolder() {
    std::vector<StoredSet> sets = LoadNumberedSets();
    std::vector<std::string> beside = files_.PossibleOwnData();
    std::erase_if(beside, [&](const std::string& path) {
      return IsEvidence(path) || files_.IsPartOfTheModel(path);
    });
    const std::vector<std::string> loose =
        LooseData(beside, !sets.empty() && std::ranges::all_of(sets, HasOutputs));
    if (!loose.empty()) {
      if (!sets.empty()) throw NotRead(loose[0], "move it into a data set, or away from the model");
      sets.push_back(ReadLooseSet(loose));
    }
    const bool has_outputs = !sets.empty() && std::ranges::all_of(sets, HasOutputs);
    if (!has_outputs) RefuseUnread(beside, loose, /*has_inputs=*/!sets.empty());
    for (const std::string& name : files_.MisnamedSets())
      throw NotRead(Join(folder_, name), kWhereDataGoes);
    RefuseOutputsBelow(/*has_inputs=*/!sets.empty(), has_outputs, loose);
    return sets;
  }

  // One of several models has only the files that are named after it.
  std::vector<StoredSet> LoadAmongOtherModels() {
    const std::vector<std::string> beside = files_.PossibleOwnData();
    std::vector<std::string> own = beside;
    std::erase_if(own, [&](const std::string& path) { return !MustBeRead(path); });
    std::vector<StoredSet> sets;
    if (!own.empty()) sets.push_back(ReadLooseSet(own));
    if (!sets.empty() && HasOutputs(sets[0])) return sets;
    RefuseUnread(beside, own, /*has_inputs=*/!sets.empty());
    for (const std::string& path : files_.PossibleSharedData()) {
      if (!recognizer_.MayBeShared(path)) continue;
      throw NotRead(path,
                    StrCat("it could be for any model in the folder; give each model a folder "
                           "of its own, or start the names of its files with ",
                           StemOf(files_.model_path()), "_"));
    }
    for (const std::string& name : files_.OtherSubfolders()) {
      for (const FileBelow& file : SurveySubfolder(files_, name)) {
        if (file.roles.outputs || file.fit == Fit::kExact)
          throw NotRead(Join(folder_, name), "move the model into that folder");
      }
    }
    return sets;
  }

 private:
  // Outputs, and files that are surely an input, must be read even where nothing is missing.
  bool MustBeRead(const std::string& path) {
    const Roles roles = recognizer_.RolesOf(path);
    return roles.outputs || roles.exact;
  }

  // The oracle would judge the case, so any file that looks like its data may be its outputs.
  void RefuseUnread(const std::vector<std::string>& paths, const std::vector<std::string>& read,
                    bool has_inputs) {
    for (const std::string& path : paths) {
      // Without inputs, a file such as calibration.npy is more often for something else.
      if (std::ranges::binary_search(read, path) ||
          (!has_inputs && HasDataExtension(path) && !recognizer_.RolesOf(path).any()))
        continue;
      if (recognizer_.LooksLikeData(path, has_inputs)) throw NotRead(path, kHowToNameData);
    }
  }

  // A saved failure has these beside the data that it is to be run on, and so may a copy of one.
  bool IsEvidence(const std::string& path) const {
    const std::string name = path.substr(path.rfind('/') + 1);
    return (NumberIn(name, "actual_", ".pb") || NumberIn(name, "oracle_", ".pb")) &&
           (files_.IsASavedFailure() || std::ranges::count(graph_.outputs, StemOf(name)) == 0);
  }

  StoredSet ReadLooseSet(const std::vector<std::string>& paths) {
    StoredSet stored = reader_.Read(paths.size() == 1 ? paths[0] : folder_, paths);
    stored.set.name = StrCat(kDataSetPrefix, 0);
    return stored;
  }

  std::vector<StoredSet> LoadNumberedSets() {
    // Folders come first, since old downloads have both kinds under the same numbers.
    std::map<std::pair<bool, int64_t>, std::string> names;
    for (const FolderEntry& entry : entries_) {
      const std::optional<uint32_t> number = DataSetNumber(entry.name);
      if (!number) continue;
      const auto [other, is_new] =
          names.try_emplace({HoldsSeveralTensors(entry.name), *number}, entry.name);
      if (!is_new) {
        throw InvalidInput(folder_, ": ", other->second, " and ", entry.name, " are both data set ",
                           *number);
      }
    }
    std::vector<StoredSet> sets;
    int64_t last = -1;
    for (const auto& [key, name] : names) {
      const std::string path = Join(folder_, name);
      sets.push_back(key.first ? reader_.Read(path, {path}) : LoadSetFolder(path));
      last = std::max(last + 1, key.second);
      sets.back().set.name = StrCat(kDataSetPrefix, last);
    }
    return sets;
  }

  StoredSet LoadSetFolder(const std::string& folder) {
    const std::vector<FolderEntry>& entries = files_.Entries(folder);
    std::vector<std::string> paths;
    std::vector<std::string> others;
    for (const std::string& name : PossibleDataIn(folder, entries)) {
      const std::string path = Join(folder, name);
      if (Lowercase(name) == kOnnxToleranceFile) throw NotRead(path, "move it beside the model");
      if (IsEvidence(path)) continue;
      (IsAlwaysData(folder, path) || MustBeRead(path) ? paths : others).push_back(path);
    }
    StoredSet stored = reader_.Read(folder, paths);
    if (stored.set.outputs) return stored;
    RefuseUnread(others, {}, /*has_inputs=*/true);
    for (const std::string& path : PossibleOutputsIn(folder, entries)) {
      const auto is_read = [&](const std::string& read) {
        return read == path || read.starts_with(path + "/");
      };
      if (std::ranges::none_of(paths, is_read) && !IsEvidence(path) && !files_.IsPartOfAModel(path))
        throw NotRead(path, kHowToNameData);
    }
    return stored;
  }

  // Beside a model that merely lies in a folder, files of data may be for something else. Once the
  // data sets are whole, so may any that names neither outputs nor a certain input.
  std::vector<std::string> LooseData(const std::vector<std::string>& beside, bool sets_are_whole) {
    std::vector<std::string> paths;
    bool meant = is_a_case_;
    for (const std::string& path : beside) {
      if (!sets_are_whole && IsAlwaysData(folder_, path)) {
        meant = meant || recognizer_.RolesOf(path).any();
        paths.push_back(path);
      } else if (MustBeRead(path)) {
        meant = true;
        paths.push_back(path);
      }
    }
    if (!meant) paths.clear();
    return paths;
  }

  // Outputs in other subfolders may be for something else, unless all here is meant for the case
  // or there are inputs for them. `read` has the sorted paths of the loose data.
  void RefuseOutputsBelow(bool has_inputs, bool has_outputs, const std::vector<std::string>& read) {
    std::vector<std::pair<std::string, FileBelow>> below;
    for (const std::string& name : files_.OtherSubfolders()) {
      for (FileBelow& file : SurveySubfolder(files_, name)) {
        if (RepeatsAFileOf(read, file.path)) continue;
        has_inputs |= file.roles.inputs;
        below.emplace_back(name, std::move(file));
      }
    }
    if (!has_inputs && !is_a_case_) return;
    for (const auto& [name, file] : below) {
      const bool fits = file.fit == Fit::kExact && (has_inputs || NamesARole(name));
      if (file.roles.outputs || (fits && !has_outputs)) {
        throw NotRead(Join(folder_, name), StrCat(file.path.substr(folder_.size() + 1),
                                                  " looks like an output, and ", kWhereDataGoes));
      }
    }
  }

  // Returns whether the file is read, or repeats one that is, as golden.txt repeats golden.bin.
  static bool RepeatsAFileOf(const std::vector<std::string>& read, const std::string& path) {
    const std::string start = path.substr(0, path.size() - ExtensionOf(path).size()) + ".";
    return std::ranges::any_of(read,
                               [&](const std::string& other) { return other.starts_with(start); });
  }

  const std::string folder_;
  // If the case has the folder's name, everything in the folder is meant for it.
  const bool is_a_case_;
  CaseFiles& files_;
  const std::vector<FolderEntry>& entries_;
  const Graph& graph_;
  DataRecognizer recognizer_;
  DataSetReader reader_;
};

}  // namespace

std::vector<StoredSet> LoadDataSets(const CaseSource& source, CaseFiles& files,
                                    const Model& model) {
  FolderLoader loader(source, files, model);
  return source.owns_folder ? loader.LoadOwnFolder() : loader.LoadAmongOtherModels();
}

}  // namespace assay
