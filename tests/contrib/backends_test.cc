// Holds the bodies of ONNX Runtime's operators to its own kernels, and Assay's backends to those
// bodies.
#include <gmock/gmock.h>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/contrib/definition.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::SizeIs;

// Returns how many cells pass. Any other must be one that cannot be judged.
int Sweep(const std::string& op, const std::string& flags) {
  const Workspace here;
  const Finished run = here.Run(StrCat(
      "assay fuzz --nodes=1 --seed=1 --jobs=1 --triage_seconds=0.001 --ops=", op, " ", flags));
  EXPECT_NE(run.status.code, 1) << run.out << run.err;
  int passes = 0;
  for (const auto& [cell, result] : here.Results())
    passes += result.status == Status::kPass ? 1 : 0;
  return passes;
}

std::vector<std::string> OperatorsWithRecipes() {
  std::vector<std::string> names;
  for (const contrib::Definition& definition : contrib::AllDefinitions()) {
    if (definition.standard_from > 0) continue;
    names.push_back(StrCat(definition.domain, definition.domain.empty() ? "" : ".", definition.op));
  }
  return names;
}

class ContribOperator : public ::testing::TestWithParam<std::string> {};

// ONNX Runtime has no kernel for some types, which leaves more than half of the graphs.
TEST_P(ContribOperator, AgreesWithOnnxRuntime) {
  EXPECT_GT(Sweep(GetParam(), "--backends=onnxruntime --opt=0 --cases=80"), 40);
}

TEST_P(ContribOperator, PassesOnLlvmCpu) {
  EXPECT_EQ(Sweep(GetParam(), "--backends=llvm_cpu --opt=3 --cases=4"), 4);
}

INSTANTIATE_TEST_SUITE_P(All, ContribOperator, ::testing::ValuesIn(OperatorsWithRecipes()),
                         [](const auto& op) { return Split(op.param, '.').back(); });

TEST(ContribOperators, RunOnAscendAsFarAsItHasTheirSteps) {
  EXPECT_GT(Sweep("com.microsoft", "--backends=ascend --opt=0 --cases=200"), 160);
}

TEST(ContribOperators, TheFaultsThatTheRecipesAvoidAreReal) {
  const Workspace here;
  here.Run(StrCat("assay run --backends=onnxruntime,llvm_cpu --opt=3 ",
                  ShellQuote(DataPath("tests/contrib/faults"))));
  const std::map<std::string, Result> results = here.Results();
  EXPECT_THAT(results, SizeIs(24));
  for (const auto& [cell, result] : results) {
    // The name of each case starts with what ONNX Runtime does.
    const bool is_ours = cell.find("llvm_cpu") != std::string::npos;
    EXPECT_EQ(ToString(result.status), is_ours ? "pass" : Split(result.case_name, '_')[0])
        << cell << ": " << result.message;
  }
}

TEST(ContribOperators, ABodyHasTypesThatTheModelsOpsetLacks) {
  const Workspace here;
  WriteFile(here / "old.onnxtxt", R"(<ir_version: 7, opset_import: ["": 11]>
    g (bfloat16[2,8] x, bfloat16[8] s) => (bfloat16[2,8] y) {
      y = SimplifiedLayerNormalization(x, s) })");
  here.Run("assay run old.onnxtxt --backends=llvm_cpu --opt=0");
  EXPECT_THAT(here.Statuses(), AllOf(SizeIs(1), Each(Pair(::testing::_, "pass"))));
}

TEST(ContribOperators, TheEarlyLayerNormalizationRunsEverywhere) {
  const Workspace here;
  WriteFile(here / "early.onnxtxt", R"(<ir_version: 7, opset_import: ["": 12]>
    g (float[2,3,8] x, float[8] s, float[8] b) => (float[2,3,8] y) {
      y = LayerNormalization(x, s, b) })");
  here.Run("assay run early.onnxtxt --backends=onnxruntime,llvm_cpu,ascend --opt=0");
  EXPECT_THAT(here.Statuses(), AllOf(SizeIs(3), Each(Pair(::testing::_, "pass"))));
}

TEST(ContribOperators, AnAttributeThatIsTooNewIsUnsupportedByName) {
  const Workspace here;
  WriteFile(here / "new.onnxtxt", R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
    g (float[4] x) => (float[4] y) { y = com.microsoft.Gelu<knee = 2>(x) })");
  here.Run("assay run new.onnxtxt --backends=reference,llvm_cpu,ascend --opt=0");
  const std::map<std::string, Result> results = here.Results();
  EXPECT_THAT(results, SizeIs(3));
  for (const auto& [cell, result] : results) {
    EXPECT_EQ(result.status, Status::kUnsupported) << cell;
    EXPECT_THAT(result.message, HasSubstr("attribute 'knee' of com.microsoft::Gelu"));
  }
}

TEST(Decoder, PassesAsAStepAPromptAndAFurtherPrompt) {
  for (const char* sizes :
       {"", "--axes=dim.sequence=5", "--axes=dim.batch=1:dim.sequence=3:dim.past=4"}) {
    const Workspace here;
    const Finished run =
        here.Run(StrCat("assay run --backends=onnxruntime,llvm_cpu,ascend --opt=3 ", sizes, " ",
                        ShellQuote(DataPath("examples/models/decoder_4bit.onnxtxt"))));
    EXPECT_THAT(here.Statuses(), AllOf(SizeIs(3), Each(Pair(::testing::_, "pass")))) << run.out;
  }
}

}  // namespace
}  // namespace assay
