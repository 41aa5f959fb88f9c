// ONNX's own suites on each backend.
#include <gmock/gmock.h>

#include "assay/base/error.h"
#include "assay/tests/assay_process.h"
#include "assay/tests/conformance/support_page.h"

namespace assay {
namespace {

struct Floor {
  std::string name;
  std::string arguments;
  int cases;
  int passes;
  // Its section of docs/support.md, if it has one.
  std::string section;
};

void PrintTo(const Floor& floor, std::ostream* stream) { *stream << floor.arguments; }

class SuiteTest : public ::testing::TestWithParam<Floor> {};

TEST_P(SuiteTest, PassesEnough) {
  const Workspace here;
  const Finished run = here.Run("assay run --jobs=1 " + GetParam().arguments);
  const std::map<std::string, Result> results = here.Results();
  EXPECT_EQ(results.size(), GetParam().cases);
  int passes = 0;
  for (const auto& [cell, result] : results) {
    passes += result.status == Status::kPass;
    EXPECT_FALSE(FailsTheRun(result.status)) << cell << ": " << result.message;
  }
  EXPECT_GE(passes, GetParam().passes);
  if (!GetParam().section.empty()) ExpectSupportSection(GetParam().section, results);
  EXPECT_EQ(run.status.code, 0) << run.err;
}

constexpr char kNodeOnLlvm[] = "`onnx:node` on `llvm_cpu`";

#ifdef ASSAY_SLOW_SUITES
INSTANTIATE_TEST_SUITE_P(
    Onnx, SuiteTest,
    ::testing::Values(Floor{"node_llvm_cpu_O1", "onnx:node --backends=llvm_cpu --opt=1", 1765, 1500,
                            kNodeOnLlvm},
                      Floor{"node_llvm_cpu_O2", "onnx:node --backends=llvm_cpu --opt=2", 1765, 1500,
                            kNodeOnLlvm}),
    [](const auto& floor) { return floor.param.name; });
#else
// It has real bugs.
std::string OnOnnxRuntime() {
  return " --backends=onnxruntime --expect=" + DataPath("backends/onnxruntime/known_failures.toml");
}

constexpr char kAllPasses[] =
    " --passes=expand-functions,fold-constants,eliminate-identities,"
    "eliminate-common-subexpressions,fold-batch-norm,split-grouped-conv,eliminate-dead-code";

INSTANTIATE_TEST_SUITE_P(
    Onnx, SuiteTest,
    ::testing::Values(
        Floor{"node_llvm_cpu_O3", "onnx:node --backends=llvm_cpu --opt=3", 1765, 1500, kNodeOnLlvm},
        Floor{"node_llvm_cpu_O0", "onnx:node --backends=llvm_cpu --opt=0", 1765, 1500, kNodeOnLlvm},
        Floor{"node_ascend_O3", "onnx:node --backends=ascend --opt=3", 1765, 1427},
        Floor{"node_ascend_O0", "onnx:node --backends=ascend --opt=0", 1765, 1427},
        Floor{"node_ascend_910", "onnx:node --backends=ascend:chip=910 --opt=3", 1765, 1170},
        Floor{"node_ascend_310P", "onnx:node --backends=ascend:chip=310P --opt=0", 1765, 1170},
        Floor{"node_ascend_310P_float16",
              "onnx:node --backends=ascend:chip=310P:allow_float16=true --opt=3", 1765, 1419},
        Floor{"node_reference", "onnx:node --backends=reference", 1765, 1745,
              "`onnx:node` on `reference`"},
        Floor{"node_onnxruntime_O0", "onnx:node --opt=0" + OnOnnxRuntime(), 1765, 1555},
        Floor{"node_onnxruntime_O3", "onnx:node --opt=3" + OnOnnxRuntime(), 1765, 1557},
        Floor{"older_onnxruntime", "onnx:pytorch onnx:simple --opt=0,3" + OnOnnxRuntime(), 280,
              198},
        Floor{"small_model_llvm_cpu", "onnx:models --filter='*squeezenet*' --opt=3", 1, 1},
        Floor{"small_model_ascend", "onnx:models --backends=ascend --filter='*squeezenet*' --opt=3",
              1, 1},
        Floor{"small_model_ascend_910_float16",
              "onnx:models --backends=ascend:chip=910:allow_float16=true --filter='*squeezenet*' "
              "--opt=3",
              1, 1},
        Floor{"older_ascend", "onnx:pytorch onnx:simple --backends=ascend --opt=2", 140, 132},
        Floor{"older_ascend_910", "onnx:pytorch onnx:simple --backends=ascend:chip=910 --opt=2",
              140, 98},
        Floor{"older_reference", "onnx:pytorch onnx:simple --backends=reference", 140, 135,
              "`onnx:pytorch` and `onnx:simple` on `reference`"},
        Floor{"older_llvm_cpu", "onnx:pytorch onnx:simple --backends=llvm_cpu --opt=2", 140, 120,
              "`onnx:pytorch` and `onnx:simple` on `llvm_cpu`"},
        Floor{"older_after_passes",
              StrCat("onnx:pytorch onnx:simple --backends=reference", kAllPasses), 140, 135}),
    [](const auto& floor) { return floor.param.name; });
#endif

}  // namespace
}  // namespace assay
