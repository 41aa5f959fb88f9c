#include "assay/gtest/saved_case.h"

#include "assay/cases/case_data.h"
#include "assay/gtest/test_engine.h"

namespace assay {

SavedCase ReadCaseBeside(const std::string& source, const std::string& folder) {
  const Case data = LoadCase(FindCaseBeside(source, folder));
  const DataSet& set = data.data_sets[0];
  SavedCase saved{data.model.graph(), {}, set.outputs.value_or(std::vector<Value>())};
  for (size_t i = 0; i < set.inputs.size(); ++i) {
    if (set.inputs[i]) saved.inputs[saved.graph.inputs[i]] = *set.inputs[i];
  }
  return saved;
}

}  // namespace assay
