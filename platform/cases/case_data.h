// A case in memory, and as a folder in ONNX's backend-test layout.
#ifndef ASSAY_CASES_CASE_DATA_H_
#define ASSAY_CASES_CASE_DATA_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/cases/case_facts.h"
#include "assay/cases/case_source.h"
#include "assay/cases/fed_input.h"
#include "assay/plugin/components.h"

namespace assay {

struct DataSet {
  // A name is such as "test_data_set_0".
  std::string name;
  // There is one for each input of the graph. An input that is not stored is absent.
  std::vector<std::optional<Value>> inputs;
  // A set stores either all outputs or none.
  std::optional<std::vector<Value>> outputs;
  // Whoever runs the set gives these inputs its own outputs for the set before. Their values in
  // `inputs` only stand in for those. Such a set stores no outputs.
  std::vector<FedInput> fed;
};

struct Case {
  Model model;
  // There is at least one set, which may store nothing.
  std::vector<DataSet> data_sets;
  // The tolerance comes from data.json or config.txt.
  std::optional<Tolerance> tolerance;
};

// Returns whether any data set feeds on the one before.
bool HasFedInputs(const Case& data);

// This is called with each file of a case before that file is read.
using BeforeReading = std::function<void(const std::string& path)>;

// Loads and verifies a case, and checks that the inputs fit the model. An error is one line that
// names the file and the cause. If `digest` is not null, it receives DigestOfCase().
Case LoadCase(const CaseSource& source, uint64_t* digest = nullptr,
              const BeforeReading& before_reading = nullptr);

// Makes a case with a data set for each list of inputs. A small model gets its weights inside its
// bytes, so that a backend sees it as it would see the saved file.
Case CaseInMemory(const Model& model, const std::vector<std::vector<Value>>& input_sets);

CaseFacts FactsOf(const Graph& graph);

// This must act as WriteFile() does.
using WriteBytes = std::function<void(const std::string& path, std::string_view bytes)>;

// A model with huge weights is written directly, and every other file through `write`.
// Outputs that are from the oracle are there for other test runners, and Assay reads past them.
void SaveCase(const Case& data, const std::string& folder, const WriteBytes& write,
              bool outputs_are_from_oracle = false);

// Writes "<prefix>K.pb" for each output K.
void SaveOutputs(const Graph& graph, const std::vector<Value>& values, const std::string& prefix,
                 const WriteBytes& write);

}  // namespace assay

#endif  // ASSAY_CASES_CASE_DATA_H_
