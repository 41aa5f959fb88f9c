#include "assay/gtest/saved_case.h"

#include <filesystem>

#include "assay/base/error.h"
#include "assay/cases/case_data.h"

namespace assay {

SavedCase ReadCaseBeside(const std::string& source, const std::string& folder) {
  const std::string path = std::filesystem::path(source).parent_path() / folder;
  const std::vector<CaseSource> cases = FindCases({std::filesystem::absolute(path)});
  if (cases.size() > 1 && cases[0].folder() != AbsoluteArgument(path))
    throw InvalidInput(path, " holds ", cases.size(), " cases; name one");
  const Case data = LoadCase(cases[0]);
  const DataSet& set = data.data_sets[0];
  SavedCase saved{data.model.graph(), {}, set.outputs.value_or(std::vector<Value>())};
  for (size_t i = 0; i < set.inputs.size(); ++i) {
    if (set.inputs[i]) saved.inputs[saved.graph.inputs[i]] = *set.inputs[i];
  }
  return saved;
}

}  // namespace assay
