#include "assay/cases/case_data.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/folder_loader.h"
#include "assay/cases/user_files.h"
#include "assay/ir/edges.h"
#include "assay/onnx/model_file.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

constexpr char kFeedsKey[] = "feeds";
constexpr char kFromOracleKey[] = "outputs_are_from_oracle";

Model LoadModel(CaseFiles& files, const std::string& path) {
  Model model = files.ReadModel();
  InContext(path, [&] { Verify(model.graph()); });
  if (model.graph().outputs.empty())
    throw InvalidInput(path, ": the graph has no outputs to check");
  return model;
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
  const nlohmann::json json = ParseJson(text);
  if (!json.is_object()) throw InvalidInput("not a JSON object");
  for (const auto& item : json.items()) {
    const std::string& key = item.key();
    if (key != "rtol" && key != "atol" && Lowercase(key).find("tol") != key.npos)
      throw InvalidInput(UnknownName("key", key, {"atol", "rtol"}));
    if (key != kFeedsKey && EditDistance(Lowercase(key), kFeedsKey) <= 1 &&
        item.value().is_object())
      throw InvalidInput(UnknownName("key", key, {kFeedsKey}));
  }
  if (!json.contains("rtol") && !json.contains("atol")) return std::nullopt;
  const auto bound = [&](const char* key, double fallback) {
    if (!json.contains(key)) return fallback;
    return CheckedBound(
        json[key].is_number() ? std::optional(json[key].get<double>()) : std::nullopt, key);
  };
  return Tolerance{bound("rtol", Tolerance().rtol), bound("atol", Tolerance().atol)};
}

// ONNX Runtime writes this file, with a "key: value" on each line.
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

// Unless they are `meant` for the case, files of these names count only if they state a tolerance.
std::optional<Tolerance> LoadTolerance(CaseFiles& files, const std::string& folder, bool meant) {
  for (const auto& [name, parse] : {std::pair(+kOnnxToleranceFile, &ParseDataJson),
                                    std::pair(+kRuntimeToleranceFile, &ParseConfigTxt)}) {
    const FolderEntry* entry = FindEntry(folder, files.Entries(folder), name);
    if (entry == nullptr) continue;
    const std::string path = Join(folder, entry->name);
    const std::string bytes = files.Read(path);
    const auto has = [&](const char* key) { return bytes.find(key) != bytes.npos; };
    if (!meant && !has("\"rtol\"") && !has("\"atol\"") && !has("per_sample_tolerance")) continue;
    try {
      if (const std::optional<Tolerance> tolerance = parse(AsText(bytes))) return tolerance;
    } catch (const Error& error) {
      throw error.In(path);
    }
  }
  return std::nullopt;
}

size_t PlaceOfName(const char* what, const std::string& name,
                   const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InvalidInput(UnknownName(what, name, names));
  return found - names.begin();
}

void ParseFeeds(const nlohmann::json& feeds, Case& data) {
  const auto require_form = [](bool holds) {
    if (!holds) throw InvalidInput(R"(write it as {"test_data_set_1": {"INPUT": "OUTPUT"}})");
  };
  require_form(feeds.is_object());
  const Graph& graph = data.model.graph();
  std::vector<std::string> names;
  for (const DataSet& set : data.data_sets) names.push_back(set.name);
  for (const auto& pairs : feeds.items()) {
    const size_t place = PlaceOfName("data set", pairs.key(), names);
    DataSet& set = data.data_sets[place];
    require_form(pairs.value().is_object());
    if (place == 0) throw InvalidInput(set.name, " is the first, so nothing can feed it");
    if (set.outputs)
      throw InvalidInput(set.name,
                         " stores outputs, which cannot hold for the inputs that are fed");
    for (const auto& pair : pairs.value().items()) {
      require_form(pair.value().is_string());
      set.fed.push_back({PlaceOfName("input", pair.key(), graph.inputs),
                         PlaceOfName("output", pair.value().get<std::string>(), graph.outputs)});
    }
  }
}

// Reads what only Assay writes into data.json.
void LoadOwnKeys(CaseFiles& files, const std::string& folder, Case& data) {
  const FolderEntry* entry = FindEntry(folder, files.Entries(folder), kOnnxToleranceFile);
  if (entry == nullptr) return;
  const std::string path = Join(folder, entry->name);
  const std::string bytes = files.Read(path);
  try {
    const nlohmann::json json = ParseJson(AsText(bytes));
    if (json.contains(kFromOracleKey) && json[kFromOracleKey] == true) {
      for (DataSet& set : data.data_sets) set.outputs.reset();
    }
    if (json.contains(kFeedsKey)) ParseFeeds(json[kFeedsKey], data);
  } catch (const Error& error) {
    throw error.In(path, ": ", kFeedsKey);
  }
}

JsonObject FeedsToJson(const Case& data) {
  const Graph& graph = data.model.graph();
  JsonObject feeds;
  for (const DataSet& set : data.data_sets) {
    JsonObject pairs;
    for (const auto& [input, output] : set.fed)
      pairs.Add(graph.inputs[input], graph.outputs[output]);
    if (!set.fed.empty()) feeds.Add(set.name, pairs);
  }
  return feeds;
}

void SaveValue(const Graph& graph, const std::string& name, const Value& value,
               const std::string& path, const WriteBytes& write) {
  write(path, SerializeValue(value, name, graph.TypeOf(name)));
}

}  // namespace

bool HasFedInputs(const Case& data) {
  return std::ranges::any_of(data.data_sets, [](const DataSet& set) { return !set.fed.empty(); });
}

Case LoadCase(const CaseSource& source, uint64_t* digest, const BeforeReading& before_reading) {
  CaseFiles files(source, before_reading);
  Case data{LoadModel(files, source.model_path)};
  std::vector<StoredSet> sets = LoadDataSets(source, files, data.model);
  FeedInitializedInputs(sets, data.model);
  for (StoredSet& stored : sets) data.data_sets.push_back(std::move(stored.set));
  if (source.owns_folder) {
    data.tolerance = LoadTolerance(
        files, source.folder(), !sets.empty() || Lowercase(StemOf(source.model_path)) == "model");
    if (!sets.empty()) LoadOwnKeys(files, source.folder(), data);
  }
  if (data.data_sets.empty()) {
    data.data_sets.push_back({StrCat(kDataSetPrefix, 0),
                              std::vector<std::optional<Value>>(data.model.graph().inputs.size())});
  }
  if (digest) *digest = files.Digest();
  return data;
}

Case CaseInMemory(const Model& model, const std::vector<std::vector<Value>>& input_sets) {
  constexpr size_t kMostBytesInside = 1 << 20;
  size_t bytes = 0;
  for (const auto& [name, weight] : model.weights()) bytes += weight.byte_size();
  Case data{bytes == 0 || bytes > kMostBytesInside ? model
                                                   : Model::FromBytes(model.SelfContainedBytes())};
  for (const std::vector<Value>& inputs : input_sets) {
    data.data_sets.push_back(
        {StrCat(kDataSetPrefix, data.data_sets.size()), {inputs.begin(), inputs.end()}});
  }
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

void SaveCase(const Case& data, const std::string& folder, const WriteBytes& write,
              bool outputs_are_from_oracle) {
  const Graph& graph = data.model.graph();
  if (HasHugeWeights(data.model)) {
    WriteWithExternalData(data.model, folder + "/model.onnx");
  } else {
    write(folder + "/model.onnx", data.model.SelfContainedBytes());
  }
  if (data.tolerance || HasFedInputs(data) || outputs_are_from_oracle) {
    JsonObject json;
    if (data.tolerance) json.Add("rtol", data.tolerance->rtol).Add("atol", data.tolerance->atol);
    if (HasFedInputs(data)) json.Add(kFeedsKey, FeedsToJson(data));
    if (outputs_are_from_oracle) json.Add(kFromOracleKey, true);
    write(Join(folder, kOnnxToleranceFile), json.text + "\n");
  }
  for (const DataSet& set : data.data_sets) {
    const std::string prefix = StrCat(folder, "/", set.name, "/");
    for (size_t i = 0; i < set.inputs.size(); ++i) {
      if (set.inputs[i])
        SaveValue(graph, graph.inputs[i], *set.inputs[i], StrCat(prefix, "input_", i, ".pb"),
                  write);
    }
    if (set.outputs) SaveOutputs(graph, *set.outputs, prefix + "output_", write);
  }
}

void SaveOutputs(const Graph& graph, const std::vector<Value>& values, const std::string& prefix,
                 const WriteBytes& write) {
  for (size_t i = 0; i < values.size(); ++i) {
    SaveValue(graph, i < graph.outputs.size() ? graph.outputs[i] : "", values[i],
              StrCat(prefix, i, ".pb"), write);
  }
}

}  // namespace assay
