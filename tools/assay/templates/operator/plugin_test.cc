#include "assay/assay.h"

namespace assay {
namespace {

ASSAY_TEST(OperatorTest, ScalesInsideAGraph, Also("backend", "reference")) {
  GraphBuilder g;
  auto scaled = g.Op("com.example::my_name", {g.Input("x", F32({3}))}, {{"by", 3.0}});
  g.Output(g.Op("Neg", {scaled}));
  EXPECT_EQ(scaled.type(), F32({3}));

  const RunResult run = BuildAndRun(g, {.inputs = {{"x", TensorOf(F32({3}), {1, 2, -4})}}});
  EXPECT_THAT(run[0], IsCloseTo(TensorOf(F32({3}), {-3, -6, 12})));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

}  // namespace
}  // namespace assay
