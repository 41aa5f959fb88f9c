// The layer check, on deep graphs whose outputs alone cannot show a small fault.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "assay/base/str_cat.h"
#include "assay/checker/simulated_backend.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

constexpr int kBlocks = 12;

// Each block is a product, a bias, an activation, a residual sum and a normalisation.
std::string Blocks(const std::string& first, bool quantizes) {
  std::string text;
  for (int i = 0; i < kBlocks; ++i) {
    const std::string x = i == 0 ? first : StrCat("n", i - 1, "_");
    const std::string n = StrCat(i, "_");
    text += StrCat("p", n, " = MatMul(", x, ", w) b", n, " = Add(p", n, ", bias) a", n, " = Tanh(b",
                   n, ") r", n, " = Add(a", n, ", ", x, ") ", quantizes ? "f" : "n", n,
                   " = LayerNormalization(r", n, ", gain)\n");
    if (quantizes) {
      text += StrCat("q", n, " = QuantizeLinear(f", n, ", s, z) n", n, " = DequantizeLinear(q", n,
                     ", s, z)\n");
    }
  }
  return text;
}

struct Network {
  explicit Network(DType dtype, bool quantizes = false, bool in_a_branch = false) {
    const std::string type = dtype == DType::kFloat16 ? "float16[8,32]" : "float[8,32]";
    const std::string last = StrCat("n", kBlocks - 1, "_");
    std::string body = Blocks("x", quantizes);
    if (in_a_branch) {
      body = StrCat("y = If(c) <then_branch = t () => (", type, " ", last, ") {", body,
                    "}, else_branch = e () => (", type, " other) { other = Neg(x) }>");
    }
    graph = GraphFromText(StrCat("(", type, " x) => (", type, " ", in_a_branch ? "y" : last,
                                 ") <float s = {0.03}, int8 z = {1}, bool c = {1}> {", body, "}"));
    graph.constants["w"] = UniformTensor(dtype, {32, 32}, -0.3, 0.3);
    graph.constants["bias"] = UniformTensor(dtype, {32});
    graph.constants["gain"] = UniformTensor(dtype, {32}, 0.5, 1.5);
    inputs = {UniformTensor(dtype, {8, 32})};
  }

  Verdict JudgedOn(const SimulatedBackend& backend) const { return backend.Judge(graph, inputs); }

  Graph graph;
  std::vector<Value> inputs;
};

std::function<void(std::span<double>)> ScalesAChannel(double factor) {
  return [=](std::span<double> numbers) {
    for (size_t i = 3; i < numbers.size(); i += 32) numbers[i] *= factor;
  };
}

TEST(LayerCheck, PassesACorrectBackendWhateverDigitsItKeeps) {
  for (const Network& network : {Network(DType::kFloat32), Network(DType::kFloat16),
                                 Network(DType::kFloat32, /*quantizes=*/true)}) {
    for (const SimulatedBackend& backend : std::vector<SimulatedBackend>{
             {}, {.rounds = false}, {.fuses = true}, {.refuses_other_graphs = true}}) {
      const Verdict verdict = network.JudgedOn(backend);
      EXPECT_EQ(verdict.kind, Verdict::kPass) << verdict.message;
    }
  }
}

TEST(LayerCheck, LooksIntoASmallGraphOfSeveralProducts) {
  Graph graph = GraphFromText(
      "(float16[8,32] x) => (float16[8,32] y) { a = MatMul(x, w) b = MatMul(a, w) c = MatMul(b, "
      "small) y = Add(c, x) }");
  graph.constants["w"] = UniformTensor(DType::kFloat16, {32, 32}, -0.3, 0.3);
  graph.constants["small"] = UniformTensor(DType::kFloat16, {32, 32}, -0.01, 0.01);
  const SimulatedBackend backend{.damaged = "a", .damage = ScalesAChannel(1.02)};
  EXPECT_EQ(backend.Judge(graph, {UniformTensor(DType::kFloat16, {8, 32}, 1, 2)}).wrong_value, "a");
}

TEST(LayerCheck, NamesTheNodeOfAFaultThatTheOutputsHide) {
  const Network network(DType::kFloat16);
  for (const std::string value : {"p5_", "b5_", "a5_", "r5_", "n5_"}) {
    SimulatedBackend backend{.rounds = false, .damaged = value, .damage = ScalesAChannel(1.008)};
    const Verdict verdict = network.JudgedOn(backend);
    EXPECT_EQ(verdict.kind, Verdict::kFail) << value;
    EXPECT_EQ(verdict.wrong_value, value);
    EXPECT_THAT(verdict.message, HasSubstr(StrCat(" -> '", value, "': ")));

    backend.refuses_other_graphs = true;
    const Verdict of_outputs = network.JudgedOn(backend);
    EXPECT_EQ(of_outputs.kind, Verdict::kPass);
    EXPECT_THAT(of_outputs.message, HasSubstr("only its outputs were judged"));
  }
}

TEST(LayerCheck, FindsAFaultThatQuantizationSwallows) {
  const Network network(DType::kFloat32, /*quantizes=*/true);
  EXPECT_EQ(network.JudgedOn({.damaged = "p2_", .damage = ScalesAChannel(1.0001)}).wrong_value,
            "p2_");
}

TEST(LayerCheck, FindsAFaultThatGoesAwayWhenEveryValueIsExposed) {
  const Verdict verdict =
      Network(DType::kFloat32)
          .JudgedOn({.damaged = "a5_", .damage = ScalesAChannel(1.001), .fused_input = "b5_"});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_EQ(verdict.wrong_value, "n5_");
  EXPECT_THAT(verdict.message, HasSubstr("fused with it (MatMul, Add, Tanh, Add)"));
}

TEST(LayerCheck, HoldsTheFirstRunToTheWholeGraphIfEachExposureCuresIt) {
  const Verdict verdict =
      Network(DType::kFloat32)
          .JudgedOn({.damaged = "p5_", .damage = ScalesAChannel(1.05), .fused_input = "n4_"});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_THAT(verdict.message, HasSubstr("output 'n11_'"));
}

TEST(LayerCheck, HoldsAVeryLargeModelToTheErrorsOfItsCheckedRun) {
  Network network(DType::kFloat32);
  network.graph.constants["unread"] = Tensor(DType::kUint8, {50'000'000});
  int runs = 0;
  const Verdict right = network.JudgedOn(
      {.fuses = true, .damaged = "p5_", .damage = [&](std::span<double>) { ++runs; }});
  EXPECT_EQ(right.kind, Verdict::kPass) << right.message;
  EXPECT_EQ(runs, 2);
  const Verdict wrong =
      network.JudgedOn({.damaged = "a5_", .damage = ScalesAChannel(1.001), .fused_input = "b5_"});
  EXPECT_EQ(wrong.wrong_value, "n5_");
}

TEST(LayerCheck, LooksIntoTheBranchThatIsTaken) {
  const Network network(DType::kFloat16, /*quantizes=*/false, /*in_a_branch=*/true);
  EXPECT_EQ(network.JudgedOn({}).kind, Verdict::kPass);
  const Verdict verdict = network.JudgedOn({.damaged = "p5_", .damage = ScalesAChannel(1.008)});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_THAT(verdict.message, HasSubstr("MatMul"));
}

TEST(LayerCheck, KnowsATieThatTheNodesBeforeShowToBeExact) {
  const auto judge = [](const std::string& last,
                        const std::function<void(std::span<double>)>& damage) {
    Network network(DType::kFloat16);
    const Graph tail = GraphFromText(
        StrCat("(float16[8,32] n11_) => (float16[8,32] y) { t = Relu(n11_) y = ", last, "(t) }"));
    network.graph.nodes.insert(network.graph.nodes.end(), tail.nodes.begin(), tail.nodes.end());
    network.graph.outputs = {"y"};
    return network.JudgedOn({.damaged = "y", .damage = damage}).wrong_value;
  };
  EXPECT_EQ(judge("Sign", nullptr), "");
  EXPECT_EQ(judge("Sign", [](std::span<double> y) { *std::ranges::find(y, 0) = 1; }), "y");
}

TEST(LayerCheck, KnowsThatAZeroMayHideAValueThatUnderflowed) {
  const Graph graph = GraphFromText(R"((float[2] x) => (float[1] y) {
    p = ReduceProd(x) y = Sqrt(p) })");
  const std::vector<Value> inputs = {Tensor::FromDoubles(DType::kFloat32, {2}, {1e-23, 3e-23})};
  EXPECT_NE((SimulatedBackend{.rounds = false}).Judge(graph, inputs).kind, Verdict::kFail);
}

TEST(LayerCheck, AllowsSmallHiddenDigitsBesideAJump) {
  const Graph graph =
      GraphFromText(R"((float16[1] a, float16[1] b, float16[1] m) => (float16[1] y) {
    d = MatMul(a, b) y = Mod<fmod = 1>(d, m) })");
  const auto half = [](double number) {
    return Tensor::FromDoubles(DType::kFloat16, {1}, {number});
  };
  // The product is 0.899862, which shows as 0.899902. Nine times the modulus is 0.899780.
  const std::vector<Value> inputs = {half(0.607421875), half(1.4814453125), half(0.1)};
  EXPECT_NE((SimulatedBackend{.rounds = false}).Judge(graph, inputs).kind, Verdict::kFail);
}

TEST(LayerCheck, GivesFiguresForTheOutputAndEachLayer) {
  const Verdict verdict = Network(DType::kFloat16).JudgedOn({.rounds = false});
  ASSERT_EQ(verdict.accuracy.size(), 1 + 5 * kBlocks);
  EXPECT_FALSE(verdict.accuracy[0].is_layer);
  const Accuracy& product = verdict.accuracy[6];
  EXPECT_EQ(product.value, "p1_");
  EXPECT_EQ(product.op, "MatMul");
  EXPECT_GT(product.worst_error, 1e-4);
  EXPECT_LT(product.worst_error, 4 * 0x1p-10);
  EXPECT_GT(product.bound, 0x1p-11);
  EXPECT_LT(product.bound, 4 * 0x1p-10);
}

TEST(LayerCheck, JudgesWhatFollowsAResultThatRoundingSwamps) {
  const Graph graph = GraphFromText(R"((float[16] x) => (float[16] y) <float big = {1e9}> {
    a = Add(x, big) b = Sub(a, big) y = Exp(b) })");
  const std::vector<Value> inputs = {UniformTensor(DType::kFloat32, {16})};
  EXPECT_EQ(SimulatedBackend{.refuses_other_graphs = true}.Judge(graph, inputs).kind,
            Verdict::kInconclusive);
  EXPECT_EQ(SimulatedBackend().Judge(graph, inputs).kind, Verdict::kPass);
  EXPECT_EQ(
      (SimulatedBackend{.damaged = "y", .damage = ScalesAChannel(1.001)}).Judge(graph, inputs).kind,
      Verdict::kFail);
}

}  // namespace
}  // namespace assay
