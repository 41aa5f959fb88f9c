// Shape inference, from declared types alone.
#include "assay/assay.h"

namespace assay {
namespace {

TEST(Inference, KeepsTheBatchSymbolic) {
  Graph graph = ParseGraph(R"(g (float[batch, 8] x, float[8, 3] w) => (y) {
    product = MatMul(x, w)
    y = ArgMax<axis = 1, keepdims = 0>(product)
  })");
  EXPECT_THAT(HideInputs(graph),
              InfersTypes({{"product", F32({"batch", 3})}, {"y", I64({"batch"})}}));
}

}  // namespace
}  // namespace assay
