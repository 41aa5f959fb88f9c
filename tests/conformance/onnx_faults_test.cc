// Models on which ONNX's own inference, function bodies or a model's declarations mislead. The
// expected values are worked out from the specification.
#include <gmock/gmock.h>

#include <cmath>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/cases/case_data.h"
#include "assay/pass/standard_passes.h"
#include "assay/plugin/registry.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AnyOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pair;
using ::testing::Pointwise;
using ::testing::SizeIs;

using Numbers = std::vector<double>;

Tensor Floats(const Dims& dims, Numbers numbers = {}) {
  numbers.resize(NumElements(dims));
  return Tensor::FromDoubles(DType::kFloat32, dims, numbers);
}

Tensor Longs(const Dims& numbers) {
  return Tensor::FromInts(DType::kInt64, {std::ssize(numbers)}, numbers);
}

class OnnxFaults : public ::testing::Test {
 protected:
  OnnxFaults() { registry_.LoadFolder("tools/assay/plugins"); }

  std::vector<Value> RunOn(const std::string& backend, int level, const Model& model,
                           const std::vector<Value>& inputs) {
    return registry_.GetBackend(backend)
        ->Compile(model, {.level = level}, host_)
        ->Run(inputs, host_);
  }

  // Expects these numbers of the first output on each of our backends, and after each pass.
  void Expect(int opset, const std::string& text, const std::vector<Value>& inputs,
              const Numbers& expected, const std::string& lacking = "") {
    SCOPED_TRACE(text);
    const Model model =
        Model::FromText(StrCat(R"(<ir_version: 10, opset_import: ["": )", opset, "]> g ", text));
    const auto expect = [&](const std::string& backend, int level, const Model& one) {
      if (backend == lacking) return;
      SCOPED_TRACE(StrCat(backend, " at level ", level));
      try {
        EXPECT_THAT(RunOn(backend, level, one, inputs).at(0).tensor().ToDoubles(),
                    Pointwise(DoubleNear(1e-3), expected));
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
      }
    };
    expect("reference", 0, model);
    for (const int level : {0, 3}) {
      expect("llvm_cpu", level, model);
      expect("ascend", level, model);
    }
    PassContext context{.host = host_, .level = 3};
    context.evaluator = [&](const Graph& graph) { return RunOn("reference", 0, graph, {}); };
    for (const Pass& pass : StandardPasses()) {
      SCOPED_TRACE(pass.name);
      Graph graph = model.graph();
      if (ApplyPass(pass, graph, context)) expect("llvm_cpu", 0, graph);
    }
  }

  Registry registry_;
  Host host_;
};

TEST_F(OnnxFaults, APoolDropsAWindowThatStartsInThePadding) {
  for (const char* op : {"MaxPool", "AveragePool", "LpPool"}) {
    Expect(19, StrCat("(float[1,1,5] x) => (s) { y = ", op, R"(<ceil_mode = 1, kernel_shape = [2],
                       pads = [1, 1], strides = [2]>(x)  s = Shape(y) })"),
           {Floats({1, 1, 5})}, {1, 1, 3});
  }
}

TEST_F(OnnxFaults, ShapeIsFoldedToWhatIsComputed) {
  Expect(10, "(float[1,1,3] x) => (s) { y = Squeeze<axes = [1, 0]>(x)  s = Shape(y) }",
         {Floats({1, 1, 3})}, {3});
  Expect(17, R"((float[1,16,1] x) => (s) <int64 step = {4}, int64 n = {8}>
                { y = STFT(x, step, , n)  s = Shape(y) })",
         {Floats({1, 16, 1})}, {1, 3, 5, 2}, "ascend");
  Expect(21, R"((float[1,2,3] a, float[5,3,4] b) => (s)
                { y = Einsum<equation = "bij,bjk->bik">(a, b)  s = Shape(y) })",
         {Floats({1, 2, 3}), Floats({5, 3, 4})}, {5, 2, 4});
  Expect(21, R"((float[1,1,5] x, float[1,1,1] w) => (s)
                { y = ConvTranspose<output_shape = [3], strides = [1]>(x, w)  s = Shape(y) })",
         {Floats({1, 1, 5}), Floats({1, 1, 1})}, {1, 1, 3});
  Expect(23, R"((float[1,1,2,4] q, float[1,1,n,4] k) => (s)
                { y, , , scores = Attention(q, k, k)  s = Shape(scores) })",
         {Floats({1, 1, 2, 4}), Floats({1, 1, 3, 4})}, {1, 1, 2, 3});
}

TEST_F(OnnxFaults, StaleShapesAreNotBelieved) {
  const std::vector<Value> batch = {Floats({4, 3})};
  Expect(21, "(float[n,3] x) => (s) <float[1,3] r> { r = Relu(x)  s = Shape(r) }", batch, {4, 3});
  Expect(21, "(float[4,3] x) => (s) <float[1,3] r> { r = Relu(x)  s = Shape(r) }", batch, {4, 3});
  Expect(21, "(float[n,3] x) => (s, float[1,3] r) { r = Relu(x)  s = Size(r) }", batch, {12});
  Expect(21, R"((float[n,3] x) => (s) <bool yes = {1}> { s = If(yes) <
                  then_branch = a () => (t) <float[1,3] r> { r = Relu(x)  t = Shape(r) },
                  else_branch = b () => (e) { e = Shape(x) }> })",
         batch, {4, 3});
  // The carried value has the declared shape only in the first iteration.
  Expect(21, R"((float[1] x) => (sizes) <int64 trips = {3}> { last, sizes = Loop(trips, , x) <
                  body = b (int64 i, bool go, float[1] v) => (bool on, w, int64 size) {
                    on = Identity(go)  w = Concat<axis = 0>(v, v)  size = Size(v) }> })",
         {Floats({1})}, {1, 2, 4});
  // By its declaration, this Expand would change nothing.
  Expect(21, R"((float[1] x, int64[1] n) => (y) <float[1] e> { e = Expand(x, n)  y = Neg(e) })",
         {Floats({1}, {2}), Longs({3})}, {-2, -2, -2});
}

TEST_F(OnnxFaults, BodiesComputeWhatTheSpecificationSays) {
  Expect(20, "(float[1,2,3] t) => (y) <int64[4] s = {1,1,1,2}> { y = AffineGrid(t, s) }",
         {Floats({1, 2, 3}, {2, 0, 1, 0, 1, 3})}, {0, 3, 2, 3});
  Expect(17, "(float[2,2] x, float[2,1] s) => (y) { y = LayerNormalization(x, s) }",
         {Floats({2, 2}, {10000, 10002, 0, 2}), Floats({2, 1}, {3, 5})}, {-3, 3, -5, 5});
  Expect(18, "(float[2] x) => (y) { y = ReduceLogSumExp(x) }", {Floats({2}, {1000, 1000})},
         {1000 + std::log(2)});
  Expect(18, "(float[2] x) => (y) { y = Softplus(x) }", {Floats({2}, {200, -200})}, {200, 0});
  Expect(18, "(float[2] x) => (y) { y = Celu<alpha = -1.0>(x) }", {Floats({2}, {-1, 2})},
         {1 - std::exp(1), 2});
  Expect(18, "(float[3] x) => (y) <int32[1] s = {1}> { y = CenterCropPad(x, s) }",
         {Floats({3}, {4, 5, 6})}, {5});
}

TEST_F(OnnxFaults, ExpandedBernoulliGivesOneWithItsProbability) {
  Graph graph = Model::FromText(ModelText("g (float[2] p) => (y) { y = Bernoulli(p) }")).graph();
  const Pass expand = ExpandFunctionsPass([](const Node&) { return false; });
  ApplyPass(expand, graph, {.host = host_});
  ASSERT_NE(graph.nodes.back().op, "Bernoulli");
  EXPECT_EQ(RunOn("reference", 0, graph, {Floats({2}, {0, 1})})[0].tensor().ToDoubles(),
            (Numbers{0, 1}));
}

// All the scores are 0, so each query gives the mean of the values that it sees.
TEST_F(OnnxFaults, AttentionIsAsOnnxCorrectedIt) {
  const Tensor query = Floats({1, 1, 2, 1});
  const Tensor values = Floats({1, 1, 4, 1}, {2, 4, 9, 100});
  const std::string inputs = "(float[1,1,2,1] q, float[1,1,4,1] v";
  const std::string cached =
      inputs + ", int64[1] n) => (y) { y = Attention<is_causal = 1>(q, v, v, , , , n) }";
  Expect(24, cached, {query, values, Longs({3})}, {3, 5});
  Expect(24, cached, {query, values, Longs({1})}, {0, 2});
  Expect(23, inputs + ") => (y) <bool[2,4] m = {1,1,0,0, 0,0,0,0}> { y = Attention(q, v, v, m) }",
         {query, values}, {3, 0});
  Expect(23, inputs + R"() => (y) { h = Cast<to = 10>(v)  y = Attention<is_causal = 1>(q, v, h) })",
         {query, values}, {2, 3});
}

TEST_F(OnnxFaults, ResizeGivesTheSizeThatTheModelNeeds) {
  for (const int size : {6, 7}) {
    Expect(13, StrCat("(float[10] x) => (float[", size, R"(] y) <float[1] s = {0.7}>
                      { r = Resize(x, , s)  y = Neg(r) })"),
           {Floats({10})}, Numbers(size));
    Expect(13, StrCat("(float[10] x, float[", size, R"(] z) => (y) <float[1] s = {0.7}>
                      { r = Resize(x, , s)  y = Add(r, z) })"),
           {Floats({10}), Floats({size})}, Numbers(size));
  }
}

TEST(ResizeVerdicts, NeitherSizeIsFailed) {
  const Workspace work;
  for (const char* size : {"6", "7", "n"}) {
    work.AddModel(StrCat("declares_", size),
                  StrCat("g (float[1,10] x) => (float[1,", size,
                         "] y) <float[2] s = {1, 0.7}> { y = Resize(x, , s) }"));
  }
  work.Run("assay run . --backends=llvm_cpu,ascend,onnxruntime --opt=0");
  EXPECT_THAT(work.Statuses(), SizeIs(9));
  EXPECT_THAT(work.Statuses(), Each(Pair(::testing::_, AnyOf("pass", "inconclusive"))));
}

TEST(ExpandedFunctions, MishKeepsItsSmallResults) {
  const Workspace work;
  const Numbers inputs = {-20, -17, -15, -12, -9, 1};
  Numbers outputs;
  for (const double x : inputs) outputs.push_back(x * std::tanh(std::log1p(std::exp(x))));
  const DataSet set{.name = "test_data_set_0",
                    .inputs = {Floats({6}, inputs)},
                    .outputs = std::vector<Value>{Floats({6}, outputs)}};
  const Model model = Model::FromText(ModelText("g (float[6] x) => (float[6] y) { y = Mish(x) }"));
  SaveCase({.model = model, .data_sets = {set}}, work / "mish", WriteFile);
  const Finished run =
      work.Run("assay run mish --backends=llvm_cpu --opt=0,3 --passes=expand-functions");
  EXPECT_THAT(run.out, ::testing::HasSubstr("expand-functions changed 1 of 1 graph"));
  EXPECT_THAT(work.Statuses(), ::testing::AllOf(SizeIs(2), Each(Pair(::testing::_, "pass"))));
}

TEST(ResizeVerdicts, StoredOutputsOfTheOtherSizeFailNobody) {
  const Workspace work;
  const Model model = Model::FromText(ModelText(
      "g (float[1,10] x) => (float[1,n] y) <float[2] s = {1, 0.7}> { y = Resize(x, , s) }"));
  for (const int size : {5, 6}) {
    const DataSet set{.name = "test_data_set_0",
                      .inputs = {Floats({1, 10})},
                      .outputs = std::vector<Value>{Floats({1, size})}};
    SaveCase({.model = model, .data_sets = {set}}, work / StrCat("stores_", size), WriteFile);
  }
  work.Run("assay run . --backends=llvm_cpu --opt=0");
  EXPECT_THAT(work.Statuses(), ::testing::ElementsAre(Pair("stores_5__llvm_cpu_O0", "fail"),
                                                      Pair("stores_6__llvm_cpu_O0", "pass")));
}

}  // namespace
}  // namespace assay
