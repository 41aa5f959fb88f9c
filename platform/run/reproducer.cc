#include "assay/run/reproducer.h"

#include "assay/base/error.h"

namespace assay {

std::string SaveReproducer(const CaseData& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual_outputs,
                           const std::string& out, const std::string& folder) {
  try {
    const std::string path = StrCat(out, "/", folder);
    SaveCase(data, path);
    const Graph& graph = data.model.graph();
    for (size_t i = 0; i < data.data_sets.size(); ++i) {
      const std::string prefix = StrCat(path, "/", data.data_sets[i].name, "/");
      if (i < actual_outputs.size()) SaveOutputs(graph, actual_outputs[i], prefix + "actual_");
      // Not as output_K.pb, which would be judged by another rule.
      if (i < oracle_outputs.size() && oracle_outputs[i])
        SaveOutputs(graph, *oracle_outputs[i], prefix + "oracle_");
    }
    return "";
  } catch (const std::exception&) {
    return CurrentError().what();
  }
}

}  // namespace assay
