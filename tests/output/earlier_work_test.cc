// What a command keeps of the work that is already in its output folder.
#include <gmock/gmock.h>

#include <filesystem>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

class EarlierWork : public ::testing::Test {
 protected:
  // The backend `faulty` negates, and `planted` gets Neg after Exp wrong.
  EarlierWork() {
    here_.AddModel("cases/right", "g (float[4] x) => (float[4] y) { y = Neg(x) }");
    here_.AddModel("cases/wrong", "g (float[4] x) => (float[4] y) { e = Exp(x) y = Neg(e) }");
  }

  static std::string Faulty(const std::string& words) {
    return StrCat("assay ", words, " --jobs=1 --backends=faulty --plugins=",
                  ShellQuote(DataPath("tests/cli/faulty.so")));
  }
  static std::string Planted(const std::string& words) {
    return StrCat("assay ", words, " --backends=planted --plugins=",
                  ShellQuote(DataPath("tests/triage/planted.so")));
  }
  std::vector<std::string> Lines(const std::string& command) const {
    std::vector<std::string> lines = Split(here_.Run(command).out, '\n');
    std::erase(lines, "");
    return lines;
  }
  std::vector<std::string> FilesWith(const std::string& text) const {
    return Lines(StrCat("grep -rlF ", ShellQuote(text), " assay-out | sort"));
  }
  bool Exists(const std::string& name) const { return std::filesystem::exists(here_ / name); }

  // Kills a run once it waits at the gate, with the results of the `before` larger cases.
  void KillARun(int before) const {
    here_.Run("rm -rf long waiting; touch gate");
    for (int i = 0; i < 4; ++i) {
      here_.AddModel(StrCat("long/c", i),
                     StrCat(i == before ? "gate" : "good", " (float[4] x) => ",
                            "(float[4] y) { y = Abs(x) } #", std::string(1000 * (4 - i), '.')));
    }
    const auto run = here_.Start("exec " + Faulty("run long --opt=0"));
    ASSERT_TRUE(Eventually(
        [&] { return Exists("waiting") && std::cmp_equal(here_.Results().size(), before); }));
  }

  // Writes a compiler in Python whose run() has this body, and returns the flag that selects it.
  std::string Compiler(const std::string& name, const std::string& body) const {
    WriteFile(here_ / (name + ".py"), StrCat("import os\nclass Model:\n  def run(self, x): ", body,
                                             "\ndef prepare(model, device): return Model()\n"));
    return StrCat(" --opt=0 --backends=command:python=", name, ".py");
  }
  Finished RunWithPython(const std::string& line) const {
    return here_.Run(WithPython("export PYTHONDONTWRITEBYTECODE=1\n" + line));
  }

  Workspace here_;
};

TEST_F(EarlierWork, RunningAgainKeepsNothing) {
  here_.Run(Faulty("run cases"));
  const std::vector<std::string> files = Lines("find assay-out | sort");
  // A copy has other times and other inodes, as after a CI system has restored the folder.
  here_.Run("cp -r assay-out copy && rm -r assay-out && mv copy assay-out");
  for (const char* words : {"run cases", "run cases --rerun-failed", "run cases --resume"}) {
    EXPECT_THAT(here_.Run(Faulty(words)).out, Not(HasSubstr("moved")));
    EXPECT_EQ(Lines("find assay-out | sort"), files);
  }
}

TEST_F(EarlierWork, WhatAUserAddedOrEditedSurvivesEveryCommand) {
  here_.Run(Faulty("run cases --out=shard"));
  int number = 0;
  for (const std::string& command :
       {Faulty("run cases"), Faulty("run cases --rerun-failed"), std::string("assay merge shard"),
        std::string("assay fuzz --backends=reference --cases=1")}) {
    here_.Run(Faulty("run cases"));
    const std::string mark = StrCat("mark", ++number);
    here_.Run(
        StrCat("cd assay-out; for file in report.html failures/wrong__faulty_O0/{notes,log.txt}",
               "; do echo ", mark, " >>$file; done"));
    EXPECT_THAT(here_.Run(command).out, HasSubstr("edited to assay-out/earlier/")) << command;
    EXPECT_THAT(FilesWith(mark), SizeIs(3)) << command;
  }
  for (int i = 1; i <= number; ++i) EXPECT_THAT(FilesWith(StrCat("mark", i)), SizeIs(3));
  // The notes stay with their case, and a cell without notes is not kept.
  EXPECT_THAT(Lines("ls assay-out/earlier/1/failures"), ElementsAre("wrong__faulty_O0"));
  EXPECT_EQ(here_.Run(Faulty("run assay-out/earlier/1/failures/*")).status.code, 1);
}

TEST_F(EarlierWork, EditedResultsSurviveARunThatGoesOn) {
  const auto expect_kept = [&](const std::string& file, const std::string& words) {
    here_.Run(StrCat(R"(sed -i '1s/{/{"note":"my note",/' assay-out/)", file));
    const std::string edited = ReadFile(here_ / ("assay-out/" + file));
    EXPECT_THAT(here_.Run(Faulty(words)).out, HasSubstr("edited to assay-out/earlier/1: " + file));
    here_.Run(Faulty(words));
    EXPECT_THAT(Lines("ls assay-out/earlier"), ElementsAre("1"));
    EXPECT_EQ(here_.Run("cat assay-out/earlier/1/*; rm -r assay-out/earlier").out, edited);
  };
  here_.Run(Faulty("run cases"));
  expect_kept("results.jsonl", "run cases --resume");
  expect_kept("results.jsonl", "run cases --rerun-failed");
  expect_kept("run.json", "run cases --resume");
  KillARun(2);
  here_.Run("rm gate");
  expect_kept("results.jsonl", "run long --opt=0 --resume");
}

TEST_F(EarlierWork, AFindingThatNoResultNamesMovesWhenFuzzingGoesOn) {
  const std::string fuzz = Planted("fuzz --faker=planting --cases=3 --jobs=1");
  here_.Run(fuzz);
  const std::vector<std::string> findings = Lines("ls assay-out/findings");
  ASSERT_THAT(findings, SizeIs(1));
  // A run that is killed between a triage and its graph's results leaves such a folder.
  here_.Run("cd assay-out/findings; cp -r * unnamed");
  EXPECT_THAT(here_.Run(fuzz + " --resume").out, HasSubstr("moved 1 earlier triage folder"));
  EXPECT_EQ(Lines("ls assay-out/findings"), findings);
  EXPECT_THAT(Lines("ls assay-out/earlier/1/findings"), ElementsAre("unnamed"));
}

TEST_F(EarlierWork, AMergeCopiesAUsersNotesAsTheUsers) {
  here_.Run(Faulty("run cases --out=shard"));
  WriteFile(here_ / "shard/failures/wrong__faulty_O0/notes", "my notes");
  here_.Run("for i in 1 2 3 4 5; do assay merge shard; done; rm -r shard");
  here_.Run(Faulty("run cases"));
  EXPECT_THAT(FilesWith("my notes"), SizeIs(2));
}

TEST_F(EarlierWork, FindingsSurviveAndRepetitionsDoNotPileUp) {
  const std::string fuzz = Planted("fuzz --faker=planting --cases=3 --jobs=1");
  here_.Run(fuzz);
  const std::vector<std::string> first = Lines("cat assay-out/findings/*/summary.md");
  ASSERT_THAT(first, Not(IsEmpty()));
  EXPECT_THAT(here_.Run(fuzz + " --opt=0").out,
              HasSubstr("moved 1 earlier triage folder to assay-out/earlier/1\n"));
  for (int i = 0; i < 5; ++i) here_.Run(fuzz);
  EXPECT_EQ(Lines("cat assay-out/earlier/1/findings/*/summary.md"), first);
  EXPECT_THAT(Lines("ls assay-out/earlier"), ElementsAre("1", "5"));
}

TEST_F(EarlierWork, EachTriageOfAnotherCaseAndEachEditedOneSurvives) {
  const std::string triage = Planted("triage cases/wrong.onnxtxt");
  here_.Run(StrCat(triage, ";", triage, "; echo 'my words' | tee -a assay-out/{summary.md,*.cc}"));
  EXPECT_THAT(here_.Run(triage).out, HasSubstr("to assay-out/earlier/2\n"));
  for (const char* name : {"a", "b", "c"})
    here_.Run(StrCat("cp cases/wrong.onnxtxt ", name, "; ", Planted(StrCat("triage ", name))));
  for (int i = 0; i < 3; ++i) here_.Run(triage);
  EXPECT_THAT(FilesWith("my words"),
              ElementsAre("assay-out/earlier/2/reduced_test.cc", "assay-out/earlier/2/summary.md"));
  for (const char* name : {"a", "b", "c"})
    EXPECT_THAT(FilesWith(StrCat("\"case\": \"", name, "\"")), SizeIs(1));
  EXPECT_THAT(Lines("ls assay-out/earlier"), SizeIs(6));
}

TEST_F(EarlierWork, TriagesOfDifferentBugsInOneCellAllSurvive) {
  const std::pair<const char*, const char*> compilers[] = {
      {"a", "return [x[0]]"},     {"b", "return [x[0]]"},       {"a", "os.abort()"},
      {"a", "return [x[0] * 3]"}, {"a", "raise OSError('no')"}, {"a", "return [x[0] * 5]"}};
  for (const auto& [name, body] : compilers) {
    const Finished end = RunWithPython("assay triage cases/right.onnxtxt" + Compiler(name, body));
    ASSERT_EQ(end.status.code, 0) << end.err;
    EXPECT_THAT(end.out, Not(HasSubstr("deleted")));
  }
  EXPECT_THAT(Lines("find assay-out -name triage.json"), SizeIs(6));
}

TEST_F(EarlierWork, FewUneditedExamplesOfACauseStayAndEachDeletionIsSaid) {
  std::string said;
  for (int i = 1; i <= 7; ++i) {
    here_.Run(StrCat("mv cases/wrong*.onnxtxt cases/wrong", i, ".onnxtxt"));
    said += here_.Run(Planted("run cases --triage")).out;
    if (i == 2) here_.Run("for id in assay-out/triage/*; do echo mine >$id/notes; done");
  }
  EXPECT_THAT(Lines("ls assay-out/earlier"), ElementsAre("1", "2", "5", "6"));
  EXPECT_THAT(said, AllOf(HasSubstr("still holds: assay-out/earlier/3/triage/"),
                          HasSubstr("still holds: assay-out/earlier/4/triage/")));
}

TEST_F(EarlierWork, ACopyOfATriageFolderIsACaseLikeAnyOther) {
  here_.Run(Planted("run cases --triage") +
            "; mkdir mine; cp -r cases/right* assay-out/triage/* mine");
  EXPECT_EQ(here_.Run(Planted("run mine")).status.code, 1);
}

TEST_F(EarlierWork, AMergeCopiesTriagesAndTheUsersFiles) {
  here_.Run("rm cases/right*; cp cases/wrong.onnxtxt cases/other.onnxtxt");
  for (const char* shard : {"0", "1"})
    here_.Run(Planted(StrCat("run cases --triage --shard=", shard, "/2 --out=s", shard)));
  here_.Run(
      "echo my words | tee -a s0/{notes,junit.xml} s1/triage/*/summary.md "
      "s1/failures/*/command.txt");
  const size_t edited = Lines("grep -rl 'my words' s0 s1").size();
  EXPECT_THAT(here_.Run("assay merge s0 s1 ; rm -r s0 s1").out,
              AllOf(HasSubstr("copied 2 triage folders"), HasSubstr("copied 2 other files")));
  EXPECT_THAT(Lines("ls assay-out/triage/*/reduced/model.onnx"), SizeIs(2));
  EXPECT_THAT(Lines("ls assay-out/from-shards/0"), ElementsAre("junit.xml.stale", "notes"));
  here_.Run(Planted("run cases --out=whole") + "; assay merge whole");
  EXPECT_THAT(FilesWith("my words"), SizeIs(edited));
}

TEST_F(EarlierWork, ARunThatStoredTheFolderOfItsCompilerGoesOn) {
  const std::string run = "assay run cases/right.onnxtxt" + Compiler("be/mine", "return [x[0]]");
  ASSERT_EQ(RunWithPython(run).status.code, 1);
  // Release 1.0.0 wrote it so.
  here_.Run("sed -i '/\"backends\":/s|=mine.py|=be/mine.py|' assay-out/run.json");
  ASSERT_THAT(Lines("grep '\"backends\":.*be/mine' assay-out/run.json"), SizeIs(1));
  here_.Run(
      "cp -r assay-out old; sed -i '/\"the build of/d; /\"versions\":/s|mine.py "
      "(build.*)|be/mine.py|' old/run.json");
  EXPECT_THAT(RunWithPython(run + " --out=old --resume").out, HasSubstr("kept 1 result"));
  Compiler("be/mine", "return [-x[0]]");
  const Finished end = RunWithPython(run + " --rerun-failed");
  EXPECT_EQ(end.status.code, 0) << end.err;
}

TEST_F(EarlierWork, AnEditDuringFuzzingSurvivesItsEnd) {
  const auto fuzz = here_.Start(
      StrCat(Planted("fuzz --faker=planting --seconds=600 --jobs=1"), " & fuzzer=$!\n",
             "until [[ -s assay-out/results.jsonl && $(ls assay-out/findings/*/summary.md) ]]; do "
             "[[ $(jobs -r) ]] || exit; sleep 0.05; done\n",
             "echo 'my words' >>$(ls assay-out/findings/*/summary.md); kill $fuzzer; wait"));
  fuzz->Wait();
  EXPECT_THAT(FilesWith("my words"), ElementsAre(HasSubstr("assay-out/findings/")));
}

TEST_F(EarlierWork, AnUnfinishedRunGoesOnWithTheCommandThatIsPrinted) {
  KillARun(2);
  const std::string results = ReadFile(here_ / "assay-out/results.jsonl");
  const std::vector<std::string> said = Lines("rm gate; " + Faulty("run long --opt=0"));
  ASSERT_EQ(said.at(0), "moved an unfinished run with 2 results to assay-out/earlier/1");
  EXPECT_THAT(here_.Run(said.at(1).substr(said[1].find(": ") + 2)).out,
              HasSubstr("kept 2 results; 2 cells to run"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/earlier/1/results.jsonl"), HasSubstr(results));
  EXPECT_THAT(Lines("ls assay-out/earlier/1/failures/*/model.onnx"), SizeIs(4));
}

TEST_F(EarlierWork, TheLongestAndTheLatestOfManyInterruptedRunsStay) {
  for (const int results : {1, 3, 1, 2, 0, 1}) KillARun(results);
  here_.Run(Faulty("run cases"));
  EXPECT_THAT(Lines("ls assay-out/earlier"), ElementsAre("2", "5"));
  EXPECT_THAT(here_.Results("assay-out/earlier/2"), SizeIs(3));
}

TEST_F(EarlierWork, LongerRunsOfOtherBuildsDoNotDisplaceOneThatCanBeResumed) {
  // The first run is the longest, and is made to look like one of another build.
  for (const int results : {3, 2, 1}) {
    KillARun(results);
    if (results == 3)
      here_.Run("sed -i '/the build of backend faulty/s/: \"/&1/' assay-out/run.json");
  }
  here_.Run(Faulty("run cases"));
  EXPECT_THAT(here_.Results("assay-out/earlier/2"), SizeIs(2));
}

TEST_F(EarlierWork, AMoveThatWasKilledHalfWayIsUndone) {
  KillARun(2);
  here_.Run(
      "rm gate; cd assay-out; mkdir -p .assay-moving/failures; mv run.json .assay-moving;"
      "mv failures/c0* .assay-moving/failures");
  EXPECT_THAT(here_.Run(Faulty("run long --opt=0 --resume")).out, HasSubstr("kept 2 results"));
  EXPECT_THAT(Lines("ls assay-out/failures"), SizeIs(4));
}

TEST_F(EarlierWork, AFolderWithoutAFileListIsKeptWholeOnce) {
  here_.Run(Faulty("run cases") + "; rm assay-out/.assay-files; cp -r assay-out before");
  for (int i = 0; i < 2; ++i) here_.Run(Faulty("run cases"));
  EXPECT_THAT(Lines("ls assay-out/earlier"), ElementsAre("1"));
  here_.Run("cd before; mv junit.xml junit.xml.stale; mv report.html report.stale.html");
  EXPECT_EQ(here_.Run("diff -r -x '.assay-*' before assay-out/earlier/1").status.code, 0);
}

TEST_F(EarlierWork, ASearchFindsNoCaseThatAssaySaved) {
  for (const char* words : {"run . --triage", "triage cases/wrong.onnxtxt",
                            "triage cases/wrong.onnxtxt", "run . --triage"})
    here_.Run(Planted(words));
  ASSERT_TRUE(Exists("assay-out/earlier/2/triage"));
  EXPECT_EQ(here_.Run(Planted("run . --opt=0")).status.code, 0);
  EXPECT_THAT(here_.Results(), SizeIs(2));
  EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"), HasSubstr(R"(tests="2" failures="0")"));
}

TEST_F(EarlierWork, ARefusedOrRedirectedRunLeavesNoReportThatLooksLikeItsOwn) {
  for (const char* words :
       {"run nowhere", "run cases --bogus", "run --jobs=x --out assay-out",
        "run cases --resume --seed=9", "run cases assay-out/failures/wrong__faulty_O0"}) {
    here_.Run(Faulty("run cases"));
    const std::string report = ReadFile(here_ / "assay-out/report.html");
    EXPECT_THAT(here_.Run(Faulty(words)).out, HasSubstr("assay-out/report.stale.html")) << words;
    EXPECT_FALSE(Exists("assay-out/junit.xml") || Exists("assay-out/report.html")) << words;
    EXPECT_EQ(ReadFile(here_ / "assay-out/report.stale.html"), report);
    EXPECT_THAT(here_.Results(), SizeIs(4));
  }
  here_.Run(Faulty("run cases"));
  EXPECT_THAT(here_.Run(Faulty("run assay-out/failures/*O0")).out,
              AllOf(HasSubstr("writing to assay-out/rerun"), Not(HasSubstr("stale"))));
  EXPECT_THAT(Lines("ls assay-out"), ElementsAre("failures", "junit.xml", "report.html", "rerun",
                                                 "results.jsonl", "run.json"));
}

}  // namespace
}  // namespace assay
