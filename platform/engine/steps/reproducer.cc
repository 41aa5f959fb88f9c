#include "assay/engine/steps/reproducer.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/onnx/model_file.h"

namespace assay {

std::string SaveReproducer(const Case& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual_outputs,
                           const std::string& out, const std::string& folder, bool for_any_runner) {
  try {
    const FolderWriter writer(out);
    const WriteBytes write = [&](const std::string& file, std::string_view bytes) {
      writer.Write(file.substr(out.size() + 1), bytes);
    };
    std::vector<std::string> written_directly;
    if (HasHugeWeights(data.model))
      written_directly = {folder + "/model.onnx", folder + "/model.onnx.data"};
    for (const std::string& name : written_directly) writer.Announce(name);
    const std::string path = writer.PathOf(folder);
    const bool adds_outputs = for_any_runner && oracle_outputs.size() == data.data_sets.size() &&
                              std::ranges::all_of(oracle_outputs, [](const auto& outputs) {
                                return outputs.has_value();
                              });
    SaveCase(data, path, write, adds_outputs);
    for (const std::string& name : written_directly) writer.Record(name);
    const Graph& graph = data.model.graph();
    for (size_t i = 0; i < data.data_sets.size(); ++i) {
      const std::string prefix = StrCat(path, "/", data.data_sets[i].name, "/");
      if (i < actual_outputs.size())
        SaveOutputs(graph, actual_outputs[i], prefix + "actual_", write);
      if (adds_outputs) SaveOutputs(graph, oracle_outputs[i].value(), prefix + "output_", write);
      // The name is not output_K.pb, since stored outputs are judged by another rule.
      if (i < oracle_outputs.size() && oracle_outputs[i])
        SaveOutputs(graph, *oracle_outputs[i], prefix + "oracle_", write);
    }
    return "";
  } catch (const std::exception&) {
    return CurrentError().what();
  }
}

}  // namespace assay
