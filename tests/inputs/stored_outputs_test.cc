// Stored outputs that are off by their own rounding fail nobody.
#include <gmock/gmock.h>

#include "assay/tests/assay_process.h"

namespace assay {
namespace {

TEST(StoredOutputs, ThatRejectTheExactResultLetItPass) {
  const Workspace here;
  const Finished run =
      here.Run("assay run onnx:node --backends=llvm_cpu --opt=0 --filter='test_dft_inverse_*'");
  EXPECT_EQ(run.status.code, 0) << run.out;
  const std::map<std::string, Result> results = here.Results();
  for (const std::string name : {"test_dft_inverse", "test_dft_inverse_opset19"}) {
    const Result& result = results.at(name + "__llvm_cpu_O0");
    EXPECT_EQ(result.status, Status::kPass);
    EXPECT_THAT(result.message, ::testing::HasSubstr("the stored outputs are too noisy"));
  }
}

}  // namespace
}  // namespace assay
