#include "assay/plugin/rounded_runs.h"

#include "assay/base/error.h"

namespace assay {

RoundedRuns::RoundedRuns(Backend& oracle, const Model& model, const std::string& arithmetic,
                         Host& host, Options oracle_options) {
  oracle_options.values["rounding"] = "each";
  oracle_options.values["arithmetic"] = arithmetic;
  executable_ = oracle.Compile(model, {.options = std::move(oracle_options)}, host);
}

std::vector<Value> RoundedRuns::Run(std::span<const Value> inputs, int sample, Host& host) {
  std::vector<Value> numbered(inputs.begin(), inputs.end());
  numbered.emplace_back(Tensor::FromInts(DType::kInt64, {}, {sample}));
  try {
    return executable_->Run(numbered, host);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    return {};
  }
}

}  // namespace assay
