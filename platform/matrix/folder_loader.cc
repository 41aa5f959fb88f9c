#include "assay/matrix/folder_loader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/matrix/case_layout.h"
#include "assay/matrix/data_recognizer.h"
#include "assay/matrix/folder_files.h"
#include "assay/matrix/model_forms.h"
#include "assay/matrix/user_files.h"

namespace assay {
namespace {

constexpr char kWhereDataGoes[] = "data sets are folders named test_data_set_N";

// Such as input_0.pb~, #input_0.pb# or test_data_set_0.zip, beside its original.
bool IsACopy(const std::string& name, const std::vector<FolderEntry>& entries) {
  const std::string_view bare = std::string_view(name).substr(name.starts_with('#'));
  return std::ranges::any_of(entries, [&](const FolderEntry& other) {
    return bare.size() > other.name.size() && bare.starts_with(other.name) &&
           std::string_view(".~#:").find(bare[other.name.size()]) != bare.npos;
  });
}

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
    const auto judges = [](const StoredSet& stored) { return stored.set.outputs.has_value(); };
    const std::vector<std::string> loose =
        LooseData(!sets.empty() && std::ranges::all_of(sets, judges));
    if (!loose.empty()) {
      if (!sets.empty()) throw NotRead(loose[0], "move it into a data set, or away from the model");
      sets.push_back(ReadLooseSet(loose));
    }
    if (!std::ranges::all_of(sets, judges)) RefuseOtherTensors(loose);
    RefuseMisnamedSets(/*has_sets=*/!sets.empty(), loose);
    return sets;
  }

  // One of several models has only the files that are named after it.
  std::vector<StoredSet> LoadAmongOtherModels() {
    std::vector<std::string> own = files_.PossibleOwnData();
    std::erase_if(own, [&](const std::string& path) { return !recognizer_.LooksLikeData(path); });
    std::vector<StoredSet> sets;
    if (!own.empty()) sets.push_back(ReadLooseSet(own));
    if (!sets.empty() && sets[0].set.outputs) return sets;
    for (const std::string& path : files_.PossibleSharedData()) {
      if (!recognizer_.MayBeShared(path)) continue;
      throw NotRead(path,
                    StrCat("it could be for any model in the folder; give each model a folder "
                           "of its own, or start the names of its files with ",
                           StemOf(files_.model_path()), "_"));
    }
    const std::string stem(StemOf(files_.model_path()));
    if (std::ranges::binary_search(entries_, stem, {}, &FolderEntry::name) &&
        RolesBelow(stem, /*depth=*/2, {}).outputs)
      throw NotRead(Join(folder_, stem), "move the model into that folder");
    return sets;
  }

 private:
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
    // Folders first: old downloads have both kinds under the same numbers.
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
      (IsAlwaysData(folder, path) || recognizer_.RolesOf(path).any() ? paths : others)
          .push_back(path);
    }
    StoredSet stored = reader_.Read(folder, paths);
    if (stored.set.outputs) return stored;

    // The oracle would judge this set, so whatever else it holds may be its outputs.
    for (const std::string& path : others) {
      const bool is_a_tensor = IsReadAsData(path) || HasForeignDataExtension(path);
      if (is_a_tensor ? !files_.IsPartOfAModel(path) : recognizer_.HasSizeOfAPort(path))
        throw NotRead(path, kHowToNameData);
    }
    for (const FolderEntry& entry : entries) {
      const std::string path = Join(folder, entry.name);
      if (IsHidden(entry.name) || IsACopy(entry.name, entries)) continue;
      const auto is_inside = [&](const std::string& read) { return read.starts_with(path + "/"); };
      if (IsFolder(folder, entry) ? std::ranges::none_of(paths, is_inside)
                                  : !MayHoldData(entry.name) && PartsOf(entry.name).output == true)
        throw NotRead(path, kHowToNameData);
    }
    return stored;
  }

  // Beside a model that merely lies in a folder, files of data may be for something else. Once the
  // data sets are whole, so may any that names neither outputs nor a certain input.
  std::vector<std::string> LooseData(bool sets_are_whole) {
    std::vector<std::string> paths;
    bool meant = is_a_case_;
    for (const std::string& path : files_.PossibleOwnData()) {
      if (IsEvidence(path) || files_.IsPartOfTheModel(path)) continue;
      if (sets_are_whole) {
        const Roles roles = recognizer_.RolesOf(path);
        if (roles.outputs || roles.exact) return {path};
      } else if (IsAlwaysData(folder_, path)) {
        meant = meant || recognizer_.RolesOf(path).any();
        paths.push_back(path);
      } else if (recognizer_.LooksLikeData(path)) {
        meant = true;
        paths.push_back(path);
      }
    }
    if (!meant) paths.clear();
    return paths;
  }

  // Beside stored inputs that have no outputs, any file in a format for tensors may be those
  // outputs.
  void RefuseOtherTensors(const std::vector<std::string>& read) {
    for (const std::string& path : files_.PossibleOwnData()) {
      if ((HasRawExtension(path) || HasForeignDataExtension(path)) &&
          !std::ranges::binary_search(read, path) && AdviceForExtension(path).empty() &&
          recognizer_.MayBeATensor(path))
        throw NotRead(path, kHowToNameData);
    }
  }

  // Outputs in other subfolders may be for something else, unless all here is meant for the case
  // or there are inputs for them. `read` has the sorted paths of the loose data.
  void RefuseMisnamedSets(bool has_sets, const std::vector<std::string>& read) {
    bool meant = is_a_case_ || has_sets;
    std::string with_outputs;
    for (const FolderEntry& entry : entries_) {
      const std::string& name = entry.name;
      if (IsHidden(name) || DataSetNumber(name) || HasModelExtension(name)) continue;
      const bool misnamed = IsMeantAsADataSet(name);
      if ((!misnamed && !IsFolder(folder_, entry)) || IsACopy(name, entries_)) continue;
      if (misnamed) throw NotRead(Join(folder_, name), kWhereDataGoes);
      const Roles roles = RolesBelow(name, /*depth=*/2, read);
      meant |= roles.inputs;
      if (roles.outputs && with_outputs.empty()) with_outputs = name;
    }
    if (meant && !with_outputs.empty()) throw NotRead(Join(folder_, with_outputs), kWhereDataGoes);
  }

  // Of the data in a subfolder that has no model of its own. It may be a large collection, so this
  // opens a few files, and enters a few folders.
  Roles RolesBelow(const std::string& relative, int depth, const std::vector<std::string>& read) {
    constexpr int kMostToOpen = 16;
    const std::string folder = Join(folder_, relative);
    const std::string words = Lowercase(relative);
    const auto says = [&](const char* word) { return words.find(word) != words.npos; };
    Roles roles;
    int files = 0;
    int folders = 0;
    try {
      std::vector<FolderEntry> entries = files_.Entries(folder);
      if (KindOfResults(folder, entries) != ResultsKind::kNone) return {};
      DropDeviceOutputs(folder, entries);
      for (const FolderEntry& entry : entries) {
        const std::string& name = entry.name;
        const std::string path = Join(folder, name);
        if (HasModelExtension(name) || (Lowercase(StemOf(name)) == "model" && IsAModel(path)))
          return {};
        if (!MayHoldData(name) || std::ranges::binary_search(read, path)) continue;
        if (IsFolder(folder, entry)) {
          if (depth > 1 && ++folders <= kMostToOpen)
            roles.Add(RolesBelow(Join(relative, name), depth - 1, read));
          continue;
        }
        const Roles named = recognizer_.RolesOfName(recognizer_.NameOf(path));
        if (!IsReadAsData(name)) {
          const bool suspect = named.exact || (named.any() && HasForeignDataExtension(name));
          if (suspect && !RepeatsAFileOf(read, path)) roles.Add(recognizer_.RolesOf(path));
          continue;
        }
        const bool opens = !HoldsSeveralTensors(name) || ++files <= kMostToOpen;
        const Roles own = opens ? recognizer_.RolesOf(path) : named;
        roles.Add(own);
        if (own.any() || HasDataExtension(name) || recognizer_.HasSizeOfAPort(path))
          roles.Add({says("input"), says("output") || says("expected") || says("golden")});
      }
    } catch (const Error&) {
      return {};  // It need not be this case's.
    }
    return roles;
  }

  // As golden.txt does beside golden.bin.
  static bool RepeatsAFileOf(const std::vector<std::string>& read, const std::string& path) {
    const std::string start = path.substr(0, path.size() - ExtensionOf(path).size()) + ".";
    return std::ranges::any_of(read,
                               [&](const std::string& other) { return other.starts_with(start); });
  }

  const std::string folder_;
  // Whether the case has the folder's name, so that all in the folder is meant for it.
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
