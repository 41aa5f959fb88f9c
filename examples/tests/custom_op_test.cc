// A custom operator whose kernel works in the blocks that its tiling chose.
#include <algorithm>

#include "assay/assay.h"

namespace assay {
namespace {

void Infer(InferContext& c) { c.SetOutput(0, c.InputType(0)); }

void Tile(TilingContext& c) {
  const int64_t block_size = 4;
  c.tiling().block_count =
      static_cast<int>((NumElements(c.InputType(0).dims()) + block_size - 1) / block_size);
  c.tiling().SetData(block_size);
}

void Scale(KernelContext& c) {
  const auto block_size = c.tiling().Data<int64_t>();
  const Tensor& x = c.Input(0);
  Tensor y = c.Output(0);
  for (int block = 0; block < c.tiling().block_count; ++block) {
    for (int64_t i = block * block_size; i < std::min((block + 1) * block_size, x.size()); ++i) {
      y.SetDouble(i, c.node().Get<float>("by") * x.GetDouble(i));
    }
  }
  c.Log(LogLevel::kInfo, StrCat("ran ", c.tiling().block_count, " blocks"));
}

void Reference(KernelContext& c) {
  Tensor y = c.Output(0);
  for (int64_t i = 0; i < y.size(); ++i)
    y.SetDouble(i, c.node().Get<float>("by") * c.Input(0).GetDouble(i));
}

ASSAY_TEST(CustomOp, RunsInsideAGraph, Also("backend", "reference")) {
  MagicOp op("my::Scale", {.inputs = {ParamKind::kRequired},
                           .required_attributes = {"by"},
                           .infer = Infer,
                           .tiling = Tile,
                           .kernel = Scale,
                           .reference = Reference});
  GraphBuilder g;
  g.Output(g.Op("Neg", {g.Op("my::Scale", {g.Input("x", F32({5}))}, {{"by", 2.0}})}));

  RunResult run = BuildAndRun(g, {.inputs = {{"x", FakeTensor(F32({5}), Iota())}}});
  EXPECT_THAT(run[0], IsCloseTo(TensorOf(F32({5}), {0, -2, -4, -6, -8})));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

TEST(CustomOp, TilesWithoutAGraph) {
  TilingContext context = FakeTilingContext({.inputs = {F32({3, 3})}});
  Tile(context);
  EXPECT_EQ(context.tiling().block_count, 3);
}

}  // namespace
}  // namespace assay
