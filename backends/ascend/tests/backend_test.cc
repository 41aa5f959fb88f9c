// Specialising, levels, the host's operators, and refusals.
#include "acl/acl.h"
#include "assay/assay.h"
#include "assay/backends/ascend/simulator/control.h"
#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/host/binding.h"

namespace assay {
namespace {

using ::testing::IsSupersetOf;

ASSAY_SUITE(Ascend, Only("backend", "ascend"));

int64_t Lowerings(const ScopedProfiler& profiler) {
  return std::ranges::count_if(profiler.paths(),
                               [](const std::string& path) { return path.ends_with("/lower"); });
}

ASSAY_TEST(Ascend, SpecialisesOnShapesAndNotOnData) {
  const CompiledModel model = BuildModel(ParseGraph(R"(g (float[n, 4] x, int64[2] shape) => (y) {
    positive = Relu(x)
    y = Reshape(positive, shape)
  })"));
  const ScopedProfiler profiler;
  const auto expect = [&](int rows, const Dims& shape, int lowerings) {
    EXPECT_THAT(model.Run({{"x", FakeTensor(F32({rows, 4}))}, {"shape", Ints(shape)}}),
                MatchesReference());
    EXPECT_EQ(Lowerings(profiler), lowerings);
  };
  expect(2, {-1, 2}, 1);
  expect(2, {-1, 2}, 1);
  expect(3, {-1, 2}, 2);
  expect(2, {-1, 8}, 3);
  expect(2, {-1, 2}, 3);
}

ASSAY_TEST(Ascend, AShapeOrABranchMayDependOnData) {
  const CompiledModel model =
      BuildModel(ParseGraph(R"(g (float[3] x) => (places, y) <float zero = {0}> {
    places = NonZero(x)
    sum = ReduceSum<keepdims = 0>(x)
    positive = Greater(sum, zero)
    y = If(positive) <then_branch = a () => (float[3] t) { t = Neg(x) },
                      else_branch = b () => (float[3] e) { e = Exp(x) }>
  })"));
  for (const std::vector<double>& x : {std::vector<double>{1, 0, 2}, {0, 0, 0}, {-1, -1, 1}})
    EXPECT_THAT(model.Run({{"x", TensorOf(F32({3}), x)}}), MatchesReference());
}

ASSAY_TEST(Ascend, RunsTheStandardPasses, AllModes("level")) {
  GraphBuilder g;
  g.Output(FakeBatchNorm(
      g, g.Op("Conv", {g.Input("x", F32({1, 3, 8, 8})), FakeTensor(F32({4, 3, 3, 3}))})));
  PhaseCapture capture({"import", "optimized"});
  const ScopedProfiler profiler;
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
  EXPECT_THAT(capture.At("optimized"),
              HasOpCountsIncluding(
                  {{"Conv", 1}, {"BatchNormalization", CurrentMode("level") < "O2"}, {"Mul", 0}}));
  EXPECT_THAT(profiler.paths(), IsSupersetOf({"compile/expand-functions", "run/aclnnConvolution"}));
  EXPECT_THAT(BuildAndRun(g, {.skip_passes = {"fold-batch-norm"}}), MatchesReference());
  EXPECT_THAT(capture.At("optimized"), HasOpCountsIncluding({{"BatchNormalization", 1}}));
  EXPECT_ERROR(BuildModel(g, {.skip_passes = {"reuse-bufers"}}), kInvalidInput, "reuse-buffers");
}

ASSAY_TEST(Ascend, AHostKernelRunsBetweenTheDevicesOperators) {
  RuntimeStub runtime;
  int calls = 0;
  // It has a stream of its own, on the same thread.
  runtime.SetKernel("Relu", [&](KernelContext& c) {
    ++calls;
    c.SetOutput(0, BuildAndRun(FakeNode("Neg", {F32({2})}), {.inputs = {{"x0", c.Input(0)}}})[0]);
  });
  const CompiledModel model = BuildModel(ParseGraph(R"(g (float[2] x) => (y) {
    twice = Add(x, x)
    negated = Relu(twice)
    y = Mul(negated, twice)
  })"));
  EXPECT_EQ(model.Run({{"x", TensorOf(F32({2}), {1, 2})}})[0], TensorOf(F32({2}), {-4, -16}));
  EXPECT_EQ(model.Run({{"x", TensorOf(F32({2}), {3, 0.5})}})[0], TensorOf(F32({2}), {-36, -1}));
  EXPECT_EQ(calls, 2);
}

// Makes each call of the function do nothing, and report success.
class Dropping : public Host {
 public:
  explicit Dropping(const char* function) : Host(&CurrentHost()), function_(function) {}

  void* Intercept(std::string_view function, void* real) override {
    aclError (*nothing)(void*) = [](void*) -> aclError { return ACL_SUCCESS; };
    return function == function_ ? reinterpret_cast<void*>(nothing) : real;
  }

 private:
  std::string_view function_;
  ScopedHost binding_{*this};
};

ASSAY_TEST(Ascend, WhatTheSimulatorReportsIsAnError) {
  const Graph graph = FakeNode("Relu", {F32({2})});
  for (const char* release : {"aclrtFree", "aclDestroyTensor"}) {
    const Dropping stub(release);
    EXPECT_ERROR(BuildAndRun(graph), kBackendFailure, "the simulator reports a leak");
  }
  const CompiledModel model = BuildModel(graph);
  aclrtContext another = nullptr;
  ASSERT_EQ(aclrtCreateContext(&another, 0), ACL_SUCCESS);
  {
    const Dropping stub("aclrtSetCurrentContext");
    EXPECT_ERROR(model.Run(), kBackendFailure, "the simulator reports misuse");
  }
  EXPECT_EQ(aclrtDestroyContext(another), ACL_SUCCESS);
  EXPECT_THAT(model.Run(), MatchesReference());
}

ASSAY_TEST(Ascend, AModelLeavesNothingBehind) {
  GraphBuilder g;
  g.Output(g.Op("Add", {g.Input("x", F32({4})), g.Op("Neg", {FakeTensor(F32({4}))})}));
  AssaySimScope* scope = assaySimOpenScope();
  {
    const CompiledModel model = BuildModel(g);
    model.Run();
    EXPECT_EQ(assaySimCountLeaks(scope, ASSAY_SIM_DEVICE_MEMORY), CurrentMode("level") != "O0");
  }
  EXPECT_STREQ(assaySimListLeaks(scope), "");
  EXPECT_STREQ(assaySimListMisuse(scope), "");
  assaySimCloseScope(scope);
}

ASSAY_TEST(Ascend, AFaultOnTheDeviceNamesItsNodeAtLevel0) {
  const CompiledModel model =
      BuildModel(ParseGraph("g (float[2] x) => (y) { e = Exp(x) n = Neg(e) y = Abs(n) }"));
  AssaySimScope* scope = assaySimOpenScope();
  // Each operator is queued after the fill of its output.
  assaySimFailAtSync(scope, 4, ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_ERROR(model.Run(), kBackendFailure,
               CurrentMode("level") == "O0"
                   ? "Neg -> 'n': aclrtSynchronizeStreamWithTimeout failed with 507015"
                   : "level 0 would name the node");
  assaySimCloseScope(scope);
  EXPECT_THAT(model.Run(), MatchesReference());
}

ASSAY_TEST(Ascend, Level3PrunesTheCallsThatWorkedOutAShape) {
  const Graph graph = ParseGraph(R"(g (float[n, m] x) => (y) <int64[2] by = {2, 1}> {
    shape = Shape(x)
    larger = Mul(shape, by)
    y = ConstantOfShape(larger)
  })");
  const ScopedProfiler profiler;
  EXPECT_THAT(BuildAndRun(graph, {.inputs = {{"x", FakeTensor(F32({2, 3}))}}}), MatchesReference());
  EXPECT_EQ(std::ranges::count(profiler.paths(), "run/aclnnMul"), CurrentMode("level") == "O0");
}

ASSAY_TEST(Ascend, DumpsItsPlan) {
  struct Dumping : Host {
    std::string DumpFolder() override { return folder.path(); }
    TemporaryFolder folder;
  } host;
  const ScopedHost binding(host);
  BuildAndRun(ParseGraph("g (float[2,3] x) => (y) { t = Transpose(x) y = Softmax(t) }"));
  EXPECT_EQ(ReadFile(host.folder / "ascend.0.calls"),
            "aclnnSoftmax(%0 float32[3,2] by [1,3], 1, %1 float32[3,2])  # Softmax -> 'y'\n");
}

ASSAY_TEST(Ascend, SaysWhatTheDeviceLacks) {
  EXPECT_ERROR(BuildAndRun(FakeNode("MatMul", {F64({2, 2}), F64({2, 2})})), kUnsupported,
               "aclnnMatmul on float64");
  EXPECT_ERROR(BuildAndRun(FakeNode("Det", {F32({2, 2})})), kUnsupported, "operator Det");
  EXPECT_ERROR(BuildAndRun(FakeNode("Cast", {F32({2})}, {Type()}, {{"to", DType::kInt4}})),
               kUnsupported, "int4");
}

ASSAY_TEST(Ascend, BadDataIsRefusedAndTheModelStillWorks) {
  const CompiledModel model = BuildModel(FakeNode("Reshape", {F32({6}), I64({2})}));
  for (const Dims& shape : {Dims{4, 2}, {-1, -1}, {INT64_MAX, 2}, {6, 0}})
    EXPECT_ERROR(model.Run({{"x1", Ints(shape)}}), kInvalidInput, "Reshape");
  EXPECT_THAT(model.Run({{"x1", Ints({2, 3})}}), MatchesReference());
}

ASSAY_TEST(Ascend, AnOptionDemandsHardware) {
  const Graph graph = FakeNode("Relu", {F32({2})});
  EXPECT_ERROR(BuildModel(graph, {.backend_options = {{{"require_hardware", "true"}}}}),
               kUnavailable, "is the simulator");
  EXPECT_ERROR(BuildModel(graph, {.backend_options = {{{"require_hardware", "yes"}}}}),
               kInvalidInput, "true or false");
}

}  // namespace
}  // namespace assay
