#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

TEST_F(TriageFixture, AFaultInResNetIsReducedToItsNode) {
  const Finished run =
      Assay("triage onnx:models --filter='*resnet50*' --backends=planted --opt=3 --seconds=0");
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_EQ(TriageIn()["operators"], Names{"Conv"});
  EXPECT_EQ(TriageIn()["nodes_after"], 1);
  EXPECT_EQ(TriageIn()["blame"], Names{});
  EXPECT_THAT(ReadFile(here_ / "assay-out/reduced/model.onnxtxt"),
              ::testing::HasSubstr("[1,513,1,1]"));
}

}  // namespace
}  // namespace assay
