#include "channel_norm.h"

#include "assay/assay.h"

namespace assay {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

ASSAY_SUITE(ChannelNorm, Only("backend", "ascend"));
ASSAY_SUITE(ChannelNormAnywhere, Also("backend", {"ascend", "reference"}));

// Its 50 pixels make seven blocks of 7, and a tail of one pixel.
Graph ImageThrough(const std::string& op) { return FakeNode(op, {F32({2, 20, 5, 5})}); }

ASSAY_TEST(ChannelNormAnywhere, MatchesItsReference) {
  const MagicOp op("my::ChannelNorm", example::ChannelNorm());
  for (const Type& image : {F32({2, 20, 5, 5}), F32({1, 16, 1, 3}), F32({3, 33, 4, 2})})
    EXPECT_THAT(BuildAndRun(FakeNode("my::ChannelNorm", {image})), MatchesReference());
}

ASSAY_TEST(ChannelNorm, NeedsNoConversionBetweenTwoNodes) {
  GraphBuilder g;
  auto once = g.Op("com.example::ChannelNorm", {g.Input("x", F32({2, 20, 5, 5}))});
  g.Output(g.Op("com.example::ChannelNorm", {once}, {{"epsilon", 0.5}}));

  PhaseCapture capture({"optimized"});
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
  const int conversions = CurrentMode("level") == "O0" ? 4 : 2;
  EXPECT_THAT(capture.At("optimized"),
              HasOpCountsIncluding({{"assay.device::TransData", conversions}}));
}

// The operator comes from a plugin. This runs it inside the test, and then as `assay run` does.
void ExpectToFail(const std::string& op, const std::string& message) {
  const Graph graph = ImageThrough(op);
  EXPECT_THAT([&] { BuildAndRun(graph); }, ThrowsMessage<Error>(HasSubstr(message)));
  const CellResult cell =
      RunCell(graph, {}, {.backend = "ascend", .level = CurrentMode("level") == "O0" ? 0 : 3});
  EXPECT_EQ(cell.status, "error");
  EXPECT_THAT(cell.message, HasSubstr(message));
}

ASSAY_TEST(ChannelNorm, FailsWithADroppedTail) {
  ExpectToFail("com.example::DroppedTail",
               "no block wrote 20 elements of output 0, from [1,0,4,4,0]; "
               "block 6, the last, stopped at [1,0,4,3,15]");
}

ASSAY_TEST(ChannelNorm, FailsWithOverlappingBlocks) {
  ExpectToFail("com.example::OverlappingBlocks",
               "block 1 wrote 32 elements of output 0 that block 0 also wrote, from [0,0,1,2,0]");
}

ASSAY_TEST(ChannelNorm, FailsWithASmallWorkspace) {
  ExpectToFail("com.example::SmallWorkspace",
               "block 4 wrote up to 56 bytes past the end of workspace 0, which has 224 bytes");
}

}  // namespace
}  // namespace assay
