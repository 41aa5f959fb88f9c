// A patch for devices without grouped convolution, checked by structure and by value.
#include "assay/assay.h"

namespace assay {
namespace {

ASSAY_TEST(SplitGroupedConv, KeepsTheValues, AllModes("backend")) {
  GraphDef d;
  d.Input("x", F32({1, 4, 6, 6}))
      .To("conv", OpConfig("Conv")
                      .With({{"group", 2}, {"pads", {1, 1, 1, 1}}})
                      .Weight(1, FakeTensor(F32({6, 2, 3, 3})))
                      .Weight(2, FakeTensor(F32({6}))))
      .Output();

  Graph patched = RunPass(d, Sequential({"split-grouped-conv", "fold-constants"}));
  EXPECT_THAT(patched, HasOpCounts({{"Split", 1}, {"Conv", 2}, {"Concat", 1}}));
  EXPECT_THAT(patched, HasNode("Conv", ReadsFrom({"Split:1", "<constant>", "<constant>"})));
  EXPECT_THAT(patched, ::testing::Not(HasNode("Conv", HasAttrs({{"group", 2}}))));
  EXPECT_THAT(BuildAndRun(patched), MatchesReference(d));
}

}  // namespace
}  // namespace assay
