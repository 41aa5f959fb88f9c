// What triage and fuzzing get from running on the same engine as `assay run`.
#include <filesystem>

#include "assay/assay.h"
#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Workflows : public TriageFixture {
 protected:
  void SetUp() override { OutsideMatrix("it tests the engine"); }

  Finished WithStateful(const std::string& words) const {
    return Assay(words + " --plugins=" + ShellQuote(DataPath("tests/engine/stateful.so")));
  }
  // Returns all that a fuzzing run has found, apart from where it is.
  std::string Findings(const std::string& out) const {
    std::string text;
    for (const auto& [cell, status] : here_.Statuses(out)) text += StrCat(cell, " ", status, "\n");
    for (const std::string& finding : List(out + "/findings")) {
      const std::string folder = StrCat(out, "/findings/", finding);
      const nlohmann::json triage = TriageIn(folder);
      text += StrCat(finding, triage["cell"].dump(), triage["occurrences"].dump(),
                     triage["cells"].dump(),
                     here_.Run("grep 'Found in' " + folder + "/summary.md").out);
    }
    return text;
  }

  // Each weight is a little above 0.5.
  void AddCaseWithExternalWeights(int size) const {
    const std::string type = StrCat("float[", size, "]");
    WriteFile(here_ / "case/model.onnx",
              Model::FromText(
                  ModelText(StrCat("g (", type, " x) => (", type, " y) <", type,
                                   R"( w = ["location": "w.bin"]> { s = Sin(x) y = Add(s, w) })")))
                  .bytes());
    WriteFile(here_ / "case/w.bin", std::string(sizeof(float) * size, '?'));
  }

  const std::string kFuzz = "fuzz --faker=planting --backends=planted --cases=20 --keep ";
};

TEST_F(Workflows, ABugOfTheSecondRunIsTriagedToOneNodeAndTwoDataSets) {
  WriteFile(
      here_ / "case/model.onnxtxt",
      ModelText(
          "g (float[n] x) => (float[n] y) { a = Abs(x) b = Sin(a) c = Add(b, x) y = Neg(c) }"));
  for (int i = 0; i < 3; ++i)
    std::filesystem::create_directory(here_ / StrCat("case/test_data_set_", i));
  const Finished triage =
      WithStateful("triage case --backends=stateful:fault=stale --axes=dim.n=6");
  ASSERT_EQ(triage.status.code, 0) << triage.out << triage.err;
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Sin"));
  EXPECT_EQ(TriageIn()["nodes_after"], 1);
  EXPECT_EQ(TriageIn()["data_sets"], 2);
  EXPECT_EQ(Rerun().status.code, 1);
  EXPECT_THAT(ReadFile(here_ / "assay-out/reduced_test.cc"), HasSubstr("data_sets[1]"));

  // A later triage with fewer data sets keeps none of the earlier one's.
  here_.AddModel("one", "g (float[4] x) => (float[4] y) { e = Exp(x) y = Neg(e) }");
  Assay("triage one.onnxtxt --backends=planted");
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/reduced/test_data_set_1"));
}

TEST_F(Workflows, TriageFindsTheSameCaseWithAnyNumberOfJobs) {
  here_.AddModel("m",
                 "g (float[6,5] x) => (float[6,5] y) { a = Abs(x) b = Sin(a) e = Exp(b) n = Neg(e) "
                 "c = Add(n, x) y = Atan(c) }");
  for (const char* jobs : {"1", "4"})
    ASSERT_EQ(Assay(StrCat("triage m.onnxtxt --backends=planted --jobs=", jobs, " --out=j", jobs))
                  .status.code,
              0);
  EXPECT_EQ(TriageIn("j4")["nodes_after"], 2);
  EXPECT_EQ(TriageIn("j4")["blame"], TriageIn("j1")["blame"]);
  EXPECT_EQ(here_.Run("diff -r j1/reduced j4/reduced").status.code, 0);
}

TEST_F(Workflows, MergedFuzzingShardsEqualOneRun) {
  Assay(kFuzz + "--out=whole");
  for (const char* shard : {"0", "1", "2"})
    Assay(StrCat(kFuzz, "--shard=", shard, "/3 --out=s", shard));
  EXPECT_THAT(here_.Run("assay merge s0 s2 --out=merged").err,
              HasSubstr("shard 1 of 3 is missing"));
  EXPECT_EQ(here_.Run("assay merge s0 s1 s2 --out=merged && rm -r s0 s1 s2").status.code, 1);
  EXPECT_EQ(Findings("merged"), Findings("whole"));
  EXPECT_EQ(here_.Run("diff -r whole/graphs merged/graphs").status.code, 0);
  EXPECT_THAT(ReadFile(here_ / "merged/results.jsonl"), Not(HasSubstr("s1/findings")));
}

TEST_F(Workflows, TimedShardsAndTheirTablesOfErrorsMerge) {
  const std::string fuzz =
      "assay fuzz --backends=llvm_cpu --opt=0 --nodes=1 --ops=Exp,Tanh --cases=12 --seconds=600 ";
  here_.Run(
      StrCat(fuzz, "--out=whole; ", fuzz, "--shard=0/2 --out=a; ", fuzz, "--shard=1/2 --out=b"));
  const Finished merge = here_.Run("assay merge a b --out=merged");
  EXPECT_EQ(merge.status.code, 0) << merge.err;
  EXPECT_EQ(here_.Statuses("merged"), here_.Statuses("whole"));
  EXPECT_EQ(ReadFile(here_ / "merged/ulps.tsv"), ReadFile(here_ / "whole/ulps.tsv"));
}

TEST_F(Workflows, AKilledFuzzingRunResumesToTheSameFindings) {
  Assay(kFuzz + "--out=whole");
  const auto process =
      here_.Start(StrCat("exec assay ", kFuzz,
                         "--jobs=1 --plugins=", ShellQuote(DataPath("tests/triage/planted.so"))));
  ASSERT_TRUE(
      Eventually([&] { return std::filesystem::exists(here_ / "assay-out/graphs/graph_9"); }));
  process->Signal(SIGKILL);
  process->Wait();
  EXPECT_THAT(Assay(kFuzz + "--resume --seed=1").err, HasSubstr("seed is '1', not '0'"));
  const Finished resumed = Assay(kFuzz + "--resume");
  EXPECT_EQ(resumed.status.code, 1) << resumed.err;
  EXPECT_THAT(resumed.out, HasSubstr("kept "));
  EXPECT_EQ(Findings("assay-out"), Findings("whole"));
}

TEST_F(Workflows, FuzzingSpendsNoTriageOnAKnownFailure) {
  WriteFile(here_ / "numbered.toml",
            "format_version = 1\n[[rule]]\ncells = 'graph_3__*'\nstatus = 'fail'\nreason = 'r'");
  EXPECT_THAT(Assay(kFuzz + "--expect=numbered.toml").err, HasSubstr("does not name a bug"));
  WriteFile(here_ / "known.toml",
            "format_version = 1\n[[rule]]\noperator = 'Exp'\nstatus = 'fail'\nstrict = "
            "false\nreason = 'r'");
  EXPECT_EQ(Assay(kFuzz + "--expect=known.toml").status.code, 0);
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/findings"));
}

TEST_F(Workflows, WeightsThatChangeDuringACellGiveNoPass) {
  AddCaseWithExternalWeights(300'000);
  WithStateful("run case --backends=stateful:fault=rewrite");
  const Result result = here_.Results().begin()->second;
  EXPECT_EQ(result.status, Status::kInconclusive);
  EXPECT_THAT(result.message, HasSubstr("w.bin changed"));
}

TEST_F(Workflows, TriageDoesNotNeedTheFileOfWeightsOnceItHasBegun) {
  AddCaseWithExternalWeights(300'000);
  for (int i = 0; i < 2; ++i)
    std::filesystem::create_directory(here_ / StrCat("case/test_data_set_", i));
  const Finished triage = here_.Run(
      "{ until [[ -e assay-out/summary.md ]]; do [[ -e case ]] || exit; sleep 0.01; done; "
      "truncate -s 0 case/w.bin; } & "
      "assay triage case --backends=stateful:fault=stale --plugins=" +
      ShellQuote(DataPath("tests/engine/stateful.so")) + " && [[ ! -s case/w.bin ]]");
  ASSERT_EQ(ToString(triage.status), "exited with status 0") << triage.err;
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Sin"));
}

TEST_F(Workflows, APassThatWritesInPlaceDoesNotChangeTheOracle) {
  AddCaseWithExternalWeights(2000);
  WithStateful("run case --backends=llvm_cpu --opt=0 --passes=zero-in-place");
  EXPECT_EQ(here_.Results().begin()->second.status, Status::kFail);
}

TEST_F(Workflows, ASlowCompilerIsNotTakenForTheHang) {
  here_.AddModel("m", "g (float[1] x) => (float[1] y) { a = Abs(x) y = Sin(a) }");
  WithStateful("triage m.onnxtxt --backends=stateful:fault=slow_hang --timeout=3.5");
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Sin"));
}

TEST_F(Workflows, LargeCasesWaitForTheMemoryBudget) {
  for (const char* name : {"a", "b", "c"})
    here_.AddModel(name, "g (float[2000,1000] x) => (float[2000,1000] y) { y = Sin(x) }");
  const Finished run =
      WithStateful("run . --backends=stateful:fault=crowded --jobs=3 --memory-budget=1");
  EXPECT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_EQ(here_.Statuses().size(), 3);
}

}  // namespace
}  // namespace assay
