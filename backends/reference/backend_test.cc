#include "assay/assay.h"
#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/testing.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"

namespace assay::reference {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;
using ::testing::ThrowsMessage;

class ExposedValues : public Host {
 public:
  void Expose(std::string_view name, const Value& value) override {
    seen.push_back(StrCat(name, " = ", Spell({&value, 1})));
  }

  std::vector<std::string> seen;
};

std::vector<Value> Floats(const std::vector<double>& elements) {
  return {Tensor::FromDoubles(DType::kFloat32, {std::ssize(elements)}, elements)};
}

std::string RunOn(const Model& model, double x) {
  return Spell(BuildAndRun(model.graph(), {.inputs = {{"x", Floats({x})[0]}}}).outputs);
}

void ReturnTheInput(KernelContext& context) { context.SetOutput(0, context.Input(0)); }

LowerFunction LowerTo(const char* op) {
  return [=](GraphBuilder& g, const std::vector<Expr>& inputs, const Node&) {
    return std::vector{g.Op(op, inputs)};
  };
}

ASSAY_TEST(Reports, ReachTheHost, Only("backend", "reference", "its own test")) {
  const ScopedLog log;
  const ScopedProfiler profiler;
  PhaseCapture phases({"import"});
  EXPECT_EQ(RunOn(ModelOf(21, "(x) => (y) { y = Neg(x) }"), 1), "float32[1] -1");
  EXPECT_THAT(profiler.paths(), ElementsAre("compile", "run"));
  EXPECT_THAT(log.records(), HasLog("compiling 'example': 1 node", LogLevel::kDebug));
  EXPECT_THAT(phases.At("import"), HasOpCounts({{"Neg", 1}}));
}

TEST(Backend, RunsAgainOnNewDataAndLeavesItAlone) {
  Host host;
  const Model model = ModelOf(24, R"((float[N] x) => (y) <int64 zero = {0}> {
      s = CumSum(x, zero)
      y = Swish<alpha=0.0>(s)
  })");
  const auto executable = TestRegistry().GetBackend("reference")->Compile(model, {}, host);
  const std::vector<Value> inputs = Floats({2, 4});
  const std::vector<Value> first = executable->Run(inputs, host);
  EXPECT_EQ(Spell(executable->Run(Floats({8, 8, 8}), host)), "float32[3] 4 8 12");
  EXPECT_EQ(Spell(first), "float32[2] 1 3");
  EXPECT_EQ(inputs, Floats({2, 4}));
}

TEST(Backend, RefusesInputsThatDoNotFit) {
  const Model model = ModelOf(21, "(float[2] x) => (y) { y = Neg(x) }");
  EXPECT_THAT([&] { Evaluate(model.graph(), Floats({1})); },
              ThrowsMessage<Error>(HasSubstr("input 'x' is float32[1] instead of float32[2]")));
  EXPECT_THAT([&] { Evaluate(model.graph()); },
              ThrowsMessage<Error>(HasSubstr("takes 1 inputs, not 0")));
}

TEST(Backend, RefusesAnOpsetThatIsTooNew) {
  Host host;
  const Model model = ModelOf(LatestOpset() + 10, "(x) => (y) { y = Neg(x) }");
  EXPECT_THAT([&] { TestRegistry().GetBackend("reference")->Compile(model, {}, host); },
              Throws<Error>(Property(&Error::kind, ErrorKind::kUnsupported)));
}

TEST(Backend, ExposesRoundedValuesOfTheGraphItself) {
  ExposedValues host;
  const Model model = ModelOf(24, R"((x) => (y) <float one = {1}> {
      s = Add(x, one)
      d = Sub(s, x)
      y = Swish<alpha=0.0>(d)
  })");
  for (const bool expose : {false, true})
    TestRegistry()
        .GetBackend("reference")
        ->Compile(model, {.expose_values = expose}, host)
        ->Run(Floats({16777216}), host);
  EXPECT_THAT(host.seen,
              ElementsAre("s = float32[1] 16777216", "d = float32[1] 1", "y = float32[1] 0.5"));
}

ASSAY_SUITE(HostKernel, Only("backend", "reference", "its own tests"));
ASSAY_SUITE(HostConverter, Only("backend", "reference", "its own tests"));

ASSAY_TEST(HostKernel, GetsRoundedValues) {
  RuntimeStub stub;
  stub.SetKernel("test::Same", ReturnTheInput);
  const Model model = ModelOf(21, R"((x) => (y) <float one = {1}> {
      s = Add(x, one)
      t = test.Same(s)
      y = Sub(t, x)
  })");
  EXPECT_EQ(RunOn(model, 16777216), "float32[1] 0");
}

ASSAY_TEST(HostKernel, ReplacesOursInSubgraphsAndFunctionBodies) {
  RuntimeStub stub;
  stub.SetKernel("Sigmoid", ReturnTheInput);
  const Model branch = ModelOf(21, R"((x) => (y) <bool c = {1}> {
      y = If<then_branch = t () => (a) { a = Sigmoid(x) },
             else_branch = e () => (b) { b = Neg(x) }>(c)
  })");
  EXPECT_EQ(RunOn(branch, 3), "float32[1] 3");
  EXPECT_EQ(RunOn(ModelOf(24, "(x) => (y) { y = Swish(x) }"), 3), "float32[1] 9");
}

ASSAY_TEST(HostConverter, ReplacesNodesInTheGraphAndInFunctionBodies) {
  RuntimeStub stub;
  stub.SetConverter("Sigmoid", LowerTo("Neg"));
  const Model model = ModelOf(24, "(x) => (y) { s = Sigmoid(x) y = Swish(s) }");
  EXPECT_EQ(RunOn(model, 3), "float32[1] -9");
}

ASSAY_TEST(HostConverter, ThatLeadsBackToItselfIsAnError) {
  RuntimeStub stub;
  stub.SetConverter("Tanh", LowerTo("Mish"));
  EXPECT_THAT([&] { RunOn(ModelOf(22, "(x) => (y) { y = Tanh(x) }"), 1); },
              ThrowsMessage<Error>(HasSubstr("nested more than")));
}

TEST(Interpreter, LetsAnObserverSeeAndReplaceEveryResult) {
  Host host;
  Interpreter interpreter(ModelOf(21, "(x) => (y) { s = Add(x, x) y = Identity(s) }").graph(),
                          host);
  std::vector<std::string> ops;
  const Observer observer = [&](const FinishedNode& finished) {
    ops.push_back(finished.node.op);
    if (finished.node.op == "Add") finished.outputs[0] = Array::Scalar(DType::kFloat32, 7);
  };
  EXPECT_EQ(Spell(interpreter.Run(Floats({1}), host, observer)), "float32[] 7");
  EXPECT_THAT(ops, ElementsAre("Add", "Identity"));
}

TEST(Interpreter, RunsALongChain) {
  constexpr int kLength = 20000;
  Graph graph{.inputs = {"0"}, .outputs = {StrCat(kLength)}};
  for (int i = 0; i < kLength; ++i) {
    graph.nodes.push_back(
        {.op = "Add", .inputs = {StrCat(i), "0"}, .outputs = {StrCat(i + 1)}, .opset = 21});
  }
  EXPECT_EQ(Evaluate(graph, Floats({1})), Floats({kLength + 1}));
}

TEST(Rounding, LeavesAProductOfFloat8OpenOnlyForAScaleOfZero) {
  // A run whose result is unspecified is followed by two guesses at it.
  const auto count_results = [](int scale) {
    Host host;
    CompileOptions options;
    options.options.values["rounding"] = "each";
    const Model model = ModelOf(21, StrCat("() => (y) <float s = {", scale, R"(},
        float one = {1}, float8e4m3fn[1,1] a = {56}, float8e4m3fn z = {0}> {
        y = QLinearMatMul(a, s, z, a, one, z, one, z) })"));
    const Value sample = Tensor::FromInts(DType::kInt64, {}, {0});
    const auto executable = TestRegistry().GetBackend("reference")->Compile(model, options, host);
    return executable->Run({&sample, 1}, host).size();
  };
  EXPECT_EQ(count_results(1), 1);
  EXPECT_EQ(count_results(0), 3);
}

TEST(Rounding, AllowsForTheSoftmaxPrecisionOfAttention) {
  const auto run = [](const char* attributes, const char* rounding) {
    Host host;
    CompileOptions options;
    if (rounding != nullptr) options.options.values["rounding"] = rounding;
    const Model model = ModelOf(23, StrCat(R"(() => (y) <float[1,1,1,1] q = {0},
        float[1,1,3,1] v = {3, 0, 0}> { y = Attention)",
                                           attributes, "(q, v, v) }"));
    return Spell(
        TestRegistry().GetBackend("reference")->Compile(model, options, host)->Run({}, host));
  };
  // The fourth way rounds every step and adds no noise. A third is 0.33325195 in float16.
  EXPECT_EQ(run("<softmax_precision=10>", "4"), "float32[1,1,1,1] 0.99975586");
  EXPECT_EQ(run("<softmax_precision=10>", nullptr), "float32[1,1,1,1] 1");
  EXPECT_EQ(run("", "4"), "float32[1,1,1,1] 1");
}

TEST(RunNode, FollowsTheNodesPorts) {
  const Node clip{.op = "Clip", .inputs = {"x", "", "high"}, .outputs = {"y"}, .opset = 13};
  const std::vector<Value> inputs = {Floats({1, 5})[0], Value(), Floats({2})[0]};
  EXPECT_EQ(Spell(RunNode(clip, inputs)), "float32[2] 1 2");
}

}  // namespace
}  // namespace assay::reference
