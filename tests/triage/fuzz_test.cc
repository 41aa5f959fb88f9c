#include <filesystem>

#include "assay/tests/triage/fixture.h"
#include "assay/workflows/fuzz/ulps.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using FuzzTest = TriageFixture;

TEST_F(FuzzTest, FindingsAreReducedAndMergedByCause) {
  const Finished run = Assay("fuzz --faker=planting --backends=planted --cases=20");
  EXPECT_EQ(run.status.code, 1);
  const Names findings = List("assay-out/findings");
  ASSERT_THAT(findings, ElementsAre(HasSubstr("planted-fail-match-"))) << run.out << run.err;
  const std::string folder = "assay-out/findings/" + findings[0];
  EXPECT_EQ(TriageIn(folder)["nodes_after"], 2);
  EXPECT_EQ(Rerun(folder).status.code, 1);

  const std::map<std::string, Result> results = here_.Results();
  EXPECT_EQ(results.size(), 40);
  int failed = 0;
  for (const auto& [cell, result] : results) {
    if (result.status == Status::kPass || failed++ > 0) continue;
    EXPECT_THAT(result.message, HasSubstr(folder));
    EXPECT_EQ(here_.Run(result.rerun).status.code, 1);
    EXPECT_EQ(here_.Statuses("assay-out/rerun").at(cell), "fail");
    EXPECT_THAT(List("assay-out/rerun/graphs"), ElementsAre(result.case_name));
  }
  EXPECT_GT(failed, 1);
  EXPECT_EQ(TriageIn(folder)["occurrences"], failed);
}

TEST_F(FuzzTest, ACrashCostsOneCellAndANewRunDropsOldFindings) {
  Assay("fuzz --faker=planting --backends=planted:fault=crash --cases=3");
  EXPECT_THAT(List("assay-out/findings"), ElementsAre(HasSubstr("planted-crash-match-")));
  EXPECT_EQ(here_.Statuses().size(), 6);
  EXPECT_EQ(Assay("fuzz --faker=planting --backends=planted --opt=0 --seconds=0.2").status.code, 0);
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/findings"));
}

TEST_F(FuzzTest, ASeedReproducesARunUnderAnyJobCount) {
  for (const char* flags : {"--seed=5 --jobs=1 --out=a", "--seed=5 --jobs=3 --out=b", "--out=c"})
    here_.Run(StrCat("assay fuzz --backends=reference --cases=12 --keep ", flags));
  EXPECT_EQ(List("a/graphs").size(), 12);
  EXPECT_EQ(here_.Run("diff -r a/graphs b/graphs").status.code, 0);
  EXPECT_EQ(here_.Run("diff -rq a/graphs c/graphs").status.code, 1);
}

TEST_F(FuzzTest, ReplacesWhatAnEarlierRunKeptAndNothingOfTheUsers) {
  const std::string fuzz = "assay fuzz --backends=reference --keep ";
  here_.Run(fuzz + "--cases=3 --faker=graphs:nodes=1");
  EXPECT_TRUE(std::filesystem::exists(here_ / "assay-out/ulps.tsv"));
  here_.Run("touch assay-out/graphs/notes");
  EXPECT_THAT(here_.Run(fuzz + "assay-out/graphs --cases=1").err,
              HasSubstr("choose another --out"));
  here_.Run(fuzz + "--cases=1");
  EXPECT_THAT(List("assay-out/graphs"), ElementsAre("graph_0", "notes"));
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/ulps.tsv"));

  here_.Run("mkdir -p mine/graphs/graph_0");
  EXPECT_THAT(here_.Run(fuzz + "--cases=1 --out=mine").err, HasSubstr("choose another --out"));
}

TEST_F(FuzzTest, MutatesAUsersCase) {
  here_.AddModel("mine", "g (float[2,3] x) => (float[2,3] y) { e = Softsign(x) y = Asinh(e) }");
  EXPECT_EQ(here_.Run("assay fuzz mine.onnxtxt --backends=reference --cases=20 --keep").status.code,
            0);
  int related = 0;
  for (const auto& [cell, result] : here_.Results())
    related += std::ranges::count(result.facts.operators, "Asinh") > 0;
  EXPECT_GE(related, 10);
  EXPECT_GE(Split(here_.Run("md5sum assay-out/graphs/*/model.onnx | cut -c-32 | sort -u").out, '\n')
                .size(),
            10);
}

TEST_F(FuzzTest, ASweepReportsTheWorstError) {
  const Finished run = here_.Run(
      "assay fuzz --nodes=1 --ops=Abs --dtypes=float32 --backends=llvm_cpu --opt=3 --cases=10");
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(ReadFile(here_ / "assay-out/ulps.tsv"),
              HasSubstr("Abs\tfloat32\tllvm_cpu\tO3\t10\t0.0\t"));
}

TEST(WorstUlps, IsInTheSpacingAtTheExpectedNumber) {
  const auto ulps = [](DType dtype, double actual, double expected) {
    return WorstUlps(Tensor::FromDoubles(dtype, {2}, {7, actual}),
                     Tensor::FromDoubles(dtype, {2}, {7, expected}));
  };
  EXPECT_EQ(ulps(DType::kFloat32, 1 + 0x3p-23, 1), 3);
  EXPECT_EQ(ulps(DType::kFloat16, -1026, -1024), 2);
  EXPECT_EQ(ulps(DType::kFloat16, 0x5p-24, 0), 5);
  EXPECT_EQ(ulps(DType::kFloat32, NAN, NAN), 0);
  EXPECT_EQ(ulps(DType::kFloat32, NAN, 1), INFINITY);
}

TEST_F(FuzzTest, AFakersInvalidGraphIsNoFinding) {
  EXPECT_EQ(Assay("fuzz --faker=planting:untyped=1 --backends=planted --cases=2").status.code, 1);
  EXPECT_THAT(here_.Results().begin()->second.message, HasSubstr("its graph is not valid"));
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/findings"));
}

TEST_F(FuzzTest, RefusesWhatItCannotDoAndKeepsTheEarlierResults) {
  here_.AddModel("bases/a", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
  WriteFile(here_ / "bases/b.onnx", "");
  here_.Run("assay fuzz --backends=reference --cases=2");
  for (const auto& [flags, cause] : {std::pair("--ops=Rellu", "Relu"),
                                     {"--dtypes=flaot32", "float32"},
                                     {"--faker=random", "does not invent"},
                                     {"bases --jobs=1", "b.onnx: the file is empty"},
                                     {"--nodes=0", "--nodes"},
                                     {"--backends=reference,reference", "twice"},
                                     {"--cases=0", "--cases"},
                                     {"--seconds=-1", "--seconds"}}) {
    const Finished run = here_.Run(StrCat("assay fuzz ", flags));
    EXPECT_EQ(run.status.code, 2) << flags;
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(here_.Results().size(), 2) << flags;
  }
}

TEST_F(FuzzTest, FindsNothingInOurOwnBackends) {
  for (const char* size : {"--nodes=10 --cases=60", "--nodes=1 --cases=300"}) {
    const Finished run = here_.Run(StrCat("assay fuzz --backends=llvm_cpu,ascend --jobs=1 ", size));
    EXPECT_EQ(run.status.code, 0) << run.out << run.err;
  }
}

}  // namespace
}  // namespace assay
