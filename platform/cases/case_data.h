// A case in memory, and as a folder in ONNX's backend-test layout.
#ifndef ASSAY_CASES_CASE_DATA_H_
#define ASSAY_CASES_CASE_DATA_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/cases/case_facts.h"
#include "assay/cases/case_source.h"
#include "assay/plugin/components.h"

namespace assay {

struct DataSet {
  // "test_data_set_0".
  std::string name;
  // One for each input of the graph. Those that are not stored are absent.
  std::vector<std::optional<Value>> inputs;
  // All of them, or nothing.
  std::optional<std::vector<Value>> outputs;
};

struct Case {
  Model model;
  // At least one, which may store nothing.
  std::vector<DataSet> data_sets;
  // From data.json or config.txt.
  std::optional<Tolerance> tolerance;
};

// It hears of each file of a case before that is read.
using BeforeReading = std::function<void(const std::string& path)>;

// Throws one line that names the file and the cause. The model is verified, and the inputs fit it.
// Also gives DigestOfCase(), if there is a place for it.
Case LoadCase(const CaseSource& source, uint64_t* digest = nullptr,
              const BeforeReading& before_reading = nullptr);

// Makes a case with a data set for each list of inputs. A small model gets its weights inside its
// bytes, so that a backend sees it as it would see the saved file.
Case CaseInMemory(const Model& model, const std::vector<std::vector<Value>>& input_sets);

CaseFacts FactsOf(const Graph& graph);

// Acts as WriteFile() does.
using WriteBytes = std::function<void(const std::string& path, std::string_view bytes)>;

// A model with huge weights is written directly, and every other file through `write`.
void SaveCase(const Case& data, const std::string& folder, const WriteBytes& write);

// Writes "<prefix>K.pb" for each output K.
void SaveOutputs(const Graph& graph, const std::vector<Value>& values, const std::string& prefix,
                 const WriteBytes& write);

}  // namespace assay

#endif  // ASSAY_CASES_CASE_DATA_H_
