// A compiled model must not remember the data of its first run. Each node case is first run on
// other numbers, and then has to give its stored outputs.
#include <gmock/gmock.h>

#include "assay/base/error.h"
#include "assay/cases/case_data.h"
#include "assay/checker/values.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

// Floats change. Other elements only move, so that most stay valid as indices.
Value Disturbed(const Value& value) {
  if (!value.is_tensor()) return value;
  const Tensor& tensor = value.tensor();
  if (tensor.dtype() == DType::kString || IsComplex(tensor.dtype())) return value;
  Tensor other = tensor.Clone();
  for (int64_t i = 0; i < other.size(); ++i) {
    const int64_t next = (i + 1) % other.size();
    if (IsFloat(other.dtype())) {
      other.SetDouble(i, tensor.GetDouble(next) * 1.25);
    } else {
      other.SetInt(i, tensor.GetInt(next));
    }
  }
  return other;
}

class NewDataTest : public ::testing::TestWithParam<std::string> {};

TEST_P(NewDataTest, ASecondRunIsRight) {
  Registry registry;
  registry.LoadFolder("tools/assay/plugins");
  const std::shared_ptr<Backend> backend = registry.GetBackend(GetParam());
  // The lowest level that folds constants. Higher ones only take longer to compile.
  const CompileOptions options{.level = backend->Traits({}).levels.empty() ? 0 : 1};
  Host host;
  int second_runs = 0;
  for (const CaseSource& source : FindCases({"onnx:node"})) {
    const Case data = LoadCase(source);
    std::vector<Value> inputs;
    std::vector<Value> others;
    for (const std::optional<Value>& input : data.data_sets[0].inputs)
      others.push_back(Disturbed(inputs.emplace_back(*input)));

    std::unique_ptr<Executable> executable;
    try {
      executable = backend->Compile(data.model, options, host);
      executable->Run(others, host);
    } catch (const Error& error) {
      // After refusing bad data, it must still work.
      if (error.kind() == ErrorKind::kUnsupported) continue;
      ASSERT_TRUE(executable && error.kind() == ErrorKind::kInvalidInput)
          << source.name << ": " << error.what();
    }
    Evidence evidence{data.model, inputs, executable->Run(inputs, host), data.data_sets[0].outputs};
    if (CheckValues(evidence, {}).kind == Verdict::kFail) {
      evidence.second_opinion =
          registry.GetBackend("reference")->Compile(data.model, {}, host)->Run(inputs, host);
    }
    const Verdict verdict = CheckValues(evidence, {});
    EXPECT_NE(verdict.kind, Verdict::kFail) << source.name << ": " << verdict.message;
    ++second_runs;
  }
  EXPECT_GE(second_runs, GetParam() == "ascend" ? 1400 : 1500);
}

INSTANTIATE_TEST_SUITE_P(Backends, NewDataTest,
                         ::testing::Values("ascend", "llvm_cpu", "reference"),
                         [](const auto& backend) { return backend.param; });

}  // namespace
}  // namespace assay
