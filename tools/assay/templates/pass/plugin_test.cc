#include "assay/assay.h"

namespace assay {
namespace {

ASSAY_TEST(PassTest, LeavesOneReluAndTheSameValues) {
  GraphBuilder g;
  g.Output(g.Op("Relu", {g.Op("Relu", {g.Input("x", F32({16}))})}));

  const Graph rewritten = RunPass(g, "my_name");
  EXPECT_THAT(rewritten, HasOpCounts({{"Relu", 1}}));
  EXPECT_THAT(BuildAndRun(rewritten), MatchesReference(g));
}

TEST(PassLimitsTest, KeepsReluAroundAnotherNode) {
  GraphBuilder g;
  g.Output(g.Op("Relu", {g.Op("Neg", {g.Op("Relu", {g.Input("x", F32({16}))})})}));
  EXPECT_THAT(RunPass(g, "my_name"), IsSameGraphAs(g));
}

}  // namespace
}  // namespace assay
