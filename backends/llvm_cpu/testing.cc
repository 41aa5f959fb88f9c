#include "assay/backends/llvm_cpu/testing.h"

#include <gtest/gtest.h>

#include <utility>

#include "assay/backends/llvm_cpu/backend.h"
#include "assay/base/text.h"

namespace assay::llvm_cpu {

Tensor Floats(Dims dims, const std::vector<double>& elements) {
  return Tensor::FromDoubles(DType::kFloat32, std::move(dims), elements);
}

Tensor Ints(Dims dims, const std::vector<int64_t>& elements) {
  return Tensor::FromInts(DType::kInt64, std::move(dims), elements);
}

Model Parse(const std::string& graph, int opset) {
  return Model::FromText(
      StrCat(R"(<ir_version: 10, opset_import: ["test": 1, "": )", opset, "]> g ", graph));
}

void RecordingHost::Log(LogLevel /*level*/, std::string_view /*source*/, std::string_view message) {
  const std::vector<std::string> words = Split(message, ' ');
  if (words.at(0) != "compiling") return;
  kernels.push_back(ParseNumber<int>(words.at(1)).value());
  workspaces.push_back(ParseNumber<int>(words.at(4)).value());
}

void RecordingHost::Snapshot(std::string_view phase, const Graph& graph) {
  snapshots.emplace_back(phase, graph);
}

std::shared_ptr<const Operator> RecordingHost::FindOperator(std::string_view name) {
  const auto found = operators.find(std::string(name));
  return found == operators.end() ? nullptr : std::make_shared<Operator>(found->second);
}

Values RunOnce(const Model& model, const Values& inputs, const CompileOptions& options,
               Host& host) {
  return MakeBackend()->Compile(model, options, host)->Run(inputs, host);
}

Values RunAtAllLevels(const Model& model, const Values& inputs) {
  Host host;
  Values outputs = RunOnce(model, inputs, {}, host);
  for (const int level : {1, 2, 3}) {
    EXPECT_EQ(RunOnce(model, inputs, {.level = level}, host), outputs)
        << "at level " << level << " of\n"
        << model.graph();
  }
  return outputs;
}

std::string ErrorOf(ErrorKind kind, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace assay::llvm_cpu
