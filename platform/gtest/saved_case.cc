#include "assay/gtest/saved_case.h"

#include <filesystem>

#include "assay/matrix/case_data.h"

namespace assay {

SavedCase ReadCaseBeside(const std::string& source, const std::string& folder) {
  const std::filesystem::path model =
      std::filesystem::path(source).parent_path() / folder / "model.onnx";
  const CaseData data =
      LoadCase({.model_path = std::filesystem::absolute(model), .owns_folder = true});
  const DataSet& set = data.data_sets[0];
  SavedCase saved{data.model.graph(), {}, set.outputs.value_or(std::vector<Value>())};
  for (size_t i = 0; i < set.inputs.size(); ++i) {
    if (set.inputs[i]) saved.inputs[saved.graph.inputs[i]] = *set.inputs[i];
  }
  return saved;
}

}  // namespace assay
