// Fakers, stubs, checkers and passes of the registry, by name.
#include <glog/logging.h>

#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Each;

ASSAY_TEST(NamedComponents, AFakerGetsItsOptions) {
  const Graph graph = FakeNode("Identity", {F32({64})});
  const RunResult run =
      BuildAndRun(graph, {.faker = "random", .faker_options = {{{"low", "5"}, {"high", "6"}}}});
  EXPECT_THAT(run[0].ToDoubles(), Each(AllOf(::testing::Ge(5), ::testing::Le(6))));
  EXPECT_ERROR(BuildAndRun(graph, {.faker_options = {{{"lwo", "5"}}}}), kInvalidInput, "'low'");
}

ASSAY_TEST(NamedComponents, AStubSeesTheBackend) {
  PluginStub profiler("profiler");
  BuildAndRun(FakeNode("Neg", {F32({2})}));
  EXPECT_THAT(profiler.Finish(),
              ::testing::Contains(::testing::Pair(::testing::_, ::testing::HasSubstr("ms"))));
  EXPECT_ERROR(PluginStub("log", {{{"volume", "3"}}}), kInvalidInput, "volume");
}

ASSAY_TEST(NamedComponents, ACheckerHasAllItsEvidence) {
  RuntimeStub runtime;
  runtime.SetKernel("Neg", [calls = std::make_shared<int>(0)](KernelContext& c) {
    c.Log(LogLevel::kError, "out of tiles");
    c.SetOutput(0, FakeTensor(c.InputType(0), Filled(++*calls)));
  });
  const Graph graph = FakeNode("Neg", {F32({2})});
  const CompiledModel model = BuildModel(graph);
  const RunResult run = model.Run();
  EXPECT_THAT(run, AllOf(PassesChecker("types"), PassesChecker("inputs-unchanged")));
  EXPECT_REJECTS(run, PassesChecker("repeatable"), "differs on a second run");
  EXPECT_REJECTS(run, PassesChecker("quiet-log"), "out of tiles");
  EXPECT_ERROR(Rejection(BuildAndRun(graph), PassesChecker("repeatable")), kInvalidInput,
               "keep what BuildModel() returns");
  EXPECT_ERROR(Rejection(run, PassesChecker("values", {{{"rtoll", "1"}}})), kInvalidInput,
               "'rtol'");
}

ASSAY_TEST(NamedComponents, ACheckerSeesTheRecordsOfGlog) {
  RuntimeStub runtime;
  runtime.SetKernel("Neg", [](KernelContext& c) {
    LOG(ERROR) << "out of tiles";
    c.SetOutput(0, FakeTensor(c.InputType(0)));
  });
  EXPECT_REJECTS(BuildAndRun(FakeNode("Neg", {F32({2})})), PassesChecker("quiet-log"),
                 "out of tiles");
}

TEST(NamedPass, RefusesAnOptionThatItLacks) {
  EXPECT_ERROR(PassRef("fold-constants", {{{"depth", "1"}}}), kInvalidInput, "depth");
}

}  // namespace
}  // namespace assay
