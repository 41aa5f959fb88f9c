#include <gtest/gtest.h>

#include "assay/backends/llvm_cpu/loop/builder.h"
#include "assay/backends/llvm_cpu/loop/index_algebra.h"
#include "assay/base/random.h"

namespace assay::llvm_cpu {
namespace {

TEST(IndexAlgebra, UndoesFlattening) {
  const Dims dims = {2, 3, 4};
  const Index axes = Counters(dims);
  const Index again = Unflatten(Flatten(axes, dims), dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) EXPECT_EQ(again[axis].get(), axes[axis].get());
  const Expr flat = Counter(24);
  EXPECT_EQ(Flatten(Unflatten(flat, dims), dims).get(), flat.get());
}

TEST(IndexAlgebra, KeepsOnlyTheClampsThatMatter) {
  const Expr i = Counter(5);
  EXPECT_EQ(ToString(Clamp(2 * i + 1, 0, 9)), "(v0*2 + 1)");
  EXPECT_EQ(ToString(Clamp(2 * i - 1, 0, 9)), "max((v0*2 + -1), 0)");
  // It may wrap around.
  EXPECT_EQ(CountNodes(Max(i * (int64_t{1} << 62), 0), Opcode::kMax), 1);
}

TEST(IndexAlgebra, FindsStrides) {
  const Expr i = Counter(5);
  const Expr j = Counter(7);
  EXPECT_EQ(StrideOf(3 * i + j / 2, i), 3);
  EXPECT_EQ(StrideOf(3 * i + j / 2, j), std::nullopt);
  EXPECT_EQ(StrideOf(j, i), 0);
}

// Random expressions are built alongside their values at one point.
TEST(IndexAlgebra, PreservesValues) {
  Rng rng(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Index variables = {Counter(4), Counter(6)};
    const Index point = {rng.Int(0, 3), rng.Int(0, 5)};
    std::vector<std::pair<Expr, int64_t>> pool = {{variables[0], point[0]->integer},
                                                  {variables[1], point[1]->integer}};
    for (int step = 0; step < 8; ++step) {
      const auto [a, x] = pool.back();
      const auto [b, y] = pool[rng.Int(0, std::ssize(pool) - 1)];
      const int64_t c = rng.Int(2, 6);
      const std::vector<std::pair<Expr, int64_t>> choices = {
          {a * c + b, x * c + y},
          {c - a, c - x},
          {a / c, x / c},
          {a % c, x % c},
          {Max(a, b), std::max(x, y)},
          {a / c * c + b % c, x / c * c + y % c}};
      const auto& [expr, value] = pool.emplace_back(choices[rng.Int(0, 5)]);
      ASSERT_TRUE(expr->range.low <= value && value <= expr->range.high) << ToString(expr);
      ASSERT_EQ(Substitute(expr, variables, point).AsInt(), value) << ToString(expr);
    }
  }
}

TEST(Builder, PrintsWhatItBuilds) {
  Module module;
  const Array x = AddInput(module, DType::kFloat32, {2, 3});
  Builder(module, "norm").Map(DType::kFloat32, {2}, [&](const Index& i) {
    return Sum(DType::kFloat32, {3}, [&](const Index& k) {
      const Expr element = x({i[0], k[0] + 1});
      return element * element;
    });
  });
  EXPECT_EQ(ToString(module), R"(workspace 0 bytes
input b0: float32[6]
temporary b1: float32[2] at 0

kernel norm
  for v0 < 2
    b1[v0] = fold(v1 < 3, v2 = 0:float32 then (v2 + ((t0 := b0[(v0*3 + min((v1 + 1), 2))]) * t0)))
)");
}

TEST(Module, CountsIterations) {
  Module module;
  Builder(module, "test").Map(DType::kInt64, {2, 3}, [](const Index&) {
    return Sum(DType::kInt64, {5, 7}, [](const Index& k) { return k[1]; });
  });
  EXPECT_EQ(Iterations(module.kernels[0].body), 2 * 3 * 5 * 7);
}

TEST(Builder, GivesEachBufferOneWriter) {
  Module module;
  Builder builder(module, "test");
  const Array mapped = builder.Map(DType::kInt64, {2}, [](const Index& i) { return i[0]; });
  EXPECT_THROW(builder.Store(mapped, {0}, 1), Error);
}

}  // namespace
}  // namespace assay::llvm_cpu
