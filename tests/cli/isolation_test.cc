// Whatever a backend does, it costs one cell, and no process is left behind.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class IsolationTest : public ::testing::Test {
 protected:
  void AddCase(const std::string& name, const std::string& fault) {
    here_.AddModel("cases/" + name, fault + " (float[4] x) => (float[4] y) { y = Neg(x) }");
  }

  static std::string Command(const std::string& flags) {
    return "assay run cases --backends=faulty --plugins=" + DataPath("tests/cli/faulty.so") + " " +
           flags;
  }

  // Runs the fault between two sound cases on one worker, and returns its cell's message.
  std::string ExpectOneCell(const std::string& fault, const std::string& status,
                            const std::string& flags = "") {
    AddCase("a", "sound_but_larger_than_the_others");
    AddCase("b", fault);
    AddCase("c", "ok");
    EXPECT_EQ(here_.Run(Command("--jobs=1 " + flags)).status.code, 1);
    EXPECT_THAT(here_.Statuses(),
                ElementsAre(Pair("a__faulty_O0", "pass"), Pair("a__faulty_O3", "pass"),
                            Pair("b__faulty_O0", status), Pair("b__faulty_O3", "pass"),
                            Pair("c__faulty_O0", "pass"), Pair("c__faulty_O3", "pass")));
    EXPECT_THAT(
        Saved("log.txt"),
        HasSubstr("info [faulty] through the host\nwarning [faulty_plugin.cc] through glog\n"));
    EXPECT_THAT(Saved("output.txt"), ::testing::StartsWith("through stdout\n"));
    EXPECT_FALSE(Saved("test_data_set_0/input_0.pb").empty());
    return here_.Results()["b__faulty_O0"].message;
  }

  std::string Saved(const std::string& name) {
    return ReadFile(here_ / ("assay-out/failures/b__faulty_O0/" + name));
  }

  size_t FindHangingWorkers() {
    workers_.clear();
    for (const auto& file : std::filesystem::directory_iterator(here_ / "hanging")) {
      if (!file.path().has_extension()) workers_.push_back(file.path().filename());
    }
    return workers_.size();
  }

  // Starts a run in which one case passes and then two workers hang. Sets `workers_`.
  std::unique_ptr<Subprocess> StartHangingRun() {
    AddCase("a", "sound_but_larger_than_the_others");
    for (const char* name : {"b", "c", "d"}) AddCase(name, "hang");
    std::filesystem::create_directory(here_ / "hanging");
    std::unique_ptr<Subprocess> runner = here_.Start("exec " + Command("--jobs=2"));
    EXPECT_TRUE(Eventually([&] { return FindHangingWorkers() == 2; }));
    return runner;
  }

  Workspace here_;
  std::vector<std::string> workers_;
};

TEST_F(IsolationTest, Segfault) {
  EXPECT_THAT(ExpectOneCell("segfault", "crash"), AllOf(HasSubstr("died of SIGSEGV while running"),
                                                        HasSubstr("WriteThroughBadPointer")));
}

TEST_F(IsolationTest, StackOverflow) {
  EXPECT_THAT(ExpectOneCell("overflow", "crash"), HasSubstr("RecurseForEver"));
}

TEST_F(IsolationTest, Abort) {
  EXPECT_THAT(ExpectOneCell("abort", "crash"),
              HasSubstr("died of SIGABRT while running\nlast output: giving up now"));
}

TEST_F(IsolationTest, Hang) {
  EXPECT_THAT(ExpectOneCell("hang", "timeout", "--timeout=4"),
              AllOf(HasSubstr("stopped after 4 s while running"), HasSubstr("WaitForEver")));
}

TEST_F(IsolationTest, ATerminalShowsWhatASlowCellIsDoing) {
  AddCase("b", "hang");
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  ASSERT_EQ(unlockpt(terminal.get()), 0);
  const auto runner =
      here_.Start("TERM=xterm exec " + Command("--opt=0 >") + ptsname(terminal.get()));
  std::string shown;
  EXPECT_TRUE(Eventually([&] {
    char bytes[4096];
    shown.append(bytes, std::max<ssize_t>(read(terminal.get(), bytes, sizeof(bytes)), 0));
    return shown.find("running (b__faulty_O0)") != std::string::npos;
  })) << shown;
}

TEST_F(IsolationTest, TooMuchMemory) {
  for (const char* fault : {"glutton", "spike"}) {
    EXPECT_THAT(ExpectOneCell(fault, "crash", "--memory-limit=800"),
                HasSubstr("used more than 800 MB of memory while running"));
  }
}

TEST_F(IsolationTest, WhatEarlierCellsLeakedIsNotBlamedOnALaterOne) {
  AddCase("a", "leak");
  EXPECT_THAT(here_.Run(Command("--jobs=1 --opt=0 --axes=seed=1..5 --memory-limit=800")).out,
              HasSubstr("5 passed, 0 failed"));
}

TEST_F(IsolationTest, ExitWithSuccess) {
  EXPECT_THAT(ExpectOneCell("exit", "crash"), HasSubstr("exited with status 0"));
}
TEST_F(IsolationTest, WrongShape) {
  EXPECT_THAT(ExpectOneCell("shape", "fail"),
              HasSubstr("expected float32[4], actual float32[1,4]"));
}
TEST_F(IsolationTest, Failure) {
  EXPECT_THAT(ExpectOneCell("refuse", "error"), HasSubstr("it will not"));
}

TEST_F(IsolationTest, WritingToTheRunnersChannel) {
  AddCase("a", "scribble");
  here_.Run(Command(""));
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__faulty_O0", "crash"), Pair("a__faulty_O3", "pass")));
}

TEST_F(IsolationTest, WritingToAnInputSpoilsNoOtherCell) {
  AddCase("a", "overwrite");
  EXPECT_EQ(here_.Run(Command("")).status.code, 0);
}

TEST_F(IsolationTest, ARefusalThatLevelZeroDoesNotShareIsAnError) {
  AddCase("a", "lack");
  AddCase("b", "optimiser_lacks");
  here_.Run(Command(""));
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__faulty_O0", "unsupported"), Pair("a__faulty_O3", "unsupported"),
                          Pair("b__faulty_O0", "pass"), Pair("b__faulty_O3", "error")));
}

TEST_F(IsolationTest, AnOraclesCrashIsNotBlamedOnTheBackend) {
  AddCase("a", "segfault");
  const Finished run = here_.Run(Command("--oracle=faulty_oracle --opt=3"));
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("a__faulty_O3", "inconclusive")));
  EXPECT_THAT(run.out, HasSubstr("the oracle, faulty_oracle, died of SIGSEGV"));
  EXPECT_EQ(run.status.code, 2);
}

TEST_F(IsolationTest, ACrashSavesItsOwnVariantAndAnOraclesSpoilsNoOther) {
  AddCase("a", "segfault");
  here_.Run(Command("--jobs=1 --axes=seed=1,2"));
  const auto saved = [&](int seed, const char* file) {
    return ReadFile(here_ /
                    StrCat("assay-out/failures/a__faulty_O0_", seed, "/test_data_set_0/", file));
  };
  EXPECT_NE(saved(1, "input_0.pb"), saved(2, "input_0.pb"));
  EXPECT_NE(saved(1, "oracle_0.pb"), saved(2, "oracle_0.pb"));
  EXPECT_THAT(here_.Results()["a__faulty_O0_2"].facts.operators, ElementsAre("Neg"));

  AddCase("a", "crash_once");
  EXPECT_THAT(here_.Run(Command("--jobs=1 --oracle=faulty_oracle --opt=3 --axes=seed=1..40")).out,
              HasSubstr("39 passed, 0 failed, 1 inconclusive"));
}

TEST_F(IsolationTest, OneCaseWithAnAxisSpreadsOverTheWorkers) {
  AddCase("a", "hang");
  std::filesystem::create_directory(here_ / "hanging");
  const auto runner = here_.Start("exec " + Command("--jobs=2 --axes=seed=1..1000"));
  EXPECT_TRUE(Eventually([&] { return FindHangingWorkers() == 2; }));
}

TEST_F(IsolationTest, InABatchOfQuickCasesEachFaultCostsItsOwnCell) {
  const std::map<int, std::pair<std::string, std::string>> faults = {
      {60, {"segfault", "crash"}}, {61, {"exit", "crash"}},    {120, {"scribble", "crash"}},
      {180, {"shape", "fail"}},    {181, {"refuse", "error"}}, {240, {"abort", "crash"}}};
  std::map<std::string, std::string> expected;
  for (int i = 0; i < 300; ++i) {
    auto [fault, status] =
        faults.contains(i) ? faults.at(i) : std::pair<std::string, std::string>("ok", "pass");
    // Cases of one size run in the order of their names.
    fault.resize(10, ' ');
    AddCase(StrCat(1000 + i), fault);
    expected[StrCat(1000 + i, "__faulty_O0")] = status;
    expected[StrCat(1000 + i, "__faulty_O3")] = "pass";
  }
  for (const char* flags : {"--jobs=1", "--jobs=2 --retries=1"}) {
    here_.Run(Command(flags));
    EXPECT_EQ(here_.Statuses(), expected) << flags;
  }
  here_.Run(Command("--jobs=1 --fail-fast --opt=0 --filter='11*-1120*'"));
  EXPECT_EQ(here_.Statuses().size(), 80);
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/failures/1181__faulty_O0"));
}

TEST_F(IsolationTest, ASlowCellDoesNotHoldUpTheRestOfItsBatch) {
  for (int i = 0; i < 300; ++i) AddCase(StrCat(1000 + i), i == 150 || i == 151 ? "hang" : "okay");
  std::filesystem::create_directory(here_ / "hanging");
  const auto runner = here_.Start("exec " + Command("--jobs=3 --opt=0"));
  EXPECT_TRUE(
      Eventually([&] { return FindHangingWorkers() == 2 && here_.Results().size() == 298; }));
}

TEST_F(IsolationTest, ABackendGetsTheCoresThatHaveNoWorker) {
  const std::string cores = here_.Run("nproc").out == "1\n" ? "1" : "2";
  AddCase("a", "threads");
  EXPECT_THAT(here_.Run(Command("--jobs=2")).out,
              AllOf(HasSubstr("threads: " + cores + "."), HasSubstr(" --jobs=" + cores + " ")));
  for (const char* flags : {"--jobs=1", "--jobs=2 --axes=seed=1,2"}) {
    here_.Run(Command(flags));
    ASSERT_FALSE(here_.Results().empty());
    for (const auto& [cell, result] : here_.Results())
      EXPECT_THAT(result.message, AllOf(HasSubstr("threads: 1."), HasSubstr(" --jobs=1 ")));
  }
}

TEST_F(IsolationTest, ACrashInAPassStillLeavesACase) {
  AddCase("a", "segfault");
  here_.Run(Command("--opt=3 --passes=crash"));
  EXPECT_THAT(here_.Results()["a__faulty_O3"].message,
              HasSubstr("died of SIGSEGV while applying passes"));
  EXPECT_FALSE(
      ReadFile(here_ / "assay-out/failures/a__faulty_O3/test_data_set_0/input_0.pb").empty());
}

TEST_F(IsolationTest, InProcessLetsTheDebuggerHaveTheCrash) {
  AddCase("a", "abort");
  EXPECT_EQ(here_.Run(Command("--in-process --opt=3 --timeout=1e-9")).status.code, 0);
  EXPECT_EQ(here_.Run("exec " + Command("--in-process --opt=0")).status.signal, SIGABRT);
}

class InterruptTest : public IsolationTest, public ::testing::WithParamInterface<int> {};

TEST_P(InterruptTest, KeepsTheResultsSoFarAndLeavesNoWorker) {
  const std::unique_ptr<Subprocess> runner = StartHangingRun();
  // A terminal signals the workers too.
  runner->Signal(GetParam());
  for (const std::string& pid : workers_) kill(std::stoi(pid), GetParam());
  EXPECT_EQ(runner->Wait().signal, GetParam());
  for (const std::string& pid : workers_) EXPECT_TRUE(Eventually([&] { return HasEnded(pid); }));
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__faulty_O0", "pass"), Pair("a__faulty_O3", "pass")));
  EXPECT_THAT(ReadFile(here_ / "assay-out/run.json"),
              AllOf(HasSubstr(R"("complete": false)"), HasSubstr(R"("pass": 2)")));
  EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"), HasSubstr("6 cells left"));
}

INSTANTIATE_TEST_SUITE_P(Signals, InterruptTest, ::testing::Values(SIGINT, SIGTERM));

TEST_F(IsolationTest, WorkersDoNotOutliveAKilledRunner) {
  StartHangingRun()->Signal(SIGKILL);
  for (const std::string& pid : workers_) EXPECT_TRUE(Eventually([&] { return HasEnded(pid); }));
  EXPECT_EQ(here_.Statuses().size(), 2);
}

}  // namespace
}  // namespace assay
