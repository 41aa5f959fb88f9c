// A pass from a pattern, and its tests.
#include "assay/assay.h"

namespace assay {
namespace {

using pattern::Any;
using pattern::Constant;
using pattern::Op;

Pass MatMulAddToGemm() {
  const Pattern product = Op("MatMul", {Any("a").WithRank(2), Any("b").WithRank(2)}).WithOneUse();
  const Pattern sum = Op("Add", {product.As("product"), Any("c").WithRank(1)}).InEitherOrder();
  return RewritePass("matmul-add-to-gemm", sum, [](Rewrite& r) {
    // Add can widen the product, and Gemm cannot.
    if (r.type("c").shape->back() != r.type("product").shape->back()) return;
    r.ReplaceWith(r.Op("Gemm", {r["a"], r["b"], r["c"]}));
  });
}

ASSAY_TEST(MatMulAddToGemm, FusesADenseLayer) {
  const Tensor bias = FakeTensor(F32({4}));
  GraphBuilder g;
  g.Output(
      g.Op("Add", {bias, g.Op("MatMul", {g.Input("x", F32({2, 3})), FakeTensor(F32({3, 4}))})}));

  const Graph fused = RunPass(g, MatMulAddToGemm());
  EXPECT_THAT(fused, HasMatch(Op("Gemm", {"x", Constant(), Constant()})));
  EXPECT_THAT(fused, HasNode("Gemm", ReadsConstant(2, IsCloseTo(bias))));
  EXPECT_THAT(BuildAndRun(fused), MatchesReference(g));
}

TEST(MatMulAddToGemmAlone, LeavesABatchOfMatrices) {
  const Graph graph = ParseGraph(
      "g (float[5,2,3] x, float[3,4] w, float[4] c) => (y) { p = MatMul(x, w) y = Add(p, c) }");
  EXPECT_THAT(RunPass(graph, MatMulAddToGemm()), IsSameGraphAs(graph));
}

}  // namespace
}  // namespace assay
