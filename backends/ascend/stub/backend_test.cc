// What the backend asks of the device, and how it takes the device's failures.
#include <thread>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ascend::kLaunches;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

ASSAY_SUITE(AscendCalls, Only("backend", "ascend"));

bool IsLevel0() { return CurrentMode("level") == "O0"; }

// Convolution, matmul, concat and a reduction.
Graph Network() {
  GraphBuilder g;
  const Expr x = g.Input("x", F32({1, 3, 6, 6}));
  const Expr conv = g.Op("Conv", {x, FakeTensor(F32({4, 3, 3, 3})), FakeTensor(F32({4}))});
  const Expr product = g.Named("product", g.Op("MatMul", {conv, FakeTensor(F32({4, 4}))}));
  const Expr both = g.Op("Concat", {conv, product}, {{"axis", 1}});
  g.Output(g.Op("ReduceSum", {both, Ints({2, 3})}));
  return g;
}

Graph Chain(const char* op, int length) {
  GraphBuilder g;
  Expr x = g.Input("x", F32({1024}));
  for (int i = 0; i < length; ++i) x = g.Op(op, {x});
  g.Output(x);
  return g;
}

ASSAY_TEST(AscendCalls, Level0SynchronisesAfterEachOperatorAndLevel3Once) {
  const ScopedAscend device;
  EXPECT_THAT(BuildAndRun(Network()), MatchesReference());
  std::string steps;
  for (const CallRecord& call : device.calls(StrCat(kLaunches, "|aclrtSynchronize*")))
    steps += call.function.starts_with("aclnn") ? call.function.substr(5) + " " : "wait ";
  EXPECT_EQ(steps, IsLevel0() ? "Convolution wait Matmul wait Cat wait ReduceSum wait "
                              : "Convolution Matmul Cat ReduceSum wait ");
  EXPECT_THAT(device.leaks(), IsEmpty());
  EXPECT_REJECTS(device.calls(),
                 HasCall(CallTo("aclnnConvolutionGetWorkspaceSize").WithText("stride", "[2,2]")),
                 "is one whose stride is [1,1]");
}

// The fill of the output goes to another stream. The query runs it, and does not say so.
ASSAY_TEST(AscendCalls, ARaceFailsARunWhoseValuesAreRight) {
  ScopedAscend device;
  device.Replace("aclrtMemsetAsync", [](ApiCall& call) {
    call.Get<aclrtStream>("stream") = nullptr;
    call.CallReal();
    aclrtStreamStatus status = {};
    aclrtStreamQuery(nullptr, &status);
  });
  EXPECT_ERROR(BuildAndRun(Chain("Neg", 1)), kBackendFailure,
               "Missing: aclrtStreamWaitEvent on stream");
  EXPECT_THAT(device.TakeMisuse(), ::testing::Contains(HasSubstr("aclnnNeg: race")));
}

ASSAY_TEST(AscendCalls, Level3KeepsWeightsOnTheDevice) {
  const CompiledModel model = BuildModel(Network());
  model.Run();
  const ScopedAscend device;
  EXPECT_THAT(model.Run(), MatchesReference());
  EXPECT_THAT(device.calls(),
              HasCallCount(IsLevel0() ? 4 : 1,
                           CallTo("aclrtMemcpy").With("kind", ACL_MEMCPY_HOST_TO_DEVICE)));
}

ASSAY_TEST(AscendCalls, Level3ReusesBuffers) {
  const auto buffers = [](int length) {
    const ScopedAscend device;
    EXPECT_THAT(BuildAndRun(Chain("Sin", length)), MatchesReference());
    return device.calls("aclrtMalloc").size();
  };
  if (IsLevel0()) {
    EXPECT_GE(buffers(20), buffers(4) + 16);
  } else {
    EXPECT_EQ(buffers(20), buffers(4));
  }
}

ASSAY_TEST(AscendCalls, AFailureCarriesItsCodeAndLeavesTheModelUsable) {
  ScopedAscend device;
  {
    const CompiledModel model = BuildModel(Network());
    device.Fail("aclnnMatmul", 1, ACLNN_ERR_INNER_TILING_ERROR);
    EXPECT_ERROR(model.Run(), kBackendFailure, "aclnnMatmul failed with 561002");
    device.FailAtSync("aclnnMatmul");
    EXPECT_THAT(MessageOf(ErrorKind::kBackendFailure, [&] { model.Run(); }),
                AllOf(HasSubstr("(simulated: "), HasSubstr(IsLevel0() ? "product" : "queued work"),
                      HasSubstr("aclrtSynchronizeStreamWithTimeout failed with 507015")));
    device.CapMemory(device.bytes_in_use() + 500);
    EXPECT_ERROR(model.Run(), kBackendFailure, "failed with 207001");
    device.CapMemory(SIZE_MAX);
    EXPECT_THAT(model.Run(), MatchesReference());
  }
  EXPECT_THAT(device.leaks(), IsEmpty());
}

ASSAY_TEST(AscendCalls, AReplacedCallChangesTheResult) {
  const Graph graph = FakeNode("Sub", {F32({2}), F32({2})});
  {
    ScopedAscend device;
    device.Replace("aclnnSubGetWorkspaceSize", [](ApiCall& call) {
      std::swap(call.Get<aclTensor*>("self"), call.Get<aclTensor*>("other"));
      call.CallReal();
    });
    EXPECT_THAT(BuildAndRun(graph), ::testing::Not(MatchesReference()));
  }
  EXPECT_THAT(BuildAndRun(graph), MatchesReference());
}

ASSAY_TEST(AscendCalls, TwoThreadsNeverSeeEachOthersCallsOrFaults) {
  const auto test = [](const char* op) {
    const Graph graph = Chain(op, 3);
    const std::string launch = StrCat("aclnn", op);
    for (int round = 0; round < 30; ++round) {
      ScopedAscend device;
      device.Fail(kLaunches, 4);
      EXPECT_THAT(BuildAndRun(graph), MatchesReference());
      EXPECT_ERROR(BuildAndRun(graph), kBackendFailure, launch + " failed");
      EXPECT_THAT(device.calls(),
                  AllOf(HasCallCount(4, kLaunches), HasCallCount(4, launch.c_str())));
      EXPECT_THAT(device.leaks(), IsEmpty());
    }
  };
  const std::jthread first(test, "Sin");
  const std::jthread second(test, "Cos");
}

ASSAY_TEST(AscendCalls, EveryFaultGivesACleanErrorThatNamesItsCall) {
  const Graph graph = Network();
  const SweepResult sweep = SweepFaults<ScopedAscend>([&] {
    const CompiledModel model = BuildModel(graph);
    model.Run();
    model.Run();
  });
  EXPECT_THAT(sweep, FailsCleanly());
  CallTrace failed;
  for (const SweptCall& swept : sweep.swept) {
    failed.push_back(swept.call);
    if (!swept.error.empty()) {
      EXPECT_THAT(swept.error, HasSubstr(swept.call.function));
    }
  }
  EXPECT_THAT(failed, HasCallsInOrder({"aclrtSetDevice", "aclrtMalloc", "aclnnConvolution",
                                       "aclnnMatmul", "aclCreateTensorList", "aclnnCat",
                                       "aclnnReduceSum", "aclrtSynchronizeStreamWithTimeout",
                                       "aclrtFree", "aclrtDestroyStream"}));
  RecordProperty("calls", static_cast<int>(failed.size()));
}

// Folding runs on the device while compiling, and a branch that depends on data interrupts
// lowering.
ASSAY_TEST(AscendCalls, FaultsAreCleanWhileFoldingAndLoweringToo) {
  RuntimeStub runtime;
  runtime.SetKernel("Relu", [](KernelContext& c) { c.SetOutput(0, c.Input(0)); });
  const Graph graph = ParseGraph(R"(g (float[2] x) => (y) <float[2] w = {1, 2}, float zero = {0}> {
    folded = Exp(w)
    sum = Add(x, folded)
    on_host = Relu(sum)
    total = ReduceSum<keepdims = 0>(on_host)
    positive = Greater(total, zero)
    y = If(positive) <then_branch = a () => (float[2] t) { t = Neg(x) },
                      else_branch = b () => (float[2] e) { e = Abs(x) }>
  })");
  EXPECT_THAT(SweepFaults<ScopedAscend>([&] { BuildAndRun(graph); }), FailsCleanly());
}

// The sweep's own stub lies outside the body's, so to it the body's is part of the backend.
ASSAY_TEST(AscendCalls, TheSweepFindsAPlantedLeak) {
  const Graph graph = Chain("Sin", 1);
  const auto forgets_to_free_after_a_failure = [&] {
    ScopedApi plant("aclnnSin|aclrtFree");
    plant.Replace("aclnnSin", [&](ApiCall& call) {
      call.CallReal();
      if (!call.Succeeded()) plant.Replace("aclrtFree", [](ApiCall&) {});
    });
    BuildAndRun(graph);
  };
  EXPECT_THAT(Rejection(SweepFaults<ScopedAscend>(forgets_to_free_after_a_failure), FailsCleanly()),
              AllOf(HasSubstr("with 1 finding"), HasSubstr(" fails, aclnnSin("),
                    HasSubstr("it leaks devPtr#1, from aclrtMalloc")));
}

ASSAY_TEST(AscendCalls, TheSweepFindsASwallowedError) {
  const Graph graph = Chain("Sin", 1);
  const auto ignores_the_status_of_a_wait = [&] {
    ScopedApi plant("aclrtSynchronizeStreamWithTimeout");
    plant.Replace("aclrtSynchronizeStreamWithTimeout", [](ApiCall& call) {
      call.CallReal();
      call.Return(0);
    });
    BuildAndRun(graph);
  };
  EXPECT_REJECTS(
      SweepFaults<ScopedAscend>(ignores_the_status_of_a_wait), FailsCleanly(),
      "aclrtSynchronizeStreamWithTimeout(stream=stream#1, timeout=60000) = 507015 (injected):\n"
      "    the error is swallowed");
}

}  // namespace
}  // namespace assay
