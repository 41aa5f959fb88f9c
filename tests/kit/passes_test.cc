// Running passes, and the standard passes themselves.
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

Graph AddOfProduct() {
  return ParseGraph("g (float[2] x, float[2] w) => (float[2] y) { t = Mul(w, w)  y = Add(x, t) }");
}
NamedTensors Weights() { return {{"w", TensorOf(F32({2}), {2, 3})}}; }

TEST(RunPass, GivesBackTheSameKindAndLeavesItsInputAlone) {
  GraphBuilder g;
  g.Input("unused", F32({}));
  const Expr sum = g.Op("Add", {g.Scalar(1), g.Scalar(2)});
  g.Output(sum);
  const Graph before = g.graph();
  EXPECT_THAT(RunPass(g, "fold-constants"), HasNodeCount(0));
  EXPECT_THAT(*RunPass(sum, "fold-constants").constant(), IsCloseTo(TensorOf(F32({}), {3})));
  EXPECT_EQ(g.graph(), before);
  EXPECT_ERROR(RunPass(g, "fold-constant"), kInvalidInput, "did you mean 'fold-constants'?");
}

TEST(RunPass, InferenceRunsAlone) {
  EXPECT_EQ(RunInference(AddOfProduct()).TypeOf("t"), F32({2}));
  EXPECT_ERROR(RunInference(ParseGraph("g (float[2] a, float[3] b) => (y) { y = Add(a, b) }")),
               kInvalidInput, "Add -> 'y'");
}

TEST(BindParams, MakesConstantsAndIgnoresOtherNames) {
  NamedTensors params = Weights();
  params["absent"] = Ints({1});
  EXPECT_THAT(BindParams(AddOfProduct(), params),
              HasNode("Mul", ReadsFrom({"<constant>", "<constant>"})));
  EXPECT_ERROR(BindParams(AddOfProduct(), {{"w", Ints({1, 2})}}), kInvalidInput,
               "'w': it is float32[2], and the tensor is int64[2]");
  EXPECT_ERROR(BindParams(AddOfProduct(), {{"w", FakeTensor(F32({3}))}}), kInvalidInput,
               "the tensor is float32[3]");

  Graph twice = AddOfProduct();
  twice.inputs.emplace_back("x");
  EXPECT_NO_THROW(BindParams(twice, Weights()));
  EXPECT_ERROR(BindParams(twice, {{"x", FakeTensor(F32({2}))}}), kInvalidInput,
               "'x': 2 inputs have that name");
}

TEST(RunPass, BindsParametersFirst) {
  EXPECT_THAT(RunPass(AddOfProduct(), "fold-constants").nodes, ::testing::SizeIs(2));
  EXPECT_THAT(RunPass(AddOfProduct(), "fold-constants", {.params = Weights()}).constants.at("t"),
              IsCloseTo(TensorOf(F32({2}), {4, 9})));
  EXPECT_ERROR(RunPass(AddOfProduct(), "fold-constants", {.params = {{"w", Ints({1})}}}),
               kInvalidInput, "cannot bind 'w'");
}

TEST(Sequential, ObeysItsContext) {
  const Pass pipeline = Sequential({"fold-constants", "eliminate-dead-code"});
  const auto nodes_left = [&](PassOptions options) {
    options.params = Weights();
    return RunPass(AddOfProduct(), pipeline, options).nodes.size();
  };
  EXPECT_EQ(nodes_left({.level = 0}), 2);
  EXPECT_EQ(nodes_left({.level = 0, .required = {"fold-constants"}}), 1);
  EXPECT_EQ(nodes_left({.disabled = {"fold-constants"}}), 2);

  PhaseCapture capture({"fold-constants", "eliminate-dead-code"});
  ::testing::internal::CaptureStdout();
  nodes_left({.print_after = {"fold-constants"}});
  EXPECT_THAT(::testing::internal::GetCapturedStdout(),
              HasSubstr("after fold-constants:\ng(x: float32[2]) {\n  t = float32[2] {4, 9}"));
  EXPECT_TRUE(capture.At("fold-constants").FindConstant("w"));
  EXPECT_FALSE(capture.At("eliminate-dead-code").FindConstant("w"));
}

TEST(Sequential, RefusesANameThatItLacks) {
  const Pass nested = Sequential({Sequential({"fold-constants"}), "eliminate-dead-code"});
  EXPECT_EQ(RunPass(AddOfProduct(), nested, {.params = Weights(), .disabled = {"fold-constants"}})
                .nodes.size(),
            2);
  const std::set<std::string> misspelt = {"fold-constant"};
  for (const PassOptions& options :
       {PassOptions{.required = misspelt}, PassOptions{.disabled = misspelt},
        PassOptions{.print_after = misspelt}})
    EXPECT_ERROR(RunPass(AddOfProduct(), nested, options), kInvalidInput, "fold-constants");
}

TEST(Sequential, VerifiesAfterEachPass) {
  const auto dropping = [](bool admits) {
    return Pass{.name = "drop", .rewrite = [=](Graph& graph, const PassContext&) {
                  graph.nodes.erase(graph.nodes.begin());
                  return admits;
                }};
  };
  EXPECT_ERROR(RunPass(AddOfProduct(), Sequential({dropping(true), "infer-types"})), kInternal,
               "pass drop left an invalid graph: Add -> 'y': it reads 't'");
  EXPECT_ERROR(RunPass(AddOfProduct(), dropping(false)), kInternal,
               "pass drop changed the graph but said that it did not");
}

TEST(StandardPasses, RemoveWhatIsRedundant) {
  const Graph graph = ParseGraph(R"(g (float[2, 2] x) => (y) {
    same = Transpose<perm = [0, 1]>(x)  a = Relu(same)  b = Relu(x)  dead = Neg(x)  s = Shape(a)
    sum = Add(a, b)  y = Reshape(sum, s) })");
  EXPECT_THAT(
      RunPass(graph, Sequential({"fold-constants", "eliminate-identities",
                                 "eliminate-common-subexpressions", "eliminate-dead-code"})),
      IsSameGraphAs(ParseGraph("g (float[2, 2] x) => (y) <int64[2] s = {2, 2}> { a = Relu(x)  t = "
                               "Add(a, a)  y = Reshape(t, s) }")));
  EXPECT_THAT(RunPass(FakeNode("HardSwish", {F32({2})}), "expand-functions"),
              HasOpCountsIncluding({{"HardSwish", 0}, {"HardSigmoid", 0}}));
}

TEST(StandardPasses, LeaveWhatIsRandomOrderedReplacedOrShared) {
  const Pass all =
      Sequential({"fold-constants", "eliminate-identities", "eliminate-common-subexpressions",
                  "fold-batch-norm", "eliminate-dead-code"});
  const Graph random = ParseGraph(
      "g () => (y) { a = RandomNormal<shape = [2]>()  b = RandomNormal<shape = [2]>()  y = Sub(a, "
      "b) }");
  EXPECT_THAT(RunPass(random, all), IsSameGraphAs(random));

  GraphDef ordered;
  ordered.Input("x", F32({2})).To("first", "Identity").Control().To("second", "Neg").Output();
  ordered.From("x").To("second");
  EXPECT_THAT(RunPass(ordered, all), IsSameGraphAs(ordered));

  GraphBuilder shared;
  const Expr conv =
      shared.Op("Conv", {shared.Input("x", F32({1, 2, 3})), FakeTensor(F32({2, 2, 1}))});
  shared.Output(shared.Op("Add", {conv, FakeBatchNorm(shared, conv)}));
  EXPECT_THAT(RunPass(shared, all), IsSameGraphAs(shared));

  const OperatorStub mul("Mul");
  EXPECT_THAT(RunPass(AddOfProduct(), all, {.params = Weights()}),
              HasOpCountsIncluding({{"Mul", 1}}));
}

ASSAY_TEST(BuildAndRun, BindsCastsAndChecksTheShape, AllModes("backend")) {
  BuildOptions options{.params = Weights(),
                       .inputs = {{"x", Ints({10, 20})}},
                       .cast_inputs_to = DType::kFloat32,
                       .output_shape = Dims{2}};
  EXPECT_THAT(BuildAndRun(AddOfProduct(), options)["y"], IsCloseTo(TensorOf(F32({2}), {14, 29})));
  options.output_shape = Dims{1, 2};
  EXPECT_ERROR(BuildAndRun(AddOfProduct(), options), kBackendFailure,
               "the first output has the shape [2], not [1,2]");
  options.cast_inputs_to.reset();
  EXPECT_ERROR(BuildAndRun(AddOfProduct(), options), kInvalidInput,
               "input 'x' is float32[2], but was given int64[2]");
  EXPECT_ERROR(BuildAndRun(AddOfProduct(), {.inputs = {{"z", Ints({1})}}}), kInvalidInput,
               "unknown input 'z'");
}

ASSAY_TEST(BuildAndRun, StopsEarly, Also("backend", "onnxruntime")) {
  const ScopedProfiler profiler;
  ::testing::internal::CaptureStdout();
  EXPECT_THAT(BuildPassesOnly(AddOfProduct(), {.params = Weights()}),
              HasNodeCount(CurrentMode("level") == "O0" ? 2 : 1));
  EXPECT_THAT(::testing::internal::GetCapturedStdout(), HasSubstr("y: float32[2] = Add(x, t)"));
  const CompiledModel model = BuildModel(AddOfProduct());
  EXPECT_THAT(profiler.paths(), ::testing::Not(::testing::Contains("run")));
  EXPECT_THAT(model.Run(), MatchesReference());
  EXPECT_THAT(profiler.paths(), ::testing::Contains("run"));
  EXPECT_ERROR(BuildModel(FakeNode("my::Unknown", {F32({1})}, {F32({1})})), kUnsupported,
               "does not support this");
  EXPECT_ERROR(BuildPassesOnly(AddOfProduct(), {.backend = "reference"}), kUnsupported,
               "has no phase 'optimized'");
}

}  // namespace
}  // namespace assay
