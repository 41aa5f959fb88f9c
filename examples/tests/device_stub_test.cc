#include "assay/assay.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"

namespace assay {
namespace {

ASSAY_SUITE(Device, Only("backend", "ascend"));

ASSAY_TEST(Device, GetsThePaddingInItsOwnOrder) {
  GraphBuilder g;
  auto x = g.Input("x", F32({1, 3, 8, 8}));
  g.Output(g.Op("Conv", {x, FakeTensor(F32({4, 3, 3, 3}))}, {{"pads", {0, 1, 2, 3}}}));

  ScopedAscend device;
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
  auto plan = CallTo("aclnnConvolutionGetWorkspaceSize").WithText("padding", "[0,2,1,3]");
  EXPECT_THAT(device.calls(), HasCallsInOrder({plan, "aclnnConvolution", "aclrtSynchronize*"}));
}

ASSAY_TEST(Device, SharesOneStubWithKernelsAndTheLog) {
  RuntimeStubWith<ScopedAscend> runtime;
  runtime.SetKernel("Relu", [](KernelContext& c) {
    c.Log(LogLevel::kInfo, "on the host");
    c.SetOutput(0, c.Input(0));
  });
  runtime.device.FailAtSync("aclnnNeg");
  GraphBuilder g;
  g.Output(g.Op("Neg", {g.Op("Relu", {g.Input("x", F32({4}))})}));

  EXPECT_THROW(BuildAndRun(g), Error);
  EXPECT_THAT(runtime.records(), HasLog("on the host"));
  EXPECT_THAT(runtime.device.leaks(), ::testing::IsEmpty());
}

ASSAY_TEST(Device, SurvivesEveryFault) {
  const Graph graph = FakeNode("MatMul", {F32({2, 3}), F32({3, 2})});
  EXPECT_THAT(SweepFaults<ScopedAscend>([&] { BuildAndRun(graph); }), FailsCleanly());
}

TEST(Formats, ReachTheDeviceAndComeBack) {
  ScopedAscend device;
  Argument x = FakeArgument(
      F32({1, 3, 2, 2}),
      {.format = Format::kNC1HWC0, .placement = Placement::kDevice, .distribution = Iota()});

  EXPECT_EQ(device.bytes_in_use(), 2 * 2 * 16 * sizeof(float));
  EXPECT_THAT(StoredTensor(x), IsStoredAs(Format::kNC1HWC0, FakeTensor(x.type, Iota())));
}

}  // namespace
}  // namespace assay
