#include "assay/matrix/case_data.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/limits.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/matrix/case_files.h"
#include "assay/matrix/case_layout.h"
#include "assay/matrix/data_set_reader.h"
#include "assay/matrix/user_files.h"
#include "assay/onnx/model_file.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

constexpr char kWhereDataGoes[] = "data sets are folders named test_data_set_N";

Model LoadModel(CaseFiles& files, const std::string& path) {
  Model model = files.ReadModel();
  try {
    Verify(model.graph());
    if (model.graph().outputs.empty()) throw InvalidInput("the graph has no outputs to check");
  } catch (const Error& error) {
    throw error.In(path);
  }
  return model;
}

// Such as input_0.pb~, #input_0.pb# or test_data_set_0.zip, beside its original.
bool IsACopy(const std::string& name, const std::vector<FolderEntry>& entries) {
  const std::string_view bare = std::string_view(name).substr(name.starts_with('#'));
  return std::ranges::any_of(entries, [&](const FolderEntry& other) {
    return bare.size() > other.name.size() && bare.starts_with(other.name) &&
           std::string_view(".~#:").find(bare[other.name.size()]) != bare.npos;
  });
}

// Reads the data of a case's folder, and refuses whatever is meant as data but would not be read.
class FolderLoader {
 public:
  FolderLoader(const CaseSource& source, CaseFiles& files, const Model& model)
      : folder_(source.folder()),
        is_a_case_(StemOf(source.model_path) != source.name.substr(source.name.rfind('/') + 1)),
        files_(files),
        entries_(files.Entries(folder_)),
        graph_(model.graph()),
        reader_(files, model) {}

  std::vector<StoredSet> Load() {
    std::vector<StoredSet> sets = LoadNumberedSets();
    const auto judges = [](const StoredSet& stored) { return stored.set.outputs.has_value(); };
    const std::vector<std::string> loose =
        LooseData(!sets.empty() && std::ranges::all_of(sets, judges));
    if (!loose.empty()) {
      if (!sets.empty()) throw NotRead(loose[0], "move it into a data set");
      sets.push_back(reader_.Read(folder_, loose));
      sets[0].set.name = StrCat(kDataSetPrefix, 0);
    }
    RefuseMisnamedSets(/*has_sets=*/!sets.empty());
    return sets;
  }

 private:
  bool IsASavedFailure() const {
    return std::ranges::count(entries_, "command.txt", &FolderEntry::name) > 0 &&
           std::ranges::count(entries_, "message.txt", &FolderEntry::name) > 0;
  }

  // A saved failure has these beside the data that it is to be run on, and so may a copy of one.
  bool IsEvidence(const std::string& name) const {
    return (NumberIn(name, "actual_", ".pb") || NumberIn(name, "oracle_", ".pb")) &&
           (IsASavedFailure() || std::ranges::count(graph_.outputs, StemOf(name)) == 0);
  }

  std::vector<StoredSet> LoadNumberedSets() {
    // Folders first: old downloads have both kinds under the same numbers.
    std::map<std::pair<bool, int64_t>, std::string> names;
    for (const FolderEntry& entry : entries_) {
      const std::optional<uint32_t> number = DataSetNumber(entry.name);
      if (!number) continue;
      const auto [other, is_new] =
          names.try_emplace({HasDataExtension(entry.name), *number}, entry.name);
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
    for (const FolderEntry& entry : entries) {
      if (Lowercase(entry.name) == kOnnxToleranceFile)
        throw NotRead(Join(folder, entry.name), "move it beside the model");
      if (!IsHidden(entry.name) && HasDataExtension(entry.name) && !IsEvidence(entry.name))
        paths.push_back(Join(folder, entry.name));
    }
    StoredSet stored = reader_.Read(folder, paths);
    if (stored.set.outputs) return stored;
    for (const FolderEntry& entry : entries) {
      const std::string& name = entry.name;
      if (IsHidden(name) || HasDataExtension(name) || IsACopy(name, entries)) continue;
      const std::string path = Join(folder, name);
      if (HasForeignDataExtension(name) || IsFolder(folder, entry) || reader_.RolesOf(path).any())
        throw NotRead(path, kHowToNameData);
    }
    return stored;
  }

  // Beside a model that merely lies in a folder, files of data may be for something else. So may
  // any but outputs, once the data sets are whole.
  std::vector<std::string> LooseData(bool sets_are_whole) {
    // There, they are what stubs have attached.
    if (IsASavedFailure()) return {};
    std::vector<std::string> paths;
    bool meant = is_a_case_ && !sets_are_whole;
    for (const FolderEntry& entry : entries_) {
      const std::string& name = entry.name;
      if (IsHidden(name) || !MayBeData(name) || DataSetNumber(name) || IsEvidence(name) ||
          files_.IsPartOfTheModel(name) || (!HasDataExtension(name) && IsACopy(name, entries_)))
        continue;
      const std::string path = Join(folder_, name);
      if (sets_are_whole && reader_.RolesOf(path).outputs) return {path};
      meant = meant || (!sets_are_whole && reader_.RolesOf(path).any());
      paths.push_back(path);
    }
    if (!meant) paths.clear();
    return paths;
  }

  // Outputs in other subfolders may be for something else, unless all here is meant for the case
  // or there are inputs for them.
  void RefuseMisnamedSets(bool has_sets) {
    bool meant = is_a_case_ || has_sets;
    std::string with_outputs;
    for (const FolderEntry& entry : entries_) {
      const std::string& name = entry.name;
      if (IsHidden(name) || DataSetNumber(name) || HasModelExtension(name)) continue;
      const bool misnamed = IsMeantAsADataSet(name);
      if ((!misnamed && !IsFolder(folder_, entry)) || IsACopy(name, entries_)) continue;
      if (misnamed) throw NotRead(Join(folder_, name), kWhereDataGoes);
      const Roles roles = RolesBelow(name, /*depth=*/2);
      meant |= roles.inputs;
      if (roles.outputs && with_outputs.empty()) with_outputs = name;
    }
    if (meant && !with_outputs.empty()) throw NotRead(Join(folder_, with_outputs), kWhereDataGoes);
  }

  // Of the data in a subfolder that has no model of its own. It may be a large collection, so this
  // opens one archive, and enters a few folders.
  Roles RolesBelow(const std::string& relative, int depth) {
    constexpr int kMostFolders = 16;
    const std::string folder = Join(folder_, relative);
    const std::string words = Lowercase(relative);
    const auto says = [&](const char* word) { return words.find(word) != words.npos; };
    Roles roles;
    int archives = 0;
    int folders = 0;
    try {
      for (const FolderEntry& entry : files_.Entries(folder)) {
        const std::string& name = entry.name;
        if (HasModelExtension(name)) return {};
        if (IsHidden(name)) continue;
        if (MayBeData(name)) {
          roles.Add({says("input"), says("output") || says("expected") || says("golden")});
          roles.Add(
              reader_.RolesOf(Join(folder, name), ExtensionOf(name) == ".npz" && ++archives == 1));
        } else if (depth > 1 && IsFolder(folder, entry) && ++folders <= kMostFolders) {
          roles.Add(RolesBelow(Join(relative, name), depth - 1));
        }
      }
    } catch (const Error&) {
      return {};  // It need not be this case's.
    }
    return roles;
  }

  const std::string folder_;
  // Whether the case has the folder's name, so that all in the folder is meant for it.
  const bool is_a_case_;
  CaseFiles& files_;
  const std::vector<FolderEntry>& entries_;
  const Graph& graph_;
  DataSetReader reader_;
};

std::vector<StoredSet> LoadOwnArchive(CaseFiles& files, const Model& model) {
  const std::string path = files.OwnArchive();
  DataSetReader reader(files, model);
  if (path.empty() || !reader.RolesOf(path).any()) return {};
  StoredSet stored = reader.Read(path, {path});
  stored.set.name = StrCat(kDataSetPrefix, 0);
  return {stored};
}

// An initializer is only its input's default. Where a data set gives another value, the input is
// fed, by the other sets too.
void FeedInitializedInputs(std::vector<StoredSet>& sets, Model& model) {
  const Graph& before = model.graph();
  std::set<std::string> fed;
  for (const StoredSet& stored : sets) {
    for (const auto& [name, value] : stored.initialized) {
      if (value != Value(before.constants.at(name))) fed.insert(name);
    }
  }
  if (fed.empty()) return;
  const Model changed = WithoutInitializers(model, fed);
  for (StoredSet& stored : sets) {
    std::vector<std::optional<Value>> inputs;
    size_t next = 0;
    for (const std::string& name : changed.graph().inputs) {
      inputs.push_back(
          fed.contains(name)
              ? stored.initialized.try_emplace(name, before.constants.at(name)).first->second
              : stored.set.inputs[next++]);
    }
    stored.set.inputs = std::move(inputs);
  }
  model = changed;
}

double CheckedBound(std::optional<double> bound, std::string_view key) {
  if (!bound || !std::isfinite(*bound) || *bound < 0)
    throw InvalidInput(key, " must be a number, 0 or more");
  return *bound;
}

std::optional<Tolerance> ParseDataJson(const std::string& text) {
  CheckNesting(text, Syntax::kJson);
  const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) throw InvalidInput("not a JSON object");
  for (const auto& item : json.items()) {
    const std::string& key = item.key();
    if (key != "rtol" && key != "atol" && Lowercase(key).find("tol") != key.npos)
      throw InvalidInput(UnknownName("key", key, {"atol", "rtol"}));
  }
  if (!json.contains("rtol") && !json.contains("atol")) return std::nullopt;
  const auto bound = [&](const char* key, double fallback) {
    if (!json.contains(key)) return fallback;
    return CheckedBound(
        json[key].is_number() ? std::optional(json[key].get<double>()) : std::nullopt, key);
  };
  return Tolerance{bound("rtol", Tolerance().rtol), bound("atol", Tolerance().atol)};
}

// ONNX Runtime's: a "key: value" on each line.
std::optional<Tolerance> ParseConfigTxt(const std::string& text) {
  std::optional<Tolerance> tolerance;
  for (const std::string& line : Split(text, '\n')) {
    const size_t colon = line.find(':');
    const std::string key = OneLine(line.substr(0, colon));
    const bool relative = key == "relative_per_sample_tolerance";
    if (!relative && key != "per_sample_tolerance") continue;
    if (!tolerance) tolerance.emplace();
    (relative ? tolerance->rtol : tolerance->atol) =
        CheckedBound(ParseNumber<double>(OneLine(line.substr(colon + 1))), key);
  }
  return tolerance;
}

std::optional<Tolerance> LoadTolerance(CaseFiles& files, const std::string& folder) {
  for (const auto& [name, parse] : {std::pair(+kOnnxToleranceFile, &ParseDataJson),
                                    std::pair(+kRuntimeToleranceFile, &ParseConfigTxt)}) {
    const FolderEntry* entry = FindEntry(folder, files.Entries(folder), name);
    if (entry == nullptr) continue;
    const std::string path = Join(folder, entry->name);
    const std::string bytes = files.Read(path);
    try {
      if (const std::optional<Tolerance> tolerance = parse(AsText(bytes))) return tolerance;
    } catch (const Error& error) {
      throw error.In(path);
    }
  }
  return std::nullopt;
}

void SaveValue(const Graph& graph, const std::string& name, const Value& value,
               const std::string& path) {
  WriteFile(path, SerializeValue(value, name, graph.TypeOf(name)));
}

}  // namespace

CaseData LoadCase(const CaseSource& source, uint64_t* digest) {
  CaseFiles files(source);
  CaseData data{LoadModel(files, source.model_path)};
  std::vector<StoredSet> sets = source.owns_folder ? FolderLoader(source, files, data.model).Load()
                                                   : LoadOwnArchive(files, data.model);
  FeedInitializedInputs(sets, data.model);
  for (StoredSet& stored : sets) data.data_sets.push_back(std::move(stored.set));
  // Beside any other model, files of those names may be for something else.
  if (source.owns_folder && (!sets.empty() || Lowercase(StemOf(source.model_path)) == "model"))
    data.tolerance = LoadTolerance(files, source.folder());
  if (data.data_sets.empty()) {
    data.data_sets.push_back({StrCat(kDataSetPrefix, 0),
                              std::vector<std::optional<Value>>(data.model.graph().inputs.size())});
  }
  if (digest) *digest = files.Digest();
  return data;
}

CaseFacts FactsOf(const Graph& graph) {
  std::set<std::string> operators;
  ForEachNode(graph, [&](const Node& node) { operators.insert(node.qualified_op()); });
  std::set<std::string> dtypes;
  for (const std::vector<std::string>* names : {&graph.inputs, &graph.outputs}) {
    for (const std::string& name : *names) {
      if (const Type type = graph.TypeOf(name); type.known()) dtypes.insert(ToString(type.dtype));
    }
  }
  return {{operators.begin(), operators.end()},
          {dtypes.begin(), dtypes.end()},
          graph.opsets.contains("") ? graph.opsets.at("") : 0};
}

void SaveCase(const CaseData& data, const std::string& folder) {
  const Graph& graph = data.model.graph();
  if (HasHugeWeights(data.model)) {
    WriteWithExternalData(data.model, folder + "/model.onnx");
  } else {
    WriteFile(folder + "/model.onnx", data.model.SelfContainedBytes());
  }
  if (data.tolerance) {
    const nlohmann::json json = {{"rtol", data.tolerance->rtol}, {"atol", data.tolerance->atol}};
    WriteFile(Join(folder, kOnnxToleranceFile), json.dump() + "\n");
  }
  for (const DataSet& set : data.data_sets) {
    const std::string prefix = StrCat(folder, "/", set.name, "/");
    for (size_t i = 0; i < set.inputs.size(); ++i) {
      if (set.inputs[i])
        SaveValue(graph, graph.inputs[i], *set.inputs[i], StrCat(prefix, "input_", i, ".pb"));
    }
    if (set.outputs) SaveOutputs(graph, *set.outputs, prefix + "output_");
  }
}

void SaveOutputs(const Graph& graph, const std::vector<Value>& values, const std::string& prefix) {
  for (size_t i = 0; i < values.size(); ++i) {
    SaveValue(graph, i < graph.outputs.size() ? graph.outputs[i] : "", values[i],
              StrCat(prefix, i, ".pb"));
  }
}

}  // namespace assay
