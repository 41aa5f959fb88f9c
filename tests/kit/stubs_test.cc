// What stubs take over, and where their reach ends.
#include <glog/logging.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <barrier>
#include <gtest/gtest-spi.h>
#include <thread>

#include "assay/plugin/registry.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Not;

Graph NegOfAbs() { return ParseGraph("g (float[2] x) => (float[2] y) { t = Abs(x)  y = Neg(t) }"); }

KernelFunction Giving(double number) {
  return [=](KernelContext& c) { c.SetOutput(0, FakeTensor(c.InputType(0), Filled(number))); };
}

ASSAY_SUITE(Stubs, Also("backend", "reference"));

ASSAY_TEST(PhaseCapture, KeepsEachPhaseAndFailsOnOneThatNeverRan, Only("level", {"O1", "O3"})) {
  const Graph graph = ParseGraph("g (float[2] x) => (y) { dead = Abs(x)  y = Neg(x) }");
  PhaseCapture capture({"import", "eliminate-dead-code"});
  EXPECT_NONFATAL_FAILURE(
      {
        const PhaseCapture typo({"dead-code"});
        BuildModel(graph);
      },
      "the phase 'dead-code' never ran; these did: ");
  EXPECT_THAT(capture.At("import"), HasNodeCount(2));
  EXPECT_THAT(capture.At("eliminate-dead-code"), HasNodeCount(1));
  EXPECT_ERROR(capture.At("optimized"), kInvalidInput, "is not among those to capture");
}

ASSAY_TEST(Stubs, AMagicOpsTilingAndArgumentTableReachItsKernel) {
  const auto graph = [](int inputs) {
    return FakeNode("my::Count", std::vector(inputs, F32({"n"})));
  };
  {
    const MagicOp op(
        "my::Count",
        {.inputs = {ParamKind::kRequired, ParamKind::kDynamic},
         .infer = [](InferContext& c) { c.SetOutput(0, I64({3})); },
         .tiling = [](TilingContext& c) { c.tiling().workspace_sizes = {c.Input(0).byte_size()}; },
         .kernel =
             [](KernelContext& c) {
               c.SetOutput(0, Ints({c.inputs().used(), c.ListSize(1), std::ssize(c.Workspace(0))}));
             },
         .reference = [](KernelContext& c) { c.SetOutput(0, Ints({3, 2, 12})); }});
    const RunResult run = BuildAndRun(graph(3));
    EXPECT_EQ(run[0], Ints({3, 2, 12}));
    EXPECT_THAT(run, MatchesReference());
    EXPECT_ERROR(graph(0), kInvalidInput, "required parameter 0 has no argument");
  }
  EXPECT_ERROR(BuildAndRun(graph(3)), kUnsupported, "my::Count");
}

ASSAY_TEST(Stubs, AMagicOpMayBeLoweredInstead, Also("backend", "onnxruntime")) {
  const MagicOp op("my::Twice", {.infer = [](InferContext& c) { c.SetOutput(0, c.InputType(0)); },
                                 .lower =
                                     [](GraphBuilder& g, const std::vector<Expr>& in, const Node&) {
                                       return std::vector{g.Op("Mul", {in[0], g.Scalar(2)})};
                                     }});
  EXPECT_EQ(
      BuildAndRun(FakeNode("my::Twice", {F32({})}), {.inputs = {{"x0", TensorOf(F32({}), {4})}}})[0]
          .GetDouble(0),
      8);
}

ASSAY_TEST(Stubs, AKernelOrConverterChangesTheResultUntilItsScopeEndsHoweverItEnds) {
  try {
    RuntimeStub runtime;
    runtime.SetKernel("Abs", Giving(5));
    EXPECT_THAT(BuildAndRun(NegOfAbs())[0].ToDoubles(), ElementsAre(-5, -5));
    runtime.SetConverter(
        "Neg", [](GraphBuilder&, const std::vector<Expr>& in, const Node&) { return in; });
    EXPECT_THAT(BuildAndRun(NegOfAbs())[0].ToDoubles(), ElementsAre(5, 5));
    EXPECT_REJECTS(BuildAndRun(NegOfAbs()), MatchesReference(),
                   "output 'y': 2 of 2 elements are wrong");
    throw std::runtime_error("the test gives up");
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "the test gives up");
  }
  EXPECT_THAT(BuildAndRun(NegOfAbs()), MatchesReference());
}

ASSAY_TEST(Stubs, AnOperatorStubRecordsReturnsAndFails) {
  OperatorStub abs("Abs");
  const CompiledModel model = BuildModel(NegOfAbs());
  const RunResult zeros = model.Run();
  EXPECT_THAT(zeros[0].ToDoubles(), ElementsAre(0, 0));
  EXPECT_THAT(abs.calls(), ElementsAre(zeros.inputs));
  abs.Return({Ints({1})});
  EXPECT_ERROR(model.Run(), kBackendFailure,
               "gave int64[1] as output 0, which is inferred as float32[2]");
  abs.Fail("the device is on fire");
  EXPECT_ERROR(model.Run(), kBackendFailure, "the device is on fire");
}

ASSAY_TEST(Stubs, AnOperatorStubKeepsACustomOperatorsInference) {
  const MagicOp op("my::Wide", {.infer = [](InferContext& c) { c.SetOutput(0, I64({3})); }});
  const OperatorStub wide("my::Wide");
  EXPECT_EQ(BuildAndRun(FakeNode("my::Wide", {F32({1})}))[0], Ints({0, 0, 0}));
}

TEST(OperatorStub, NeedsAnOperatorThatExists) {
  EXPECT_ERROR(OperatorStub("Rleu"), kInvalidInput, "unknown operator 'Rleu'");
  EXPECT_ERROR(RuntimeStub().SetConverter("relu", {}), kInvalidInput, "unknown operator 'relu'");
}

ASSAY_TEST(Stubs, AForgottenOutputMatchesNothing) {
  GraphBuilder g;
  g.Op("Neg", {g.Input("x", F32({2}))});
  EXPECT_ERROR(Rejection(BuildAndRun(g), MatchesReference()), kInvalidInput, "has no outputs");
}

ASSAY_TEST(Stubs, WhatCannotBeJudgedMatchesNeitherWay, Only("backend", {"reference", "llvm_cpu"})) {
  const RunResult run = BuildAndRun(FakeNode("Bernoulli", {F32({0})}), {.backend = "reference"});
  EXPECT_ERROR(Rejection(run, Not(MatchesReference())), kInvalidInput,
               "depends on the random draws of Bernoulli");
}

TEST(ScopedLog, KeepsGlogsAndKernelsRecordsByLevel) {
  ScopedLog log(LogLevel::kInfo);
  CurrentHost().Log(LogLevel::kDebug, "plugin", "too quiet");
  LOG(WARNING) << "first thing";
  FakeKernelContext({.op = "Add", .name = "sum"}).Log(LogLevel::kError, "second thing");
  EXPECT_THAT(log.records(), AllOf(HasLog("first", LogLevel::kWarning),
                                   HasLogEndingWith("[Add][sum] second thing"),
                                   HasLogCount(2, "thing"), HasLogsInOrder({"first", "second"})));
  EXPECT_REJECTS(log.records(), HasLog("quiet"), "which has 0");
  EXPECT_REJECTS(log.records(), HasLog("first", LogLevel::kError),
                 "which has 0, and 1 at another level");
  EXPECT_REJECTS(log.records(), HasLogEndingWith("first"), "which has 0");
  EXPECT_REJECTS(log.records(), HasLogCount(1, "thing"), "which has 2");
  EXPECT_REJECTS(log.records(), HasLogsInOrder({"second", "first"}),
                 R"(which has no "first" after "second")");
  log.Clear();
  EXPECT_THAT(log.records(), ElementsAre());
}

TEST(ScopedLog, GivesNoRecordsOnceItHasLostSome) {
  Host nobody;
  LogStub log(nobody);
  for (int i = 0; i <= 100'000; ++i) log.Log(LogLevel::kInfo, "", "");
  EXPECT_ERROR(log.records(), kInvalidInput, "has lost its first 1 record");
  log.Clear();
  EXPECT_THAT(log.records(), ElementsAre());
}

TEST(QuietLog, RefusesALevelThatItCannotSee) {
  const Checker quiet = TestRegistry().GetChecker("quiet-log");
  const Evidence warned{.model = NegOfAbs(), .log = {{LogLevel::kWarning, "backend", "careful"}}};
  EXPECT_EQ(quiet(warned, {}).kind, Verdict::kPass);
  EXPECT_EQ(quiet(warned, {{{"level", "warning"}}}).kind, Verdict::kFail);
  EXPECT_ERROR(quiet(warned, {{{"level", "info"}}}), kInvalidInput, "must be error or warning");
}

TEST(ScopedProfiler, RecordsNestedRanges) {
  ScopedProfiler profiler;
  RunPass(NegOfAbs(), Sequential({"infer-types"}));
  EXPECT_THAT(profiler.paths(), ElementsAre("sequential", "sequential/infer-types"));
  EXPECT_GE(profiler.ranges()[0].seconds, profiler.ranges()[1].seconds);
  EXPECT_ERROR(profiler.EndRange(), kBackendFailure, "ended that never began");
}

TEST(RuntimeStub, TwoThreadsAndTheirTbbWorkersNeverSeeEachOther) {
  OutsideMatrix("it is about threads, whatever the backend");
  constexpr int kRounds = 1000;
  constexpr int kTasks = 6;
  const tbb::global_control four_workers(tbb::global_control::max_allowed_parallelism, 5);
  const Graph graph = NegOfAbs();
  std::barrier both(2);
  std::mutex mutex;
  std::set<std::thread::id> all_workers;

  const auto test = [&](int id) {
    const std::thread::id own = std::this_thread::get_id();
    const std::string tag = StrCat("from test ", id);
    tbb::task_arena(3).execute([&] {
      for (int round = 0; round < kRounds; ++round) {
        RuntimeStub runtime;
        runtime.SetKernel("Abs", Giving(id * kRounds + round));
        both.arrive_and_wait();
        std::set<std::thread::id> threads;
        tbb::parallel_for(
            0, kTasks,
            [&](int) {
              // Each task waits, within limits, until two workers have joined this thread.
              for (int tries = 0; tries < 2000;
                   ++tries, std::this_thread::sleep_for(std::chrono::microseconds(100))) {
                const std::lock_guard lock(mutex);
                threads.insert(std::this_thread::get_id());
                if (threads.size() >= 3) break;
              }
              LOG(INFO) << tag;
              EXPECT_EQ(BuildAndRun(graph, {.backend = "reference"})[0].GetDouble(0),
                        -(id * kRounds + round));
            },
            tbb::simple_partitioner());
        EXPECT_THAT(runtime.records(),
                    AllOf(HasLogCount(kTasks, tag), HasLogCount(kTasks, "from test")));
        const std::lock_guard lock(mutex);
        threads.erase(own);
        all_workers.merge(threads);
      }
    });
  };
  FLAGS_logtostderr = false;
  google::SetLogDestination(google::GLOG_INFO, "");
  std::thread other(test, 1);
  test(2);
  other.join();
  EXPECT_EQ(all_workers.size(), 4);
}

}  // namespace
}  // namespace assay
