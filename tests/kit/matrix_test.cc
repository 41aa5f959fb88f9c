// The mode matrix, in a program with its own main(), fixtures, TEST_P and backend.
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string events;

// Gives back its inputs, and has no levels.
class Echo : public Backend {
  std::unique_ptr<Executable> Compile(const Model&, const CompileOptions&, Host&) override {
    struct Compiled : Executable {
      std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
        return {inputs.begin(), inputs.end()};
      }
    };
    return std::make_unique<Compiled>();
  }
};

class Middling : public Echo {
  BackendTraits Traits(const Options&) override { return {.levels = {1, 2}}; }
};

std::vector<std::string> Cells(const std::vector<Restriction>& restrictions) {
  std::vector<std::string> names;
  for (const internal::TestCell& cell : internal::ExpandModes(restrictions))
    names.push_back(cell.suffix + (cell.skipped_because.empty() ? "" : " skipped"));
  return names;
}

TEST(Modes, DefaultsOptInsExtrasAndExclusions) {
  const Restriction own = Axes({"two", "three"});
  EXPECT_THAT(Cells({}), ElementsAre("llvm_cpu_O0", "llvm_cpu_O3"));
  EXPECT_THAT(Cells({own}), ElementsAre("a_x", "a_y", "b_x", "b_y"));
  EXPECT_EQ(Cells({own, Also("three", "z")}).size(), 6);
  EXPECT_THAT(Cells({own, Plus({{"two", "b"}, {"three", "z"}}),
                     Except({{"two", "a"}, {"three", "y"}}, "known")}),
              ElementsAre("a_x", "a_y skipped", "b_x", "b_y", "b_z"));
  EXPECT_ERROR(Cells({own, Plus({{"two", "b"}})}), kInvalidInput,
               "Plus() needs a mode for each of two, three");
  EXPECT_ERROR(Cells({own, Except({{"two", "a"}}, "")}), kInvalidInput, "Except() needs a reason");
}

TEST(Modes, RestrictionsComposeInAnyOrder) {
  EXPECT_THAT(Cells({Only("level", {"O1", "O2"}), AllModes("level"), Also("backend", "echo"),
                     Only("level", {"O2", "O3"})}),
              ElementsAre("llvm_cpu_O2", "echo_O0"));
  EXPECT_ERROR(Cells({Only("level", "O1"), Only("level", "O2")}), kInvalidInput,
               "leave no mode on the axis 'level'");
  EXPECT_ERROR(Cells({Except({{"backend", "llvm_cpu"}}, "all")}), kInvalidInput,
               "leave no combination to run");
  EXPECT_ERROR(Cells({Also("backend", "llvm")}), kInvalidInput,
               "unknown backend 'llvm'; did you mean 'llvm_cpu'?");
  EXPECT_ERROR(Cells({Also("levels", "O1")}), kInvalidInput,
               "unknown axis 'levels'; did you mean 'level'?");
  EXPECT_ERROR(Cells({Also("two", "a")}), kInvalidInput, "'two' is not among the test's axes");
}

TEST(Modes, ABackendIsNotLeftOutForItsLevelsUnlessTheTestIsAboutLevels) {
  const Restriction middling = Also("backend", "middling");
  EXPECT_ERROR(Cells({middling}), kInvalidInput, "none of the test's levels, but only [1,2]");
  EXPECT_THAT(Cells({middling, Also("level", "O2")}), ::testing::Contains("middling_O2"));
  EXPECT_THAT(Cells({middling, Only("level", "O3")}), ElementsAre("llvm_cpu_O3"));
}

TEST(Modes, ABackendThatNeedsOptionsRunsOnlyWhereItIsNamed) {
  EXPECT_THAT(
      Cells({AllModes("backend"), AllModes("level")}),
      AllOf(::testing::Contains("reference_O0"), Not(::testing::Contains(HasSubstr("command")))));
  EXPECT_THAT(Cells({Only("backend", "command")}), ElementsAre("command_O0"));
}

TEST(StandIns, AreRefusedByABackendThatWouldIgnoreThem) {
  OutsideMatrix("it brings a backend of its own");
  const OperatorStub stub("Identity");
  EXPECT_ERROR(BuildAndRun(FakeNode("Identity", {F32({2})}), {.backend = "echo"}), kUnsupported,
               "the test's stand-in for Identity");
}

class Scoped : public ::testing::Test {
 protected:
  Scoped() { events += " fixture"; }
  ~Scoped() override { events += " end"; }

 private:
  void SetUp() override { events += " setup"; }
};

ASSAY_SUITE(Scoped, Axes("two"));

ASSAY_TEST_F(Scoped, ModesAreEnteredBeforeTheFixture) {
  EXPECT_THAT(events, ::testing::MatchesRegex(StrCat("(.* end leave .)? enter ", CurrentMode("two"),
                                                     " fixture setup")));
  EXPECT_ERROR(CurrentMode("level"), kInvalidInput, "the running test has no axis 'level'");
}

ASSAY_TEST(Cached, ARunnableModelAndTheFakedDataBelongToTheCell,
           Only("backend", {"echo", "reference"})) {
  static std::optional<std::pair<CompiledModel, Tensor>> earlier;
  const Tensor faked = FakeTensor(F32({4}));
  if (earlier) {
    EXPECT_ERROR(earlier->first.Run(), kInvalidInput, "this model was compiled for another cell");
    EXPECT_EQ(faked, earlier->second);
  }
  earlier.emplace(BuildModel(FakeNode("Identity", {F32({2})})), faked);
  EXPECT_THAT(earlier->first.Run(), MatchesReference());
}

class Sizes : public ::testing::TestWithParam<int> {};

TEST_P(Sizes, UseTheKitWithABackendOfThisProgram) {
  OutsideMatrix("it has parameters of its own");
  EXPECT_THAT(BuildAndRun(FakeNode("Identity", {F32({GetParam()})}), {.backend = "echo"}),
              MatchesReference());
  EXPECT_REJECTS(BuildAndRun(FakeNode("Neg", {F32({GetParam()})}), {.backend = "echo"}),
                 MatchesReference(), "wrong");
}

INSTANTIATE_TEST_SUITE_P(Some, Sizes, ::testing::Values(1, 5));

// These run another program, whose tests fail on purpose.
std::string Sample(const std::string& environment, const std::string& flags) {
  const FakeFiles files;
  const std::string command =
      StrCat("env -i TEST_SRCDIR=\"$TEST_SRCDIR\" ", environment, " tests/kit/failing_sample ",
             flags, " >", ShellQuote(files / "out"), " 2>&1");
  Subprocess({{"bash", "-c", command}}).Wait();
  return ReadFile(files / "out");
}

TEST(Names, AFilterRunsExactlyOneCellAndItsFailureEndsWithThatCommand) {
  const std::string out =
      Sample("TEST_TARGET=//my:test", "--gtest_filter=Sample.IsWrong__llvm_cpu_O3");
  EXPECT_THAT(out, AllOf(HasSubstr("Running 1 test "), HasSubstr("a run on llvm_cpu at O3"),
                         HasSubstr("at [1]: expected -2, actual 2"),
                         HasSubstr("rerun: bazel test //my:test "
                                   "--test_filter=Sample.IsWrong__llvm_cpu_O3\n\n[  FAILED  ]")));
}

TEST(Names, OutsideBazelTheCommandKeepsThePlugins) {
  const FakeFiles empty;
  const std::string plugins = "ASSAY_PLUGIN_PATH=" + ShellQuote(empty / ".");
  EXPECT_THAT(Sample(plugins, "--gtest_filter=Sample.IsWrong__llvm_cpu_O3"),
              HasSubstr("rerun: " + plugins + " "));
}

TEST(Names, ShardsSplitTheCells) {
  const auto shard = [](int index) {
    return Sample(StrCat("GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=", index),
                  "--gtest_filter='Sample.*'");
  };
  EXPECT_THAT(shard(0),
              AllOf(HasSubstr("IsWrong__llvm_cpu_O0"), Not(HasSubstr("IsWrong__llvm_cpu_O3"))));
  EXPECT_THAT(shard(1),
              AllOf(HasSubstr("IsWrong__llvm_cpu_O3"), Not(HasSubstr("IsWrong__llvm_cpu_O0"))));
}

TEST(Names, ABadRestrictionIsAFailingTestAndNoSilentGap) {
  EXPECT_THAT(Sample("", "--gtest_filter='-Sample.*'"),
              AllOf(HasSubstr("failing_sample.cc:"), HasSubstr("unknown level 'O4'"),
                    HasSubstr("ASSAY_SUITE restricts Nobody"), HasSubstr("2 FAILED TESTS")));
  EXPECT_THAT(Sample("", "--gtest_filter='Typo.NeverRuns*'"),
              AllOf(HasSubstr("1 FAILED TEST"), Not(HasSubstr("its body ran"))));
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  assay::AddPlugin([](assay::Plugin& plugin) {
    plugin.AddBackend({"echo"}, std::make_shared<assay::Echo>());
    plugin.AddBackend({"middling"}, std::make_shared<assay::Middling>());
  });
  assay::DefineAxis({.name = "two",
                     .defaults = {"a", "b"},
                     .enter = [](const std::string& mode) { assay::events += " enter " + mode; },
                     .leave = [](const std::string& mode) { assay::events += " leave " + mode; }});
  assay::DefineAxis({.name = "three", .defaults = {"x", "y"}, .opt_in = {"z"}});
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
