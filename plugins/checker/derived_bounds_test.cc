// Derived bounds, against answers that are right in unusual ways or wrong in subtle ones.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/str_cat.h"
#include "assay/checker/simulated_backend.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

using enum DType;
using ::testing::HasSubstr;

Tensor Floats(const Dims& dims, const std::vector<double>& numbers) {
  return Tensor::FromDoubles(kFloat32, dims, numbers);
}

Tensor Mapped(const Value& value, const std::function<double(double)>& function) {
  Tensor tensor = value.tensor().Clone();
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, function(tensor.GetDouble(i)));
  return tensor;
}

struct Problem {
  Problem(const std::string& text, std::vector<Value> given)
      : graph(GraphFromText(text)), inputs(std::move(given)) {}

  Tensor Exact() const { return reference::Evaluate(graph, inputs)[0].tensor(); }
  Verdict::Kind Judge(const std::vector<Value>& answer, const std::string& arithmetic = "") const {
    return JudgeAnswer(graph, inputs, answer, arithmetic).kind;
  }

  Graph graph;
  std::vector<Value> inputs;
};

TEST(DerivedBounds, OneFlatRowLoosensNoOther) {
  Tensor x = UniformTensor(kFloat32, {8, 256});
  for (int64_t i = 0; i < 256; ++i) x.SetDouble(i, 20);
  const Problem problem(
      "(float[8,256] x, float[256] g) => (float[8,256] y) { y = LayerNormalization(x, g) }",
      {x, UniformTensor(kFloat32, {256}, 1, 2)});
  Tensor answer = problem.Exact();
  answer.SetDouble(5, 0.01);
  EXPECT_EQ(problem.Judge({answer}), Verdict::kPass);
  for (const double wild : {1000.0, HUGE_VAL, std::nan("")}) {
    answer.SetDouble(5, wild);
    EXPECT_EQ(problem.Judge({answer}), Verdict::kInconclusive) << wild;
  }
  EXPECT_EQ(problem.Judge({Mapped(problem.Exact(), [](double y) { return y * 1.00002; })}),
            Verdict::kFail);
}

TEST(DerivedBounds, AllowAVarianceInTwoPassesOverFewDifferentNumbers) {
  constexpr int64_t kCount = 3000;
  for (int64_t count = kCount; count < kCount + 100; ++count) {
    const Tensor x = Mapped(UniformTensor(kFloat32, {count}, -6, 6),
                            [](double number) { return std::round(4 * number) / 4; });
    float mean = 0;
    for (const float number : x.elements<float>()) mean += number;
    mean /= static_cast<float>(count);
    float squares = 0;
    for (const float number : x.elements<float>()) squares += (number - mean) * (number - mean);
    const float deviation = std::sqrt(squares / static_cast<float>(count) + 1e-5F);
    const Problem problem(
        "(float[n] x, float[n] g) => (float[n] y) { y = LayerNormalization(x, g) }",
        {x, Mapped(x, [](double) { return 1; })});
    EXPECT_EQ(
        problem.Judge({Mapped(x, [&](double number) { return (number - mean) / deviation; })}),
        Verdict::kPass)
        << count;
  }
}

TEST(DerivedBounds, AllowAnyOrderOfALongSumAndNoLostBlock) {
  constexpr int64_t kCount = 200'000;
  const std::function<double(double)> kinds[] = {
      [](double x) { return x; }, [](double x) { return x + 1; }, [](double) { return 0.1; },
      [](double x) { return x > 0 ? 0.3 : 0.7; },
      [](double x) { return x > 0.9999 ? 1e4 : 1e-3 + x * 1e-4; }};
  for (size_t kind = 0; kind < std::size(kinds); ++kind) {
    const Tensor x = Mapped(UniformTensor(kFloat32, {kCount}), kinds[kind]);
    const Problem problem("(float[n] x) => (float[1] y) { y = ReduceSum(x) }", {x});
    std::vector<float> terms(x.elements<float>().begin(), x.elements<float>().end());
    const auto sum = [&](size_t lanes, size_t lost) {
      std::vector<float> sums(lanes);
      for (size_t i = 0; i + lost < terms.size(); ++i) sums[i % lanes] += terms[i];
      for (size_t i = 1; i < lanes; ++i) sums[0] += sums[i];
      return Floats({1}, {sums[0]});
    };
    if (kind == 1) {
      EXPECT_EQ(problem.Judge({sum(16, 64)}), Verdict::kFail);
    }
    for (const size_t lanes : {1, 16})
      EXPECT_EQ(problem.Judge({sum(lanes, 0)}), Verdict::kPass) << kind;
    std::ranges::sort(terms, std::greater());
    EXPECT_EQ(problem.Judge({sum(1, 0)}), Verdict::kPass) << kind;
  }
}

TEST(DerivedBounds, JudgeExactArithmeticExactly) {
  const auto next = [](double y) { return std::nextafter(static_cast<float>(y), HUGE_VALF); };
  const Tensor whole =
      Mapped(UniformTensor(kFloat32, {16, 16}, 1, 9), [](double x) { return std::round(x); });
  for (const Problem& problem :
       {Problem("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, x) }", {whole}),
        Problem("(float[16,16] x) => (float[1,1] y) { y = ReduceSum(x) }", {whole}),
        Problem("(float[9] x) => (float[9] y) { y = Mul(x, x) }", {UniformTensor(kFloat32, {9})}),
        Problem("() => (float[n] y) <float a = {1}, float b = {9000}> { y = Range(a, b, a) }",
                {})}) {
    EXPECT_EQ(problem.Judge({problem.Exact()}), Verdict::kPass);
    EXPECT_EQ(problem.Judge({Mapped(problem.Exact(), next)}), Verdict::kFail) << problem.graph;
  }
}

TEST(DerivedBounds, LeaveATieOpenOnlyIfTheScaleRounds) {
  const auto judge = [](double scale, int64_t answer) {
    return Problem("(float[1] x, float s) => (uint8[1] y) { y = QuantizeLinear(x, s) }",
                   {Floats({1}, {100.5 * scale}), Floats({}, {scale})})
        .Judge({Tensor::FromInts(kUint8, {1}, {answer})});
  };
  EXPECT_EQ(judge(0.5, 100), Verdict::kPass);
  EXPECT_EQ(judge(0.5, 101), Verdict::kFail);
  EXPECT_EQ(judge(0.3, 100), Verdict::kPass);
  EXPECT_EQ(judge(0.3, 101), Verdict::kPass);
  EXPECT_EQ(judge(0.3, 102), Verdict::kFail);
}

TEST(DerivedBounds, WantOneOfTheRightIndicesAndNoneBetweenThem) {
  const Problem problem("(float[5] x) => (int64[1] y) { p = Softmax(x) y = ArgMax(p) }",
                        {Floats({5}, {0, 2.0000002, 1, 2, 0})});
  for (int64_t index = 0; index < 5; ++index) {
    EXPECT_EQ(problem.Judge({Tensor::FromInts(kInt64, {1}, {index})}),
              index % 2 == 1 ? Verdict::kPass : Verdict::kFail);
  }
}

TEST(DerivedBounds, LeaveOnlyTheOrderOfAnUnsortedTopKOpen) {
  const Problem problem(
      "(float[4] x) => (float[2] v, int64[2] i) <int64[1] k = {2}> { v, i = TopK<sorted = 0>(x, k) "
      "}",
      {Floats({4}, {1, 9, 3, 7})});
  const auto judge = [&](const std::vector<double>& values, const std::vector<int64_t>& indices) {
    return problem.Judge({Floats({2}, values), Tensor::FromInts(kInt64, {2}, indices)});
  };
  EXPECT_EQ(judge({9, 7}, {1, 3}), Verdict::kPass);
  EXPECT_EQ(judge({7, 9}, {3, 1}), Verdict::kPass);
  EXPECT_EQ(judge({9, 7}, {3, 1}), Verdict::kFail);
  EXPECT_EQ(judge({9, 9}, {1, 1}), Verdict::kFail);
  EXPECT_EQ(judge({1, 3}, {0, 2}), Verdict::kFail);
}

TEST(DerivedBounds, ExcuseNoNanInAMaskedRow) {
  const double lowest = -LargestFinite(kFloat32);
  const Problem problem(
      "(float[8,2] x, float[8,1] m) => (float[8,2] y) { s = Add(x, m) y = Softmax(s) }",
      {UniformTensor(kFloat32, {8, 2}), Floats({8, 1}, {lowest, 0, 0, 0, 0, 0, 0, 0})});
  Tensor answer = problem.Exact();
  EXPECT_EQ(problem.Judge({answer}), Verdict::kPass);
  for (const double wrong : {std::nan(""), 0.0}) {
    answer.SetDouble(0, wrong);
    EXPECT_EQ(problem.Judge({answer}), Verdict::kFail) << wrong;
  }
}

TEST(DerivedBounds, AllowRunsOfEqualProductsThatCancel) {
  std::vector<double> weights(768, 0.1);
  weights.resize(1024, -0.29);
  const Tensor b = Floats({1024, 1}, weights);
  for (const float x : {0.11F, 0.37F, 0.59F, 0.83F}) {
    float sum = 0;
    for (const float weight : b.elements<float>()) sum += x * weight;
    const Problem problem(
        "(float[1,1024] a, float[1024,1] b) => (float[1,1] y) { y = MatMul(a, b) }",
        {Floats({1, 1024}, std::vector<double>(1024, x)), b});
    EXPECT_EQ(problem.Judge({Floats({1, 1}, {sum})}), Verdict::kPass) << x;
  }
}

TEST(DerivedBounds, AllowAnOnlineSoftmax) {
  // On a ramp it rescales its sum at each element, and always by the same factor.
  Tensor x(kFloat32, {512});
  for (int64_t i = 0; i < x.size(); ++i) x.SetDouble(i, static_cast<double>(i) / 256);
  float largest = -HUGE_VALF;
  float sum = 0;
  for (const float score : x.elements<float>()) {
    sum = sum * std::exp(largest - score) + 1;
    largest = score;
  }
  const Problem problem("(float[n] x) => (float[n] y) { y = Softmax(x) }", {x});
  const auto answer = [&](float divisor) {
    return Mapped(
        x, [&](double score) { return std::exp(static_cast<float>(score) - largest) / divisor; });
  };
  EXPECT_EQ(problem.Judge({answer(sum)}), Verdict::kPass);
  EXPECT_EQ(problem.Judge({answer(sum * 1.0002F)}), Verdict::kFail);
}

// Returns the four results of F(4, 3) for six inputs, with the points 0, 1, -1, 2 and -2.
std::array<float, 4> WinogradTile(std::span<const float> d, std::span<const float> g) {
  const float m0 = (4 * d[0] - 5 * d[2] + d[4]) * (g[0] / 4);
  const float m1 = (d[3] + d[4] - 4 * (d[1] + d[2])) * -((g[0] + g[1] + g[2]) / 6);
  const float m2 = (d[4] - d[3] + 4 * (d[1] - d[2])) * -((g[0] - g[1] + g[2]) / 6);
  const float m3 = (d[4] - d[2] + 2 * (d[3] - d[1])) * (g[0] / 24 + g[1] / 12 + g[2] / 6);
  const float m4 = (d[4] - d[2] - 2 * (d[3] - d[1])) * (g[0] / 24 - g[1] / 12 + g[2] / 6);
  const float m5 = (4 * d[1] - 5 * d[3] + d[5]) * g[2];
  return {m0 + m1 + m2 + m3 + m4, m1 - m2 + 2 * (m3 - m4), m1 + m2 + 4 * (m3 + m4),
          m1 - m2 + 8 * (m3 - m4) + m5};
}

TEST(DerivedBounds, AllowWinogradsAlgorithmAlsoWhereAllOwnTermsAreZero) {
  const Tensor x =
      Mapped(UniformTensor(kFloat32, {1, 1, 402}), [](double v) { return std::max(v, 0.0); });
  const Tensor w = UniformTensor(kFloat32, {1, 1, 3});
  Tensor y(kFloat32, {1, 1, 400});
  for (size_t start = 0; start < 400; start += 4) {
    std::ranges::copy(WinogradTile(x.elements<float>().subspan(start), w.elements<float>()),
                      &y.mutable_elements<float>()[start]);
  }
  const Problem problem(
      "(float[1,1,402] x, float[1,1,3] w) => (float[1,1,400] y) { y = Conv(x, w) }", {x, w});
  EXPECT_EQ(problem.Judge({y}), Verdict::kPass);
  EXPECT_EQ(problem.Judge({Mapped(y, [](double v) { return v * 1.0001; })}), Verdict::kFail);
}

TEST(DerivedBounds, AllowAWindowsCosineNearZero) {
  const Problem problem("() => (float[5] y) <int64 n = {5}> { y = HannWindow<periodic = 0>(n) }",
                        {});
  EXPECT_EQ(problem.Judge({Floats({5}, {0, 0.5, 1, 0.5, 6e-8})}), Verdict::kPass);
  EXPECT_EQ(problem.Judge({Floats({5}, {0, 0.5, 1, 0.5, 1e-5})}), Verdict::kFail);
}

TEST(DerivedBounds, NameTheArithmeticThatWouldExplainAFailure) {
  const std::vector<Value> inputs = {UniformTensor(kFloat32, {64, 32}),
                                     UniformTensor(kFloat32, {32, 8})};
  const auto in_tf32 = [](double v) { return RoundTo(kFloat16, v); };
  for (const char* node : {"MatMul(a, b)", R"(Einsum<equation = "ik,kj->ij">(a, b))"}) {
    const Graph graph = GraphFromText(
        StrCat("(float[64,32] a, float[32,8] b) => (float[64,8] y) { y = ", node, " }"));
    const std::vector<Value> answer = reference::Evaluate(
        graph, std::vector<Value>{Mapped(inputs[0], in_tf32), Mapped(inputs[1], in_tf32)});
    const Verdict verdict = JudgeAnswer(graph, inputs, answer);
    EXPECT_EQ(verdict.kind, Verdict::kFail);
    EXPECT_THAT(verdict.message, HasSubstr("'products=tf32' would explain"));
    EXPECT_EQ(JudgeAnswer(graph, inputs, answer, "products=hf32").kind, Verdict::kPass);
    const Tensor wrong = Mapped(answer[0], [](double v) { return v * 1.05; });
    EXPECT_EQ(JudgeAnswer(graph, inputs, {wrong}, "products=tf32").kind, Verdict::kFail);
  }
}

TEST(DerivedBounds, AllowSaturationOnlyWhereTheResultIsNotFinite) {
  constexpr char kWord[] = "overflow=saturated";
  const double most = LargestFinite(kFloat32);
  const Problem problem("(float[4] a, float[4] b) => (float[4] y) { y = Div(a, b) }",
                        {Floats({4}, {1, -1, 0, 6}), Floats({4}, {0, 0, 0, 2})});
  const Tensor saturated = Floats({4}, {most, -most, 0, 3});
  EXPECT_EQ(problem.Judge({saturated}), Verdict::kFail);
  EXPECT_EQ(problem.Judge({saturated}, kWord), Verdict::kPass);
  EXPECT_EQ(problem.Judge({problem.Exact()}, kWord), Verdict::kPass);
  for (const auto& [index, wrong] :
       {std::pair{0, -most}, {0, 1e38}, {2, 1.0}, {3, 0.0}, {3, most}}) {
    Tensor answer = saturated.Clone();
    answer.SetDouble(index, wrong);
    EXPECT_EQ(problem.Judge({answer}, kWord), Verdict::kFail) << index << " " << wrong;
  }
}

TEST(DerivedBounds, FollowASaturatedValueThroughLaterNodes) {
  const Problem problem("(float[8] x) => (float[8] y) { r = Sqrt(x) y = Add(r, x) }",
                        {Floats({8}, {-4, 1, 4, 9, 16, 25, 36, 49})});
  Tensor answer = Floats({8}, {-4, 2, 6, 12, 20, 30, 42, 56});
  EXPECT_EQ(problem.Judge({answer}), Verdict::kFail);
  EXPECT_EQ(problem.Judge({answer}, "overflow=saturated"), Verdict::kPass);
  answer.SetDouble(1, 2.001);
  EXPECT_EQ(problem.Judge({answer}, "overflow=saturated"), Verdict::kFail);
}

TEST(DerivedBounds, GiveProductsAloneTheRangeOfTheTypeThatHoldsThem) {
  constexpr char kWords[] = "products_in=float16 overflow=saturated";
  const std::vector<Value> inputs = {Floats({6, 1}, {1e-9, 500, 1.0001, 2, 3, 4}),
                                     Floats({1, 1}, {400})};
  const Tensor in_halves = Floats({6, 1}, {0, 65504, 400, 800, 1200, 1600});
  const Problem product("(float[6,1] a, float[1,1] b) => (float[6,1] y) { y = MatMul(a, b) }",
                        inputs);
  EXPECT_EQ(product.Judge({in_halves}, "products=float16"), Verdict::kFail);
  EXPECT_EQ(product.Judge({in_halves}, "products_in=float16"), Verdict::kFail);
  EXPECT_EQ(product.Judge({in_halves}, kWords), Verdict::kPass);
  EXPECT_EQ(product.Judge({Floats({6, 1}, {0, 65504, 400, 805, 1200, 1600})}, kWords),
            Verdict::kFail);
  const Problem other("(float[6,1] a, float[1,1] b) => (float[6,1] y) { y = Mul(a, b) }", inputs);
  EXPECT_EQ(other.Judge({in_halves}, kWords), Verdict::kFail);
}

TEST(DerivedBounds, AllowAScaleToBeFoldedIntoWeightsThatAreHeldInFloat16) {
  const auto half = [](double number) { return RoundTo(kFloat16, number); };
  const Tensor a = Mapped(UniformTensor(kFloat32, {256, 1}), half);
  const Problem problem(
      "(float[256,1] a, float[1,1] w, float s) => (float[256,1] y) { p = MatMul(a, w) y = Mul(p, "
      "s) }",
      {a, Floats({1, 1}, {0.5}), Floats({}, {2.001})});
  const Tensor folded = Mapped(a, [&](double x) { return half(x * half(0.5 * 2.001)); });
  EXPECT_EQ(problem.Judge({folded}, "products_in=float16"), Verdict::kPass);
  EXPECT_EQ(
      problem.Judge({Mapped(folded, [](double y) { return y * 1.004; })}, "products_in=float16"),
      Verdict::kFail);
}

// docs/tolerances.md works this one through.
TEST(DerivedBounds, HaveTheWidthThatTheManualDerives) {
  const Problem problem(
      "(float[1,4] a, float[4,1] b) => (float[1,1] y) { y = MatMul(a, b) }",
      {Floats({1, 4}, {0.3, -1.7, 2.2, 0.9}), Floats({4, 1}, {1.1, 0.6, 0.4, -0.2})});
  const double exact = problem.Exact().GetDouble(0);
  EXPECT_EQ(problem.Judge({Floats({1, 1}, {exact + 5.2e-7})}), Verdict::kPass);
  EXPECT_EQ(problem.Judge({Floats({1, 1}, {exact + 5.4e-7})}), Verdict::kFail);
}

}  // namespace
}  // namespace assay
