#include "assay/dsl/values.h"

#include <gtest/gtest.h>

#include "assay/ir/edges.h"
#include "assay/onnx/model.h"

namespace assay {
namespace {

TEST(Retype, AnOuterConstantKeepsItsTypeAtAFixedPortOfASubgraph) {
  const Model model = Model::FromText(R"(<ir_version: 10, opset_import: ["": 21]>
    g (float[2] x, bool c) => (float[?] y) <float[1] s = {2.0}> {
      y = If(c) <then_branch = a () => (float[?] p) { p = Resize(x, , s) },
                 else_branch = b () => (float[?] q) { q = Mul(x, s) }> })");
  const Graph graph = Retype(model.graph(), DType::kFloat32, DType::kFloat16);
  const Graph* resizes = SubgraphsOf(graph.nodes[0]).at(1);
  EXPECT_EQ(resizes->constants.at(resizes->nodes[0].inputs[2]), model.graph().constants.at("s"));
  EXPECT_EQ(graph.constants.at("s"), Tensor::FromDoubles(DType::kFloat16, {1}, {2}));
}

TEST(Retype, ChangesTheTypeThatADequantizerNames) {
  const Model model = Model::FromText(R"(<ir_version: 11, opset_import: ["": 23]>
    g (int8[2] x, float s) => (float[2] y) { y = DequantizeLinear<output_dtype = 1>(x, s) })");
  const Graph graph = Retype(model.graph(), DType::kFloat32, DType::kFloat16);
  EXPECT_EQ(graph.nodes[0].Get<int64_t>("output_dtype"), static_cast<int64_t>(DType::kFloat16));
}

}  // namespace
}  // namespace assay
