// The Ascend device stub, by name in a matrix run.
#include <gmock/gmock.h>

#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class DeviceStubTest : public ::testing::Test {
 protected:
  DeviceStubTest() { here_.AddModel("m", "g (float[2, 2] x) => (y) { n = Neg(x)  y = Abs(n) }"); }

  // The result of the second cell, which must not inherit anything from the first.
  Result RunWith(const std::string& options) {
    here_.Run(command_ + options);
    return here_.Results().at("m__ascend_O3");
  }

  const std::string command_ = "assay run m.onnxtxt --backends=ascend --jobs=1 --stubs=ascend";
  Workspace here_;
};

TEST_F(DeviceStubTest, ChangesNothingByItself) { EXPECT_EQ(RunWith("").status, Status::kPass); }

TEST_F(DeviceStubTest, FailsACallAndSavesTheTrace) {
  const Result result = RunWith(":fail=aclrtMalloc:nth=2:code=207018");
  EXPECT_EQ(result.status, Status::kError);
  EXPECT_THAT(result.message, HasSubstr("failed with 207018"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/failures/m__ascend_O3/calls.txt"),
              AllOf(HasSubstr("aclrtMalloc(devPtr=devPtr#1, size=16, policy=0) = 0\n"),
                    HasSubstr("aclrtMalloc(devPtr=unset, size=16, policy=0) = 207018 (injected)")));
}

TEST_F(DeviceStubTest, TakesItsOtherOptions) {
  EXPECT_THAT(RunWith(":fail_at_sync=aclnnAbs").message,
              HasSubstr("aclrtSynchronizeStreamWithTimeout failed with 507015"));
  EXPECT_THAT(RunWith(":fail_until_reset=aclnnAbs").message, HasSubstr("never ends"));
  EXPECT_THAT(RunWith(":memory=20").message, HasSubstr("failed with 207001"));
  EXPECT_THAT(here_.Run(command_ + ":fail=aclrtMaloc").err, HasSubstr("unknown stubbed function"));
  EXPECT_THAT(here_.Run(command_ + ":nth=2").err, HasSubstr("nth and code go with fail"));
}

}  // namespace
}  // namespace assay
