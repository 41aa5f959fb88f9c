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
#include "assay/onnx/schema.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

// Calls `parse` on the file's contents, and puts the path before any error.
template <typename Parse>
auto ParseFile(CaseFiles& files, const std::string& path, Parse parse) {
  std::string contents = files.Read(path);
  try {
    if (contents.starts_with("version https://git-lfs")) {
      throw InvalidInput("this is a Git LFS pointer; run `git lfs pull` to get the file");
    }
    return parse(std::move(contents));
  } catch (const Error& error) {
    throw error.In(path);
  }
}

Model LoadModel(CaseFiles& files, const std::string& path) {
  return ParseFile(files, path, [&](std::string contents) {
    if (contents.empty()) throw InvalidInput("the file is empty");
    Model model = path.ends_with(".onnxtxt") ? Model::FromText(contents)
                                             : Model::FromBytes(std::move(contents));
    Verify(model.graph());
    if (model.graph().outputs.empty()) throw InvalidInput("the graph has no outputs to check");
    return model;
  });
}

std::vector<std::optional<Value>> LoadValues(CaseFiles& files, const std::string& folder,
                                             const std::string& role,
                                             const std::vector<std::string>& names,
                                             const Graph& graph) {
  std::vector<std::optional<Value>> values(names.size());
  for (const Numbered& file : NumberedEntries(folder, files.Entries(folder), role + "_", ".pb")) {
    if (file.number >= std::ssize(names)) {
      throw InvalidInput(file.path, ": the model has only ", Counted(std::ssize(names), role));
    }
    const std::string& name = names[file.number];
    const Type type = graph.TypeOf(name);
    values[file.number] = ParseFile(files, file.path, [&](const std::string& bytes) {
      Value value = ParseValue(bytes, type);
      if (role == "input" && !Conforms(value, type)) {
        throw InvalidInput("it holds ", TypeOf(value), ", but input '", name, "' is ", type);
      }
      return value;
    });
  }
  return values;
}

// Data under a name that is not read would leave the user believing that it had judged the cell.
Error Misnamed(const std::string& folder, const std::string& name, const char* advice) {
  return InvalidInput(folder, "/", name, ": this would not be read; ", advice);
}

DataSet LoadDataSet(CaseFiles& files, const std::string& folder, const Graph& graph) {
  const std::vector<FolderEntry>& entries = files.Entries(folder);
  for (const FolderEntry& entry : entries) {
    const std::string& name = entry.name;
    const bool is_data = name.ends_with(".pb") || name.ends_with(".npy") || name.ends_with(".npz");
    bool known = name.starts_with('.');
    // The last two are what a saved failure adds.
    for (const char* prefix : {"input_", "output_", "actual_", "oracle_"})
      known |= NumberIn(name, prefix, ".pb").has_value();
    if (is_data && !known)
      throw Misnamed(folder, name, "data files are named input_K.pb and output_K.pb");
  }
  DataSet set{folder.substr(folder.rfind('/') + 1),
              LoadValues(files, folder, "input", graph.inputs, graph)};
  const std::vector<std::optional<Value>> outputs =
      LoadValues(files, folder, "output", graph.outputs, graph);
  if (std::ranges::none_of(outputs, &std::optional<Value>::has_value)) return set;

  // Stored outputs mean nothing for faked inputs, and passing over them could hide a wrong result.
  const auto require_all = [&](const std::vector<std::optional<Value>>& values, const char* role) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (!values[i])
        throw InvalidInput(folder, ": it stores outputs, but lacks ", role, "_", i, ".pb");
    }
  };
  require_all(set.inputs, "input");
  require_all(outputs, "output");
  set.outputs.emplace();
  for (const std::optional<Value>& output : outputs) set.outputs->push_back(*output);
  return set;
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
    const std::vector<std::string> parts = Split(line, ':');
    const std::string key = parts.size() == 2 ? OneLine(parts[0]) : "";
    const bool relative = key == "relative_per_sample_tolerance";
    if (!relative && key != "per_sample_tolerance") continue;
    if (!tolerance) tolerance.emplace();
    (relative ? tolerance->rtol : tolerance->atol) =
        CheckedBound(ParseNumber<double>(OneLine(parts[1])), key);
  }
  return tolerance;
}

std::optional<Tolerance> LoadTolerance(CaseFiles& files, const std::string& folder) {
  const auto has = [&](const std::string& name) {
    return std::ranges::count(files.Entries(folder), name, &FolderEntry::name) > 0;
  };
  if (has("data.json")) {
    if (const auto tolerance = ParseFile(files, folder + "/data.json", ParseDataJson))
      return tolerance;
  }
  if (!has("config.txt")) return std::nullopt;
  return ParseFile(files, folder + "/config.txt", ParseConfigTxt);
}

void SaveValue(const Graph& graph, const std::string& name, const Value& value,
               const std::string& path) {
  WriteFile(path, SerializeValue(value, name, graph.TypeOf(name)));
}

}  // namespace

CaseData LoadCase(const CaseSource& source, uint64_t* digest) {
  CaseFiles files(source);
  CaseData data{LoadModel(files, source.model_path)};
  const Graph& graph = data.model.graph();
  if (const std::string folder = source.folder(); !folder.empty()) {
    const std::vector<FolderEntry>& entries = files.Entries(folder);
    for (const FolderEntry& entry : entries) {
      if (entry.name.starts_with("test_data_") && !NumberIn(entry.name, kDataSetPrefix, ""))
        throw Misnamed(folder, entry.name, "data sets are folders named test_data_set_N");
    }
    for (const Numbered& set : NumberedEntries(folder, entries, kDataSetPrefix, "")) {
      data.data_sets.push_back(LoadDataSet(files, set.path, graph));
    }
    data.tolerance = LoadTolerance(files, folder);
  }
  if (data.data_sets.empty()) {
    data.data_sets.push_back(
        {StrCat(kDataSetPrefix, 0), std::vector<std::optional<Value>>(graph.inputs.size())});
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
  WriteFile(folder + "/model.onnx", data.model.SelfContainedBytes());
  if (data.tolerance) {
    const nlohmann::json json = {{"rtol", data.tolerance->rtol}, {"atol", data.tolerance->atol}};
    WriteFile(folder + "/data.json", json.dump() + "\n");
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
