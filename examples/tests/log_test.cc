// A kernel replaced for one test, and what it logs.
#include "assay/assay.h"

namespace assay {
namespace {

ASSAY_TEST(RuntimeStub, ReplacesAKernel) {
  RuntimeStub runtime;
  runtime.SetKernel("Relu", [](KernelContext& c) {
    c.Log(LogLevel::kWarning, "passing negatives through");
    c.SetOutput(0, c.Input(0));
  });
  GraphBuilder g;
  g.Output(g.Named("act", g.Op("Relu", {g.Input("x", F32({16}))})));

  EXPECT_THAT(BuildAndRun(g), ::testing::Not(MatchesReference()));
  EXPECT_THAT(runtime.records(), HasLogCount(1, "[Relu][act] passing", LogLevel::kWarning));
}

}  // namespace
}  // namespace assay
