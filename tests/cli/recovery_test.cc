// Going on after a kill, a full disk or a failure, and sharing devices.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/stopwatch.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

class RecoveryTest : public ::testing::Test {
 protected:
  void AddCase(const std::string& name, const std::string& fault) {
    here_.AddModel("cases/" + name, fault + " (float[4] x) => (float[4] y) { y = Neg(x) }");
  }

  static std::string Command(const std::string& flags) {
    return StrCat("exec assay run cases --backends=faulty --opt=0 --plugins=",
                  DataPath("tests/cli/faulty.so"), " ", flags);
  }

  // Workers inherit the runner's folder.
  bool AnyProcessIsHere() const {
    std::error_code ignored;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
      if (fs::equivalent(process.path() / "cwd", here_ / ".", ignored)) return true;
    }
    return false;
  }

  bool Exists(const std::string& name) const { return fs::exists(here_ / name); }

  Workspace here_;
};

TEST_F(RecoveryTest, AfterFiftyKillsEachCellIsThereOnceAndNoWorkerIsLeft) {
  for (const char* fault : {"a", "b", "c", "d", "e", "shape"}) AddCase(fault, fault);
  const std::string command = Command("--jobs=2 --axes=seed=1..40 --resume");
  const Stopwatch stopwatch;
  here_.Run(command + " --out=whole");
  const double seconds = stopwatch.seconds();
  const std::map<std::string, std::string> whole = here_.Statuses("whole");
  ASSERT_EQ(whole.size(), 240);
  const auto expect_whole = [&] {
    EXPECT_EQ(here_.Statuses(), whole);
    EXPECT_TRUE(ReadRun(here_ / "assay-out").complete);
    EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"),
                HasSubstr(R"(tests="240" failures="40" errors="0")"));
    for (const auto& [cell, result] : here_.Results())
      EXPECT_TRUE(result.folder.empty() ||
                  Exists("assay-out/" + result.folder + "/test_data_set_0/actual_0.pb"));
  };

  Rng rng(1);
  double longest = seconds / 2;
  for (int kills = 0; kills < 50;) {
    const std::unique_ptr<Subprocess> runner = here_.Start(command);
    usleep(static_cast<useconds_t>(rng.Uniform(0, longest) * 1e6));
    runner->Signal(SIGKILL);
    const ExitStatus status = runner->Wait();
    ASSERT_TRUE(Eventually([&] { return !AnyProcessIsHere(); }));
    if (status.signal == SIGKILL) {
      ++kills;
      continue;
    }
    ASSERT_EQ(status.code, 1);
    expect_whole();
    fs::remove_all(here_ / "assay-out");
    longest *= 0.9;  // The machine may have been busier at first.
  }
  EXPECT_EQ(here_.Run(command).status.code, 1);
  expect_whole();
}

TEST_F(RecoveryTest, AFullDiskIsAClearErrorAndTheRunCanGoOn) {
  AddCase("a", "ok");
  const std::string command = Command("--axes=seed=1..200 --resume > /dev/null");
  const Finished full = here_.Run("ulimit -f 16; " + command);
  EXPECT_EQ(full.status.code, 2);
  EXPECT_THAT(full.err, AllOf(HasSubstr("cannot write assay-out/results.jsonl: File too large"),
                              HasSubstr("--resume")));
  EXPECT_FALSE(ReadRun(here_ / "assay-out").complete);
  const std::map<std::string, Result> before = here_.Results();
  ASSERT_GT(before.size(), 10);
  EXPECT_EQ(here_.Run(command).status.code, 0);
  std::map<std::string, Result> after = here_.Results();
  EXPECT_EQ(after.size(), 200);
  for (const auto& [cell, result] : before)
    EXPECT_EQ(after[cell].seconds, result.seconds) << "it ran again";
}

TEST_F(RecoveryTest, ResumingRefusesAChangedMatrixAndAForeignFolder) {
  AddCase("a", "ok");
  here_.Run(Command(""));
  const std::string results = ReadFile(here_ / "assay-out/results.jsonl");
  for (const auto& [flags, text] : {std::pair{"--seed=1", "seed is '1', not '0'"},
                                    {"--opt=3", "backends is 'faulty[3]', not 'faulty[0]'"},
                                    {"--atol=1", "tolerances is"},
                                    {"--shard=0/2", "shard is '0/2', not '0/1'"}}) {
    const Finished run = here_.Run(Command(StrCat("--resume ", flags)));
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.err, HasSubstr(text));
  }
  EXPECT_EQ(here_.Run(Command("--resume --timeout=9 --jobs=3")).status.code, 0);
  AddCase("a", "no");
  EXPECT_THAT(here_.Run(Command("--resume")).err, HasSubstr("the matrix has changed: contents is"));
  EXPECT_EQ(ReadFile(here_ / "assay-out/results.jsonl"), results);

  WriteFile(here_ / "mine/results.jsonl", "mine");
  EXPECT_THAT(here_.Run(Command("--resume --out=mine")).err,
              HasSubstr("not an Assay output folder"));
  EXPECT_EQ(ReadFile(here_ / "mine/results.jsonl"), "mine");
  EXPECT_THAT(here_.Run(Command("--rerun-failed --out=new")).err,
              HasSubstr("no earlier run in new"));
}

TEST_F(RecoveryTest, AfterAKillAChangedCaseRunsAgain) {
  AddCase("a", "sound_and_the_largest");
  AddCase("b", "sound_and_large");
  AddCase("c", "gate");
  WriteFile(here_ / "gate", "");
  const std::unique_ptr<Subprocess> runner = here_.Start(Command("--jobs=1"));
  ASSERT_TRUE(Eventually([&] { return Exists("waiting") && here_.Results().size() == 2; }));
  runner->Signal(SIGKILL);
  runner->Wait();
  fs::remove(here_ / "gate");
  AddCase("b", "shape");
  EXPECT_THAT(here_.Run(Command("--resume")).out,
              AllOf(HasSubstr("kept 1 result; 2 cells to run"), HasSubstr("2 passed, 1 failed")));
}

TEST_F(RecoveryTest, AWorkerDigestsACaseAsTheRunnerDoes) {
  // These have files of all lengths, some of more than one piece.
  const std::string command =
      "assay run onnx:pytorch --backends=nothing --opt=0 --checkers=inputs-unchanged --plugins=" +
      DataPath("tests/cli/nothing.so");
  here_.Run(command);
  EXPECT_THAT(here_.Run(command + " --resume").out, HasSubstr("kept 117 results; 0 cells to run"));
}

TEST_F(RecoveryTest, FailFastStopsAndRerunFailedMendsTheRun) {
  AddCase("a", "sound_and_the_largest");
  AddCase("b", "unfixed");
  AddCase("c", "ok");
  EXPECT_EQ(here_.Run(Command("--jobs=1 --fail-fast")).status.code, 1);
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__faulty_O0", "pass"), Pair("b__faulty_O0", "error")));
  WriteFile(here_ / "fix", "");
  EXPECT_THAT(here_.Run(Command("--resume")).out, HasSubstr("2 passed, 1 failed"));
  EXPECT_TRUE(Exists("assay-out/failures/b__faulty_O0/model.onnx"));
  const Finished mended = here_.Run(Command("--rerun-failed"));
  EXPECT_THAT(mended.out,
              AllOf(HasSubstr("kept 2 results; 1 cell to run"), HasSubstr("3 passed, 0 failed")));
  EXPECT_EQ(mended.status.code, 0);
  EXPECT_FALSE(Exists("assay-out/failures/b__faulty_O0"));
}

TEST_F(RecoveryTest, ACellThatPassesOnARetryIsFlaky) {
  AddCase("a", "flaky");
  AddCase("b", "segfault");
  WriteFile(here_ / "k.toml",
            "format_version = 1\nrule = [{operator = 'Neg', status = 'crash', strict = false, "
            "reason = 'r'}]");
  EXPECT_EQ(here_.Run(Command("--retries=3")).status.code, 1);
  std::map<std::string, Result> results = here_.Results();
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__faulty_O0", "flaky"), Pair("b__faulty_O0", "crash")));
  EXPECT_THAT(results["a__faulty_O0"].message, HasSubstr("not yet\nit passed on try 3\nrerun: "));
  EXPECT_EQ(results["a__faulty_O0"].observed, Status::kError);
  EXPECT_EQ(results["b__faulty_O0"].attempts, 4);

  for (const bool allowed : {false, true}) {
    fs::remove(here_ / "first-try");
    const std::string flags = allowed ? "--allow-flaky --in-process --filter='a*'" : "";
    EXPECT_EQ(here_.Run(Command("--retries=1 --expect=k.toml " + flags)).status.code,
              allowed ? 0 : 1);
    EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"),
                HasSubstr(allowed ? R"(failures="0")" : R"(failures="1")"));
    if (allowed) continue;
    EXPECT_EQ(here_.Statuses().at("b__faulty_O0"), "xfail");
    EXPECT_EQ(here_.Results().at("b__faulty_O0").attempts, 1);
  }
}

TEST_F(RecoveryTest, TwoRunsAtOnceSpreadOverTheDevicesAndOverfillNone) {
  AddCase("a", "slow");
  const std::string command = Command("--backends=scarce --jobs=3 --axes=seed=1..18 --out=");
  const std::unique_ptr<Subprocess> other = here_.Start(command + "other");
  EXPECT_EQ(here_.Run(command + "assay-out").status.code, 0);
  EXPECT_EQ(other->Wait().code, 0);
  std::map<std::string, int> cells;
  for (const char* out : {"assay-out", "other"}) {
    for (const auto& [cell, result] : here_.Results(out)) {
      ++cells[result.device];
      EXPECT_EQ(result.simulated, result.device == "mock");
    }
  }
  EXPECT_THAT(cells, ElementsAre(Pair("card", ::testing::Gt(0)), Pair("mock", 36 - cells["card"])));
}

TEST_F(RecoveryTest, WaitingForADeviceIsNoTimeoutAndEndsWithItsHolder) {
  AddCase("a", "hang");
  AddCase("b", "ok");
  const std::string command = Command("--backends=scarce --devices=card ");
  const std::unique_ptr<Subprocess> holder = here_.Start(command + "--filter='a*' --out=held");
  ASSERT_TRUE(Eventually([&] { return Exists("hanging"); }));
  EXPECT_THAT(here_.Run(command + "--filter='a*' --out=held --resume").err,
              HasSubstr("another run is writing to held"));
  WriteFile(here_ / "said", "");
  // It says so after 2 s.
  const std::unique_ptr<Subprocess> waiter =
      here_.Start(command + "--filter='b*' --timeout=3 > said");
  ASSERT_TRUE(Eventually(
      [&] { return ReadFile(here_ / "said").starts_with("waiting for a free device of scarce"); }));
  usleep(1'300'000);
  holder->Signal(SIGKILL);
  EXPECT_EQ(waiter->Wait().code, 0);
  EXPECT_LT(here_.Results().at("b__scarce_O0").seconds, 3);
}

TEST_F(RecoveryTest, NobodyCanMistakeASimulatorForHardware) {
  AddCase("a", "segfault");
  const std::string command = Command("--backends=scarce ");
  EXPECT_THAT(here_.Run(command + "--devices=1").out,
              AllOf(HasSubstr("scarce runs on a SIMULATOR, not on hardware: mock"),
                    HasSubstr("a__scarce_O0 (simulated)"), HasSubstr("with simulated devices")));
  EXPECT_TRUE(here_.Results().at("a__scarce_O0").simulated);
  EXPECT_THAT(ReadFile(here_ / "assay-out/failures/a__scarce_O0/message.txt"),
              HasSubstr("scarce ran on a SIMULATOR, not on hardware: mock"));
  EXPECT_THAT(here_.Run("assay diff assay-out assay-out").out,
              HasSubstr("in the new run, scarce ran on a SIMULATOR"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/run.json"),
              AllOf(HasSubstr("\n  \"simulated\": true"), HasSubstr("a line of details"),
                    Not(HasSubstr("card"))));
  EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"),
              HasSubstr(R"(classname="scarce_simulated.O0")"));

  EXPECT_THAT(here_.Run(command + "--devices=0,1 --require-hardware").err,
              HasSubstr("backend scarce: hardware is required, but mock is simulated"));
  EXPECT_THAT(here_.Run(command + "--devices=2").err, HasSubstr("there is no device '2'"));
  AddCase("a", "ok");
  EXPECT_THAT(here_.Run(command + "--require-hardware --axes=seed=1..4 --oracle=scarce").out,
              AllOf(HasSubstr("4 passed"), Not(HasSubstr("simulated"))));
}

}  // namespace
}  // namespace assay
