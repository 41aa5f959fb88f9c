// A fusion pass, and a backend's own fusions.
#include "assay/assay.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Not;

ASSAY_TEST(FoldBatchNorm, FoldsIntoConv, Also("backend", "onnxruntime")) {
  GraphBuilder g;
  auto x = g.Input("x", F32({1, 3, 8, 8}));
  auto conv = g.Op("Conv", {x, FakeTensor(F32({4, 3, 3, 3}))});
  g.Output(g.Op("Relu", {FakeBatchNorm(g, conv)}));

  Graph folded = RunPass(g, Sequential({"fold-batch-norm", "fold-constants"}));
  EXPECT_THAT(folded,
              AllOf(HasOpCounts({{"Conv", 1}, {"Relu", 1}}), HasChain({"x", "Conv", "Relu"})));
  EXPECT_THAT(BuildAndRun(folded), MatchesReference(g));
}

ASSAY_TEST(OnnxRuntime, FusesConvAndReluFromO2, Only("backend", "onnxruntime"), AllModes("level")) {
  GraphBuilder g;
  auto conv = g.Op("Conv", {g.Input("x", F32({1, 3, 8, 8})), FakeTensor(F32({4, 3, 3, 3}))});
  g.Output(g.Op("Relu", {conv}));

  PhaseCapture capture({"optimized"});
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
  auto fused = HasNode("_", HasAttrs({{"activation", "Relu"}}));
  if (CurrentMode("level") >= "O2") {
    EXPECT_THAT(capture.At("optimized"), AllOf(fused, HasOpCountsIncluding({{"Relu", 0}})));
  } else {
    EXPECT_THAT(capture.At("optimized"), AllOf(Not(fused), HasChain({"Conv", "Relu"})));
  }
}

}  // namespace
}  // namespace assay
