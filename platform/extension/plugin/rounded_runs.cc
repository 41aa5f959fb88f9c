#include "assay/plugin/rounded_runs.h"

#include <map>

#include "assay/base/error.h"

namespace assay {

RoundedRun RoundedRuns(const std::shared_ptr<Backend>& oracle, const Options& oracle_options,
                       const Model& model, const std::vector<Value>& inputs, Host& host) {
  if (!oracle->Traits(oracle_options).rounds) return nullptr;
  const auto compiled = std::make_shared<std::map<std::string, std::unique_ptr<Executable>>>();
  return [=, &host](int sample, const std::string& arithmetic) -> std::vector<Value> {
    std::unique_ptr<Executable>& executable = (*compiled)[arithmetic];
    if (!executable) {
      CompileOptions options{.options = oracle_options};
      options.options.values["rounding"] = "each";
      options.options.values["arithmetic"] = arithmetic;
      executable = oracle->Compile(model, options, host);
    }
    std::vector<Value> numbered = inputs;
    numbered.emplace_back(Tensor::FromInts(DType::kInt64, {}, {sample}));
    try {
      return executable->Run(numbered, host);
    } catch (const Error& error) {
      // Rounding can move an index out of range, say.
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      return {};
    }
  };
}

}  // namespace assay
