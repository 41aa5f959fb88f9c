// This runs on the simulator with its own exports hidden, which the backend takes for a real
// device. Reading through a device address is still a segmentation fault.
#include "assay/assay.h"
#include "assay/backends/ascend/tests/kernels/operators.h"
#include "assay/base/expect_error.h"

namespace assay {
namespace {

ASSAY_SUITE(RealDevice, Only("backend", "ascend"));

ASSAY_TEST(RealDevice, RunsTheBlocksOnCopiesInTheirFormats) {
  const MagicOp add_one("my::AddOne", AddOne({Format::kFractalNZ}, {Format::kFractalNZ}));
  const MagicOp sum("my::Sum", SumChannels());
  GraphBuilder g;
  auto x = g.Op("my::AddOne", {g.Op("Neg", {g.Input("x", F32({2, 20, 2, 3}))})});
  g.Output(g.Op("Abs", {g.Op("my::Sum", {g.Op("my::Sum", {x})})}));
  EXPECT_THAT(BuildAndRun(g, {.backend_options = {{{"require_hardware", "true"}}}}),
              MatchesReference());
}

ASSAY_TEST(RealDevice, StillNamesTheBlockThatIsWrong) {
  OpDef def = AddOne();
  def.block_kernel = [](BlockContext& c) { c.Output(0).SetDouble(0, 1); };
  const MagicOp op("my::AddOne", def);
  EXPECT_ERROR(BuildAndRun(FakeNode("my::AddOne", {F32({1})})), kBackendFailure,
               "block 1 wrote 1 element of output 0 that block 0 also wrote");
}

}  // namespace
}  // namespace assay
