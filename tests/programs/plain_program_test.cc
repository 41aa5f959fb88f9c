// `assay run` on a GoogleTest program that knows nothing of Assay.
#include <gmock/gmock.h>

#include <set>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;

constexpr char kVictim[] = "N/Many.Runs/20";

class PlainProgram : public ::testing::Test {
 protected:
  void SetUp() override {
    here_.Run(StrCat("cp ", ShellQuote(DataPath("tests/programs/plain_sample")), " sample"));
  }

  Finished Run(const std::string& faults, const std::string& flags = "") const {
    return here_.Run(StrCat("FAULT='", faults, "' assay run sample --jobs=1 ", flags));
  }

  // Returns the status of each cell that neither passed nor was skipped.
  std::map<std::string, std::string> Trouble(const std::string& out = "assay-out") const {
    std::map<std::string, std::string> statuses = here_.Statuses(out);
    EXPECT_THAT(statuses, SizeIs(104));
    std::erase_if(statuses, [](const auto& cell) {
      return cell.second == "pass" || cell.second == "skipped";
    });
    return statuses;
  }

  std::vector<std::string> Pids() const { return Split(OneLine(ReadFile(here_ / "pids")), ' '); }

  Workspace here_;
};

TEST_F(PlainProgram, RunsEachTestOnceInFewProcesses) {
  EXPECT_EQ(here_.Run("assay run sample --jobs=2").status.code, 0);
  EXPECT_THAT(Trouble(), IsEmpty());
  const std::vector<std::string> pids = Pids();
  EXPECT_THAT(pids, SizeIs(100));
  EXPECT_THAT(std::set(pids.begin(), pids.end()),
              SizeIs(::testing::AllOf(::testing::Gt(1), ::testing::Lt(20))));
  const auto results = here_.Results();
  EXPECT_EQ(results.at("Other.Skips").message, "no device");
  EXPECT_EQ(results.at("Other.DISABLED_Fails").message, "it is disabled");
  EXPECT_THAT(
      ReadFile(here_ / "assay-out/junit.xml"),
      HasSubstr(R"(classname="N/Many" name="Runs/20" file="tests/programs/plain_sample.cc")"));
}

TEST_F(PlainProgram, LosesOneCellToEachKindOfFault) {
  for (const char* printer : {"", " quiet"}) {
    for (const auto& [fault, status] :
         {std::pair("fail", "fail"), {"crash", "crash"}, {"exit", "crash"}, {"memory", "crash"}}) {
      SCOPED_TRACE(StrCat(fault, printer));
      EXPECT_EQ(
          Run(StrCat(fault, printer), fault == std::string("memory") ? "--memory-limit=250" : "")
              .status.code,
          1);
      EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, status)));
      EXPECT_THAT(here_.Results().at(kVictim).rerun, HasSubstr("/sample --filter=N/Many.Runs/20 "));
    }
  }
}

TEST_F(PlainProgram, StopsATestThatHangs) {
  EXPECT_EQ(Run("hang", "--timeout=3").status.code, 1);
  EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "timeout")));
  EXPECT_THAT(here_.Results().at(kVictim).message, HasSubstr("last output: about to misbehave"));
}

TEST_F(PlainProgram, NamesTheEarlierTestThatDidTheDamage) {
  EXPECT_EQ(Run("damage").status.code, 1);
  const Result result = here_.Results().at(kVictim);
  EXPECT_THAT(result.after, ElementsAre("N/Many.Runs/3"));
  EXPECT_EQ(here_.Run("FAULT=damage " + result.rerun).status.code, 1);
}

TEST_F(PlainProgram, IsNotGreenAfterAFailureOutsideItsTests) {
  for (const auto& [fault, cells] : {std::pair("set-up", 100),
                                     {"set-up-crash", 100},
                                     {"tear-down", 1},
                                     {"environment", 103},
                                     {"leak", 1},
                                     {"leak fail", 2},
                                     {"leak quiet", 1}}) {
    SCOPED_TRACE(fault);
    EXPECT_EQ(Run(fault).status.code, 1);
    EXPECT_THAT(Trouble(), SizeIs(::testing::AnyOf(cells, cells == 103 ? 104 : cells)));
  }
  EXPECT_THAT(Run("leak").out, HasSubstr("the damage is done, or exposed, by N/Many.Runs/3"));
}

TEST_F(PlainProgram, MayHaveAnyMain) {
  for (const char* habit : {"colour", "own-status", "mute"}) {
    SCOPED_TRACE(habit);
    Run(StrCat("fail ", habit));
    EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "fail")));
  }
  for (const char* faults : {"no-device", "no-device quiet"}) {
    Run(faults);
    EXPECT_THAT(here_.Statuses(), SizeIs(104)) << faults;
    EXPECT_THAT(here_.Statuses(), ::testing::Each(Pair(::testing::_, "skipped"))) << faults;
  }
  EXPECT_EQ(Run("second-time").status.code, 1);
}

TEST_F(PlainProgram, LeavesNoChildOfATestThatHangs) {
  Run("child hang", StrCat("--timeout=2 --filter=", kVictim));
  const std::string child = ReadFile(here_ / "child");
  EXPECT_TRUE(Eventually([&] { return HasEnded(child); }));
}

TEST_F(PlainProgram, HidesNoLeakBehindAKnownFailure) {
  const std::string victim_is_last = "--filter=N/Many.Runs/3:N/Many.Runs/20 ";
  Run("fail", victim_is_last);
  here_.Run("assay expect assay-out >known.toml");
  EXPECT_EQ(Run("fail", victim_is_last + "--expect=known.toml").status.code, 0);
  for (const char* fault : {"fail leak", "fail leak sanitizer"}) {
    SCOPED_TRACE(fault);
    EXPECT_EQ(Run(fault, victim_is_last + "--expect=known.toml").status.code, 1);
    EXPECT_THAT(here_.Results().at(kVictim).after, ElementsAre("N/Many.Runs/3"));
  }
}

TEST_F(PlainProgram, HasRetriesAndKnownFailures) {
  EXPECT_EQ(Run("flaky", "--retries=1").status.code, 1);
  EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "flaky")));

  Run("fail");
  here_.Run("assay expect assay-out >known.toml");
  EXPECT_EQ(Run("fail", "--expect=known.toml").status.code, 0);
  EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "xfail")));
  EXPECT_EQ(Run("damage", "--expect=known.toml").status.code, 1);
  Run("", "--expect=known.toml");
  EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "xpass")));
}

TEST_F(PlainProgram, IsShardedByTimingsAndMerged) {
  Run("", "--out=first");
  for (const char* shard : {"0", "1", "2"})
    EXPECT_EQ(Run("", StrCat("--timings=first --shard=", shard, "/3 --out=s", shard)).status.code,
              0);
  EXPECT_EQ(here_.Run("assay merge s0 s1 s2 --out=all").status.code, 0);
  EXPECT_THAT(Trouble("all"), IsEmpty());
  EXPECT_THAT(Pids(), SizeIs(200));
}

TEST_F(PlainProgram, ResumesOnlyTheSameBuild) {
  Run("fail", "--fail-fast");
  const size_t kept = here_.Results().size();
  EXPECT_LT(kept, 104);
  EXPECT_THAT(Run("", "--resume").out, HasSubstr(StrCat("kept ", kept, " results")));
  EXPECT_THAT(Trouble(), ElementsAre(Pair(kVictim, "fail")));
  here_.Run("chmod u+w sample; echo >>sample");
  EXPECT_THAT(Run("", "--resume").err, HasSubstr("another build of program sample"));
  EXPECT_THAT(Run("", "--rerun-failed").out, Not(HasSubstr("kept ")));
  EXPECT_THAT(Trouble(), IsEmpty());
}

TEST_F(PlainProgram, RunsBesideModelsAndItsOwnCopy) {
  here_.AddModel("m", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
  const Finished run =
      here_.Run("cp sample copy; assay run sample copy m.onnxtxt --opt=0 --filter='*Dies:m__*'");
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("copy/OtherDeathTest.Dies", "pass"), Pair("m__llvm_cpu_O0", "pass"),
                          Pair("sample/OtherDeathTest.Dies", "pass")))
      << run.err;
}

TEST_F(PlainProgram, RefusesWhatItCannotDo) {
  for (const auto& [line, message] : {std::pair("run sample --rtol=1", "--rtol is for models"),
                                      {"run sample --backends=ascend", "no test runs on 'ascend'"},
                                      {"run sample --filter=Typo.*", "selects no cell"},
                                      {"run /bin/true", "without a list of its tests"},
                                      {"triage sample", "--triage` runs it"},
                                      {"run .", "there is no .onnx"}}) {
    const Finished run = here_.Run(StrCat("assay ", line));
    EXPECT_EQ(run.status.code, 2) << line;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

// The rules set the variable, and the program then replaces itself by the runner.
TEST_F(PlainProgram, KeepsTheProtocolOfATestWhenARuleStartsIt) {
  const std::string start =
      StrCat("env -u TEST_UNDECLARED_OUTPUTS_DIR ASSAY_TEST_RUNNER=",
             ShellQuote(DataPath("tools/assay/assay")), " XML_OUTPUT_FILE=t.xml ");
  EXPECT_EQ(
      here_.Run(start + "FAULT='crash argument' ./sample --own=a,b --assay-jobs=2").status.code, 1);
  EXPECT_THAT(ReadFile(here_ / "t.xml"),
              HasSubstr(R"(tests="104" failures="0" errors="1" skipped="2")"));

  EXPECT_EQ(
      here_
          .Run(start + "TEST_TOTAL_SHARDS=2 TEST_SHARD_INDEX=1 TESTBRIDGE_TEST_ONLY='N/*' ./sample")
          .status.code,
      0);
  EXPECT_THAT(ReadFile(here_ / "t.xml"), HasSubstr(R"(tests="50" failures="0" errors="0")"));
  for (const char* filter : {"No.SuchTest", "Other.Skips"})
    EXPECT_EQ(here_.Run(StrCat(start, "./sample --gtest_filter=", filter)).status.code, 0)
        << filter;

  EXPECT_EQ(here_.Run(start + "./sample").status.code, 0);
  here_.Run("chmod u+w sample; echo >>sample");
  EXPECT_THAT(here_.Run(start + "./sample --assay-resume").err, HasSubstr("another build"));

  EXPECT_THAT(here_.Run(start + "./sample --gtest_repeat=1").out, HasSubstr("[  PASSED  ]"));
  EXPECT_THAT(here_.Run("./sample").out, HasSubstr("[  PASSED  ]"));
}

}  // namespace
}  // namespace assay
