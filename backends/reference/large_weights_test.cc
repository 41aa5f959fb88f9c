// A large constant is read in its own type, and must give what the same numbers do as an input.
#include <gtest/gtest.h>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/kernels/product.h"
#include "assay/base/random.h"
#include "assay/base/str_cat.h"

namespace assay::reference {
namespace {

// Their sums are exact in any order.
Tensor SmallNumbers(DType dtype, const Dims& dims) {
  Rng rng(NumElements(dims));
  Tensor tensor(dtype, dims);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, rng.Int(-8, 8) / 4.0);
  return tensor;
}

Node MakeNode(const char* op, std::vector<std::string> inputs, const char* output,
              Attributes attributes = {}) {
  return {.op = op,
          .inputs = std::move(inputs),
          .outputs = {output},
          .attributes = std::move(attributes),
          .opset = 21};
}

Tensor WithConstant(std::vector<Node> nodes, const Tensor& x, const Tensor& w) {
  const Graph graph{
      .inputs = {"x"}, .outputs = {"y"}, .nodes = std::move(nodes), .constants = {{"w", w}}};
  return Evaluate(graph, std::vector<Value>{x})[0].tensor();
}

TEST(LargeWeights, AreMultipliedInEveryLayoutAndOnAnyNumberOfThreads) {
  constexpr int64_t kDepth = 259;
  constexpr int64_t kColumns = 1035;
  for (const auto& [dtype, rows] :
       {std::pair(DType::kFloat16, 1), {DType::kBFloat16, 5}, {DType::kFloat32, 37}}) {
    SCOPED_TRACE(StrCat(dtype));
    const Tensor x = SmallNumbers(dtype, {rows, kDepth});
    const Tensor w = SmallNumbers(dtype, {kDepth, kColumns});
    const std::vector<double> left = x.ToDoubles();
    const std::vector<double> right = w.ToDoubles();
    std::vector<double> sums(rows * kColumns);
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      for (int64_t k = 0; k < kDepth; ++k)
        sums[i] += left[i / kColumns * kDepth + k] * right[k * kColumns + i % kColumns];
    }
    const Tensor expected = Tensor::FromDoubles(dtype, {rows, kColumns}, sums);
    const Node product = MakeNode("MatMul", {"x", "w"}, "y");
    const Node transpose = MakeNode("Transpose", {"w"}, "t");
    const Tensor turned = RunNode(transpose, std::vector<Value>{w})[0].tensor();

    EXPECT_TRUE(RunNode(product, std::vector<Value>{x, w})[0].tensor() == expected);
    EXPECT_TRUE(WithConstant({product}, x, w) == expected);
    EXPECT_TRUE(WithConstant({transpose, MakeNode("MatMul", {"x", "t"}, "y")}, x, turned) ==
                expected);
    const ScopedThreadLimit one_thread(1);
    EXPECT_TRUE(WithConstant({MakeNode("Gemm", {"x", "w"}, "y", {{"transB", int64_t{1}}})}, x,
                             turned) == expected);
  }
}

TEST(LargeWeights, ServeEveryOtherOperatorToo) {
  const Tensor w = SmallNumbers(DType::kFloat16, {515, 512});
  const Tensor indices = Tensor::FromInts(DType::kInt64, {3}, {514, 0, -2});
  for (const auto& [node, x] :
       {std::pair(MakeNode("Gather", {"w", "x"}, "y"), indices),
        {MakeNode("Mul", {"w", "x"}, "y"), SmallNumbers(w.dtype(), {512})},
        {MakeNode("Reshape", {"w", "x"}, "y"), Tensor::FromInts(DType::kInt64, {1}, {-1})}}) {
    EXPECT_TRUE(WithConstant({node}, x, w) == RunNode(node, std::vector<Value>{w, x})[0].tensor())
        << node.op;
  }
}

TEST(LargeWeights, MayBeBytes) {
  Tensor w(DType::kUint8, {515, 512});
  for (int64_t i = 0; i < w.size(); ++i) w.SetInt(i, i % 251);
  const Tensor byte = Tensor::FromInts(DType::kUint8, {}, {200});
  for (const auto& [node, x] :
       {std::pair(MakeNode("Gather", {"w", "x"}, "y"),
                  Tensor::FromInts(DType::kInt64, {2}, {514, 3})),
        {MakeNode("Add", {"w", "x"}, "y"), byte},
        {MakeNode("CastLike", {"w", "x"}, "y"), Tensor(DType::kFloat32, {})},
        {MakeNode("Reshape", {"w", "x"}, "y"), Tensor::FromInts(DType::kInt64, {1}, {-1})}}) {
    EXPECT_TRUE(WithConstant({node}, x, w) == RunNode(node, std::vector<Value>{w, x})[0].tensor())
        << node.op;
  }
}

TEST(LargeWeights, StayInTheirTypeUnderTheFunctionsThatABoundNeeds) {
  const Tensor w = SmallNumbers(DType::kFloat16, {512, 512});
  const Array deferred = Array::OfConstant(w);
  const Array wide = Array::Widen(w);
  EXPECT_TRUE(deferred.Absolute().Squared().is_deferred());
  EXPECT_TRUE(deferred.Absolute().stored() == wide.Absolute().stored());
  EXPECT_TRUE(deferred.Squared().Squared().stored() == wide.Squared().Squared().stored());
}

}  // namespace
}  // namespace assay::reference
