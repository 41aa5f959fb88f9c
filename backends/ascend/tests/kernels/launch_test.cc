// How block kernels are tiled, queued and ordered.
#include "assay/assay.h"
#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"
#include "assay/backends/ascend/tests/kernels/operators.h"
#include "assay/base/expect_error.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kLaunch[] = "assaySimLaunchKernelAsync";

ASSAY_SUITE(Launch, Only("backend", "ascend"));
ASSAY_SUITE(LaunchAnywhere, Also("backend", {"ascend", "reference"}));

Graph BetweenTwoOperators() {
  GraphBuilder g;
  auto negated = g.Op("Neg", {g.Input("x", F32({"n"}))});
  g.Output(g.Op("Abs", {g.Named("mine", g.Op("my::AddOne", {negated}))}));
  return g.graph();
}

ASSAY_TEST(Launch, QueuesTheKernelBetweenItsNeighboursWithoutACopy) {
  const MagicOp op("my::AddOne", AddOne());
  const ScopedLog log;
  ScopedAscend device;
  EXPECT_EQ(
      BuildAndRun(BetweenTwoOperators(), {.inputs = {{"x", TensorOf(F32({4}), {0, 1, 2, 5})}}})[0],
      TensorOf(F32({4}), {1, 0, 1, 4}));
  EXPECT_THAT(device.calls(),
              HasCallsInOrder({"aclnnNeg", CallTo(kLaunch).With("blocks", 3), "aclnnAbs"}));
  EXPECT_THAT(device.calls(),
              HasCallCount(1, CallTo("aclrtMemcpy").With("kind", ACL_MEMCPY_DEVICE_TO_HOST)));
  EXPECT_THAT(device.calls(),
              HasCallCount(CurrentMode("level") == "O0" ? 3 : 1, "aclrtSynchronizeStream*"));
  EXPECT_THAT(log.records(), HasLogCount(3, "[AddOne][mine] block"));
}

ASSAY_TEST(Launch, TilesOnceForEachShape) {
  int tilings = 0;
  OpDef def = AddOne();
  def.tiling = [&, tile = def.tiling](TilingContext& c) {
    ++tilings;
    tile(c);
  };
  const MagicOp op("my::AddOne", def);
  const CompiledModel model = BuildModel(BetweenTwoOperators());
  for (const int size : {5, 5, 9, 5})
    EXPECT_THAT(model.Run({{"x", FakeTensor(F32({size}))}}), MatchesReference());
  EXPECT_EQ(tilings, 2);
  EXPECT_EQ(model.Run({{"x", FakeTensor(F32({0}))}})[0].dims(), Dims{0});
}

// It gives the first `count` elements of each tensor of a list, one after the other.
OpDef Heads(bool declares_value) {
  return {.inputs = {ParamKind::kOptional, ParamKind::kDynamic, ParamKind::kRequired},
          .infer =
              [](InferContext& c) {
                const bool known = !c.InputArgument(2).value.is_none();
                c.SetOutput(0, F32({known ? Dim(c.Input(2).GetInt(0) * c.ListSize(1)) : Dim()}));
              },
          .tiling =
              [](TilingContext& c) {
                EXPECT_TRUE(c.InputArgument(2).value_dependent);
                c.tiling().block_count = c.ListSize(1);
                c.tiling().SetData(c.Input(2).GetInt(0));
              },
          .block_kernel =
              [](BlockContext& c) {
                EXPECT_FALSE(c.HasInput(0));
                const auto count = c.TilingData<int64_t>();
                for (int64_t i = 0; i < count; ++i)
                  c.Output(0).SetDouble(c.index() * count + i, c.Input(1 + c.index()).GetDouble(i));
              },
          .input_ports = {{}, {}, {.value_dependent = declares_value}}};
}

ASSAY_TEST(LaunchAnywhere, TilingReadsTheInputsThatAreValueDependent) {
  const MagicOp heads("my::Heads", Heads(true));
  const MagicOp undeclared("my::Undeclared", Heads(false));
  const auto build = [](const char* op) {
    GraphBuilder g;
    auto x = g.Input("x", F32({4}));
    // This view starts at an address that no kernel may be given.
    auto tail = g.Op("Slice", {x, Ints({1}), Ints({4})});
    g.Output(g.Op(op, {Expr(), x, tail, g.Input("count", I64({1}))}));
    return BuildModel(g);
  };
  const Tensor x = TensorOf(F32({4}), {1, 2, 3, 4});
  const CompiledModel model = build("my::Heads");
  EXPECT_EQ(model.Run({{"x", x}, {"count", Ints({1})}})[0], TensorOf(F32({2}), {1, 2}));
  EXPECT_EQ(model.Run({{"x", x}, {"count", Ints({2})}})[0], TensorOf(F32({4}), {1, 2, 2, 3}));
  EXPECT_ERROR(build("my::Undeclared").Run({{"x", x}, {"count", Ints({1})}}), kInvalidInput,
               "with a known shape, but output 0 is float32[?]");
}

ASSAY_TEST(LaunchAnywhere, AMistakeShowsOnEveryBackendEvenIfNothingReadsTheResult) {
  bool wrong = true;
  OpDef def = AddOne();
  def.block_kernel = [&, block = def.block_kernel](BlockContext& c) {
    block(c);
    if (wrong && c.index() == 1) c.Workspace(1).data()[96] = {};
  };
  const MagicOp op("my::AddOne", def);
  GraphBuilder g;
  auto x = g.Input("x", F32({8}));
  g.Named("mine", g.Op("my::AddOne", {x}));
  g.Output(g.Op("Neg", {x}));
  const CompiledModel model = BuildModel(g);
  EXPECT_THAT(MessageOf(ErrorKind::kBackendFailure, [&] { model.Run(); }),
              AllOf(HasSubstr("my::AddOne 'mine'"),
                    HasSubstr("block 1 wrote up to 1 byte past the end of workspace 1")));
  wrong = false;
  EXPECT_THAT(model.Run(), MatchesReference());
}

ASSAY_TEST(Launch, SurvivesEveryFault) {
  const MagicOp op("my::AddOne", AddOne());
  const Graph graph = FakeNode("my::AddOne", {F32({4})});
  EXPECT_THAT(SweepFaults<ScopedAscend>([&] { BuildAndRun(graph); }), FailsCleanly());
  ScopedAscend device;
  device.FailAtSync(kLaunch);
  EXPECT_ERROR(BuildAndRun(graph), kBackendFailure, "507015");
}

ASSAY_TEST(LaunchAnywhere, AKernelFromAPluginInCRunsOnEveryBackend) {
  const Tensor x = FakeTensor(F32({1, 2, 1, 3}), Iota());
  EXPECT_EQ(BuildAndRun(FakeNode("Softsign", {F32({1, 2, 1, 3})}), {.inputs = {{"x0", x}}})[0],
            TensorOf(F32({1, 2, 1, 3}), {0, 7, 14, 0, 7, 14}));
  EXPECT_ERROR(BuildAndRun(FakeNode("Softsign", {F32({1, 2, 1, 4})})), kBackendFailure,
               "block 2, the last, stopped at [0,0,2,1]");
}

// The nodes stand in the order a, b, c, and no value joins them.
Graph Unconnected(const char* a, const char* b, const char* c) {
  GraphDef d;
  d.Input("x", F32({4})).To("a", a).Output();
  d.From("x").To("b", b).Output();
  d.From("x").To("c", c).Output();
  return d.graph();
}

ASSAY_TEST(Launch, ControlEdgesOrderTheLaunches) {
  const MagicOp op("my::AddOne", AddOne());
  // The backend expands this one into other nodes, which have no control edges.
  Graph graph = Unconnected("Neg", "my::AddOne", "Mish");
  AddControlEdge(graph.nodes[2], graph.nodes[1]);
  AddControlEdge(graph.nodes[1], graph.nodes[0]);
  ScopedAscend device;
  EXPECT_THAT(BuildAndRun(graph), MatchesReference());
  EXPECT_THAT(device.calls(), HasCallsInOrder({"aclnnTanh", kLaunch, "aclnnNeg"}));
}

ASSAY_TEST(Launch, AKernelOnTheHostWaitsForTheLaunchesBeforeIt) {
  RuntimeStub runtime;
  runtime.SetOperator("my::AddOne", AddOne());
  runtime.SetKernel("Relu", [](KernelContext& c) {
    c.Log(LogLevel::kInfo, "on the host");
    c.SetOutput(0, c.Input(0));
  });
  Graph graph = Unconnected("Relu", "my::AddOne", "Neg");
  AddControlEdge(graph.nodes[1], graph.nodes[0]);
  BuildAndRun(graph);
  EXPECT_THAT(runtime.records(), HasLogsInOrder({"block 2", "on the host"}));
}

ASSAY_TEST(Launch, ANodeWithAControlEdgeRunsThoughNothingReadsIt) {
  Graph graph = Unconnected("Neg", "Abs", "Exp");
  graph.outputs = {"a"};
  AddControlEdge(graph.nodes[1], graph.nodes[0]);
  ScopedAscend device;
  BuildAndRun(graph);
  EXPECT_THAT(device.calls(), HasCallsInOrder({"aclnnAbs", "aclnnNeg"}));
  EXPECT_THAT(device.calls(), HasCallCount(CurrentMode("level") == "O0", "aclnnExp"));
}

ASSAY_TEST(Launch, ACycleOfControlEdgesIsRefused) {
  Graph graph = Unconnected("Neg", "Abs", "Exp");
  graph.nodes[2].inputs = {"b"};
  AddControlEdge(graph.nodes[2], graph.nodes[1]);
  AddControlEdge(graph.nodes[2], graph.nodes[0]);
  EXPECT_ERROR(BuildModel(graph), kInvalidInput,
               "make a cycle: Exp 'c' runs after Abs 'b' runs after Exp 'c'");
}

class GlobalDataTest : public ::testing::Test {
 protected:
  GlobalDataTest() { global.Register("my::AddOne", AddOne({Format::kNC1HWC0}, {Format::kNHWC})); }

  static Argument Image(Format format) {
    return FakeArgument(F32({1, 16, 1, 2}), {format, Placement::kDevice, Filled(2)});
  }

  ScopedAscend device;
  FakeGlobalData global{400};
};

TEST_F(GlobalDataTest, LaunchesAKernelWithItsOwnRegistryAllocatorAndStream) {
  const Argument x = Image(Format::kNC1HWC0);
  global.Stream(0);
  const Argument y = global.Launch({.op = "my::AddOne", .inputs = {x}}, /*stream=*/1).at(0);
  EXPECT_EQ(global.bytes_in_use(), 128 + 96 + sizeof(double));
  EXPECT_THAT(device.calls(), HasCall(CallTo(kLaunch).WithText("stream", "stream#2")));
  EXPECT_ERROR(global.Launch({.op = "my::AddOne", .inputs = {x}}), kUnavailable,
               "no memory for workspace 1 of AddOne");
  global.Synchronize();
  EXPECT_EQ(global.bytes_in_use(), 128);
  EXPECT_THAT(StoredTensor(y), IsStoredAs(Format::kNHWC, FakeTensor(x.type, Filled(3))));
}

TEST_F(GlobalDataTest, RefusesAnInputInAnotherFormatOrPlace) {
  EXPECT_ERROR(global.Launch({.op = "my::AddOne", .inputs = {Image(Format::kND)}}), kInvalidInput,
               "input 0 is declared as ND, but the kernel of AddOne needs NC1HWC0");
  EXPECT_ERROR(global.Launch({.op = "my::AddOne", .inputs = {F32({2})}}), kInvalidInput,
               "is not on the device");
  EXPECT_ERROR(global.Launch({.op = "my::Other"}), kInvalidInput, "no block kernel");
}

class TwoStreams : public ::testing::Test {
 protected:
  TwoStreams() { global.Register("my::AddOne", AddOne()); }

  ScopedAscend device;
  FakeGlobalData global;
  const Argument x =
      FakeArgument(F32({4}), {.placement = Placement::kDevice, .distribution = Iota()});
};

TEST_F(TwoStreams, AKernelRacesWithOneThatReadsItsOutput) {
  const Argument y = global.Launch({.op = "my::AddOne", .name = "first", .inputs = {x}}, 0).at(0);
  const Argument z = global.Launch({.op = "my::AddOne", .name = "second", .inputs = {y}}, 1).at(0);
  EXPECT_ERROR(global.Synchronize(), kBackendFailure, "Missing: aclrtStreamWaitEvent");
  EXPECT_THAT(device.TakeMisuse(),
              ElementsAre(AllOf(HasSubstr("race"), HasSubstr("my::AddOne 'first'"),
                                HasSubstr("my::AddOne 'second'"))));
}

TEST_F(TwoStreams, AnEventOrdersTwoKernelsAndSharingAnInputNeedsNone) {
  const Argument y = global.Launch({.op = "my::AddOne", .inputs = {x}}, 0).at(0);
  const Argument beside = global.Launch({.op = "my::AddOne", .inputs = {x}}, 1).at(0);
  aclrtEvent event = nullptr;
  ASSERT_EQ(aclrtCreateEvent(&event), ACL_SUCCESS);
  aclrtRecordEvent(event, global.Stream(0));
  aclrtStreamWaitEvent(global.Stream(1), event);
  const Argument z = global.Launch({.op = "my::AddOne", .inputs = {y}}, 1).at(0);
  global.Synchronize();
  aclrtDestroyEvent(event);
  EXPECT_EQ(StoredTensor(z), TensorOf(F32({4}), {2, 3, 4, 5}));
  EXPECT_THAT(device.TakeMisuse(), IsEmpty());
}

ASSAY_TEST(Launch, FakeGlobalDataLowersAGraphAsTheBackendDoes) {
  const OpDef def = AddOne({Format::kFractalNZ}, {Format::kFractalNZ});
  const MagicOp op("my::AddOne", def);
  FakeGlobalData global;
  global.Register("my::AddOne", def);
  const Graph graph = FakeNode("my::AddOne", {F32({2, 2})});
  EXPECT_THAT(global.Lower(graph), AllOf(HasNodeCount(3), IsSameGraphAs(BuildPassesOnly(graph))));
}

}  // namespace
}  // namespace assay
