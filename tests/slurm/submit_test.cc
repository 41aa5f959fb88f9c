#include <gmock/gmock.h>

#include <csignal>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class Submit : public ::testing::Test {
 protected:
  Submit() {
    for (int i = 0; i < 6; ++i)
      work_.AddModel(StrCat("cases/c", i), "g (float[4] x) => (float[4] y) { y = Neg(x) }");
    work_.Run(StrCat("mkdir mock && for name in sbatch squeue scancel; do ln -s ",
                     ShellQuote(DataPath("tests/slurm/mock_slurm.sh")), " mock/$name; done"));
  }

  static std::string Matrix() {
    return " --backends=faulty --plugins=" + ShellQuote(DataPath("tests/cli/faulty.so")) + " ";
  }
  static std::string Line(const std::string& arguments) {
    return "MOCK=$PWD/mock PATH=$PWD/mock:$PATH exec assay submit --shards=3 --poll=0.01 "
           "--file-delay=0" +
           Matrix() + arguments;
  }
  Finished Run(const std::string& plan, const std::string& arguments = "cases") const {
    WriteFile(work_ / "mock/plan", plan + "\n");
    return work_.Run(Line(arguments));
  }
  std::vector<std::string> Calls(const std::string& program) const {
    std::vector<std::string> calls = Split(work_.Run("cat mock/calls").out, '\n');
    std::erase_if(calls, [&](const std::string& call) { return !call.starts_with(program); });
    return calls;
  }
  // Returns once it has submitted its tasks, which never start.
  std::unique_ptr<Subprocess> StartHeld() const {
    WriteFile(work_ / "mock/plan", "hold\n");
    std::unique_ptr<Subprocess> process = work_.Start(Line("cases"));
    while (Calls("squeue").empty() && !process->Wait(std::chrono::milliseconds(10))) continue;
    return process;
  }

  Workspace work_;
};

TEST_F(Submit, TheTasksNeedNoPluginPath) {
  const std::string relu = DataPath("examples/plugin/relu.so");
  EXPECT_EQ(work_.Run(StrCat("ASSAY_PLUGIN_PATH=", relu, " ", Line("cases"))).status.code, 0);
  EXPECT_THAT(work_.Run("cat assay-out/shards/*.sh").out, HasSubstr("faulty.so," + relu));
}

TEST_F(Submit, GivesTheResultsOfOneRunAndPassesOptionsOn) {
  work_.AddModel("cases/wrong", "g (float[4] x) => (float[4] y) { y = Exp(x) }");
  ASSERT_EQ(work_.Run("assay run cases --seed=5 --out=plain" + Matrix()).status.code, 1);
  const Finished end = Run(
      "run", "cases --seed 5 --at-once=2 --sbatch=\"-p gpu --comment='a b'\" --sbatch=--mem=1G");
  EXPECT_EQ(end.status.code, 1) << end.err;
  EXPECT_EQ(work_.Statuses(), work_.Statuses("plain"));
  EXPECT_EQ(work_.Results().at("c0__faulty_O0").faked_inputs,
            work_.Results("plain").at("c0__faulty_O0").faked_inputs);
  EXPECT_THAT(Calls("sbatch"),
              ElementsAre(HasSubstr("--array=0-2%2 -p gpu --comment=a b --mem=1G /")));
  EXPECT_THAT(Calls("scancel"), SizeIs(0));
}

TEST_F(Submit, SubmitsAgainOnlyWhatWasLostAndResumesIt) {
  WriteFile(work_ / "mock/outage", "");
  const Finished end = Run("cut drop run");
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(end.out, AllOf(HasSubstr("will ask again: squeue"),
                             HasSubstr("shard 1 was lost (NODE_FAIL) in try 1 of 3"),
                             HasSubstr("shard 1 was lost (it left the queue) in try 2 of 3")));
  EXPECT_THAT(Calls("sbatch"), ElementsAre(HasSubstr("--array=0-2 "), HasSubstr("--array=1 "),
                                           HasSubstr("--array=1 ")));
  EXPECT_THAT(work_.Results(), SizeIs(12));
  EXPECT_THAT(ReadFile(work_ / "assay-out/results.jsonl"),
              HasSubstr(ReadFile(work_ / "mock/kept")));
}

TEST_F(Submit, GivesUpAfterItsTriesAndCanBeResumed) {
  const Finished end = Run("drop drop", "cases --submissions=2");
  EXPECT_EQ(end.status.code, 2);
  EXPECT_THAT(end.err, HasSubstr("gave up on shard 1 after 2 submissions; it left no log"));
  const std::string finished = ReadFile(work_ / "assay-out/shards/0/results.jsonl");
  EXPECT_EQ(Run("", "cases --resume").status.code, 0);
  EXPECT_THAT(work_.Results(), SizeIs(12));
  EXPECT_THAT(ReadFile(work_ / "assay-out/results.jsonl"), HasSubstr(finished));
}

TEST_F(Submit, NeverTakesAnEarlierMatrixForThisOne) {
  ASSERT_EQ(Run("").status.code, 0);
  const Finished resumed = Run("", "cases --seed=2 --resume --submissions=1");
  EXPECT_EQ(resumed.status.code, 2);
  EXPECT_THAT(resumed.err, HasSubstr("seed is"));
  EXPECT_EQ(Run("", "cases --opt=0").status.code, 0);
  EXPECT_THAT(work_.Results(), SizeIs(6));
}

TEST_F(Submit, ARefusalBySlurmChangesNothingButTheNamesOfTheReports) {
  ASSERT_EQ(Run("").status.code, 0);
  work_.Run("cp -r assay-out before; cd before; mv junit.xml{,.stale}; mv report{,.stale}.html");
  EXPECT_EQ(Run("run refuse").status.code, 2);
  const Finished difference = work_.Run("diff -r -x .assay-files before assay-out");
  EXPECT_EQ(difference.status.code, 0) << difference.out;
  EXPECT_THAT(Run("").out, Not(HasSubstr("moved")));
}

TEST_F(Submit, ARefusedShardIsNotSubmittedAgainAndTheResultsStay) {
  ASSERT_EQ(Run("").status.code, 0);
  size_t submissions = 1;
  for (const char* flags : {"--seed=2 --resume", "--retries=2000000"}) {
    const Finished end = Run("", StrCat("cases ", flags));
    EXPECT_THAT(end.err, AllOf(HasSubstr("shards 0-2 were refused; "), HasSubstr("says: assay: "),
                               Not(HasSubstr("--resume"))));
    EXPECT_THAT(end.out, Not(HasSubstr("lost")));
    EXPECT_THAT(Calls("sbatch"), SizeIs(++submissions));
    EXPECT_THAT(work_.Results(), SizeIs(12));
  }
}

TEST_F(Submit, BalancesByTheRunThatItReplaces) {
  ASSERT_EQ(Run("").status.code, 0);
  EXPECT_EQ(Run("run drop", "cases --timings=assay-out --submissions=1").status.code, 2);
  const Finished end = Run("", "cases --timings=assay-out --resume");
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(work_.Results(), SizeIs(12));
  EXPECT_THAT(ReadFile(work_ / "assay-out/shards/timings.json"), HasSubstr("c5"));
}

TEST_F(Submit, DoesNotSubmitAgainWhatFailedFast) {
  work_.AddModel("wrong", "g (float[4] x) => (float[4] y) { y = Exp(x) }");
  const Finished end = Run("", "wrong.onnxtxt --fail-fast");
  EXPECT_EQ(end.status.code, 1) << end.err;
  EXPECT_THAT(end.out, HasSubstr("stopped at a failure"));
  EXPECT_THAT(Calls("sbatch"), SizeIs(1));
}

TEST_F(Submit, CancelsItsJobsOnAnInterrupt) {
  const auto process = StartHeld();
  process->Signal(SIGINT);
  EXPECT_EQ(process->Wait().signal, SIGINT);
  EXPECT_THAT(Calls("scancel"), ElementsAre("scancel 1"));
}

TEST_F(Submit, WaitsForTheJobsOfASubmissionThatWasKilled) {
  StartHeld().reset();
  EXPECT_THAT(Run("").err, HasSubstr("job 1 is still writing to"));
  EXPECT_THAT(Calls("sbatch"), SizeIs(1));
}

TEST_F(Submit, KeepsUsersTextAsText) {
  const std::string name = "-$(touch pwned) `touch pwned` '\"; %j \\\n#SBATCH --hold\n\r\xff";
  work_.AddModel(name, "g (float[4] x) => (float[4] y) { y = Neg(x) }");
  const Finished end = Run("", StrCat("--out=", ShellQuote("out" + name),
                                      " --filter=", ShellQuote("*:" + name.substr(1, 30)), " -- ",
                                      ShellQuote(name + ".onnxtxt")));
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(work_.Results("out" + name), SizeIs(2));
  EXPECT_EQ(work_.Run("find . -name pwned").out, "");
  EXPECT_THAT(ReadFile(work_ / ("out" + name + "/shards/job.sh")), Not(HasSubstr("\n#SBATCH")));
  EXPECT_THAT(Calls("sbatch"), ElementsAre(HasSubstr("--output=/dev/null ")));
}

TEST_F(Submit, RefusesMistakesBeforeItSubmits) {
  WriteFile(work_ / "theirs/shards/0", "precious");
  const std::pair<const char*, const char*> mistakes[] = {
      {"nowhere", "nowhere"},
      {"cases --backends=nothing", "unknown backend 'nothing'"},
      {"cases --expect=absent.toml", "absent.toml"},
      {"cases --rerun-failed", "no earlier submission"},
      {"cases --shards=0", "--shards must be"},
      {"cases --submissions=0", "--submissions must be"},
      {"cases --poll=nan", "--poll must be"},
      {"cases --sbatch=--array=1", "--array cannot be used"},
      {"cases --sbatch=gpu", "'gpu' is not an option"},
      {"cases --sbatch=\"-J 'a\"", "a quote is not closed"},
      {"cases --out=theirs", "is not from `assay submit`"}};
  for (const auto& [arguments, message] : mistakes) {
    const Finished end = Run("", arguments);
    EXPECT_EQ(end.status.code, 2) << arguments;
    EXPECT_THAT(end.err, HasSubstr(message));
  }
  EXPECT_THAT(Calls("sbatch"), SizeIs(0));
  EXPECT_EQ(ReadFile(work_ / "theirs/shards/0"), "precious");
}

TEST_F(Submit, TellsWhatSlurmSaidOrThatItIsMissing) {
  EXPECT_THAT(Run("refuse").err, HasSubstr("sbatch: error: invalid partition specified"));
  EXPECT_THAT(work_.Run("PATH=${PATH%%:*} assay submit cases" + Matrix()).err,
              HasSubstr("cannot start sbatch"));
}

}  // namespace
}  // namespace assay
