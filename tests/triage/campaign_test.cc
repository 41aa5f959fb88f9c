// One finding for one bug, and campaigns that know their findings and what their tool refuses.
#include <filesystem>

#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

class Campaign : public TriageFixture {
 protected:
  Finished Buggy(const std::string& words, const std::string& options = "") const {
    return here_.Run(StrCat("assay ", words, " --backends=buggy", options,
                            " --plugins=", ShellQuote(DataPath("tests/triage/many_bugs.so"))));
  }
  Names NeedsIn(const std::string& folder = "assay-out/findings") const {
    Names needs;
    for (const std::string& id : List(folder))
      needs.push_back(TriageIn(folder + "/" + id)["needs"]);
    return needs;
  }
  int Count(Status status, int first_graph = 0, const std::string& out = "assay-out") const {
    int count = 0;
    for (const auto& [cell, result] : here_.Results(out))
      count += result.status == status && std::stoi(result.case_name.substr(6)) >= first_graph;
    return count;
  }
};

TEST_F(Campaign, EachBugOfAKernelIsOneFinding) {
  const Finished run =
      Buggy("fuzz --opt=0 --nodes=3 --cases=120 --ops=LeakyRelu,CumSum,Round,Sub,Tile,Trilu,Abs");
  EXPECT_THAT(NeedsIn(), UnorderedElementsAre("LeakyRelu alpha", "CumSum exclusive", "Round",
                                              "Sub integer", "Tile", "Trilu k"))
      << run.out;
}

TEST_F(Campaign, TwoBugsOfOnePassAreTwoFindingsWhoseIdsDependOnNothingElse) {
  here_.AddModel("a/one", "g (float[2,2] x) => (float[2,2] y) { s = Sigmoid(x) y = Mul(x, s) }");
  here_.AddModel("a/other",
                 "g (float[2,2] x) => (float[2,2] y) { m = MatMul(x, x) y = Add(m, x) }");
  here_.AddModel("b/both", R"(g (double[3,5] p, double[5,5] q) => (double[3,5] r) {
    e = Cos(p) f = Sigmoid(e) g = Mul(f, p) h = MatMul(g, q) r = Add(p, h) })");
  Buggy("run a --opt=1 --triage --out=first");
  Buggy("run b --opt=1 --triage --out=second", ":first=11");
  EXPECT_THAT(NeedsIn("first/triage"), UnorderedElementsAre("Mul & Sigmoid", "Add & MatMul"));
  EXPECT_EQ(List("first/triage"), List("second/triage"));
}

TEST_F(Campaign, AnErrorDoesNotSlipIntoAnotherWithItsFirstLine) {
  here_.AddModel("two", R"(g (float[2,2] x) => (float[2,4] y) <int64 k = {1}, int64[2] n = {1, 2}> {
    t = Trilu(x, k) y = Tile(t, n) })");
  Buggy("run two.onnxtxt --opt=0 --triage");
  EXPECT_THAT(NeedsIn("assay-out/triage"), UnorderedElementsAre("Tile", "Trilu k"));
}

TEST_F(Campaign, ABugThatManyOperatorsOrTypesShowIsOneFinding) {
  const struct {
    int bug;
    Names graphs;
    std::string needs;
  } examples[] = {{34,
                   {"(float[2] x) => (float[2] y, float[2] z) { y = Tan(x) z = Tan(x) }",
                    "(float[2] x) => (float[2] y) { a = Exp(x) b = Exp(x) y = Sub(a, b) }"},
                   ""},
                  {35,
                   {"(float[2] x) => (float[2] y) { y = Cast<to = 1>(x) }",
                    "(float[2,3] x) => (float[2,3] y) { y = Flatten(x) }"},
                   "Identity"},
                  {36,
                   {"(float[N] x) => (float[N] y) { y = Sum(x, x) }",
                    "(double[N] x) => (double[N] y) { y = Sum(x, x) }"},
                   "Sum symbolic"},
                  {37,
                   {"(float[1,1,4,4] x) => (float[1,1,3,3] y, int64[1,1,3,3] i) { "
                    "y, i = MaxPool<kernel_shape = [2, 2]>(x) }"},
                   "MaxPool Indices"},
                  {40,
                   {"(int32[2] x) => (int16[2] y) { y = Cast<to = 5>(x) }",
                    "(int16[2] x) => (int16[2] y) { y = Abs(x) }"},
                   "int16"}};
  for (const auto& [bug, graphs, needs] : examples) {
    for (size_t i = 0; i < graphs.size(); ++i)
      here_.AddModel(StrCat(bug, "/g", i), "g " + graphs[i]);
    const Finished run =
        Buggy(StrCat("run ", bug, " --opt=0 --triage"), StrCat(":first=", bug, ":last=", bug));
    EXPECT_THAT(NeedsIn("assay-out/triage"), ElementsAre(needs)) << run.out;
  }
}

TEST_F(Campaign, AnErrorThatFollowsFromAWrongShapeIsThatFinding) {
  const Finished run =
      Buggy("fuzz --opt=0 --nodes=3 --cases=120 --ops=ReduceMax,Gemm --dtypes=float32",
            ":first=38:last=38");
  EXPECT_GT(Count(Status::kError), 0);
  EXPECT_THAT(NeedsIn(), ElementsAre("ReduceMax keepdims")) << run.out;
}

TEST_F(Campaign, AWrongShapeHidesNoErrorOfAFusion) {
  const Finished run =
      Buggy("fuzz --opt=0 --nodes=3 --cases=40 --ops=ReduceMax,Abs --dtypes=float32",
            ":first=38:last=39");
  ASSERT_GT(Count(Status::kError), 0);
  for (const auto& [cell, result] : here_.Results()) {
    if (result.status != Status::kError) continue;
    EXPECT_THAT(result.message, HasSubstr("findings/buggy-error-Abs-ReduceMax"));
  }
}

TEST_F(Campaign, ABugOfIdentityDoesNotTakeThePlaceOfAnother) {
  here_.AddModel("sub", "g (float[4] a, float[4] b) => (float[4] y) { y = Sub(a, b) }");
  Buggy("run sub.onnxtxt --opt=0 --triage", ":first=41:last=42");
  EXPECT_THAT(NeedsIn("assay-out/triage"), ElementsAre("Sub"));
}

TEST_F(Campaign, ABugInsideALoopIsThatOfItsOperator) {
  here_.AddModel("cases/loop", R"(g (float[3] a) => (float[3] y) <bool c = {1}, int64 n = {2}> {
    y = Loop(n, c, a) <body = b (int64 i, bool k, float[3] s) => (bool k2, float[3] s2) {
      k2 = Identity(k) e = Exp(s) r = Round(e) s2 = Sin(r) }> })");
  here_.AddModel("cases/scan", R"(g (float[8] a, float[2,8] x) => (float[8] y) {
    y = Scan(a, x) <num_scan_inputs = 1, body = b (float[8] s, float[8] item) => (float[8] s2) {
      e = Exp(item) r = Round(e) s2 = Add(r, s) }> })");
  Buggy("run cases --opt=0 --triage");
  EXPECT_THAT(NeedsIn("assay-out/triage"), ElementsAre("Round"));
}

TEST_F(Campaign, KnownFindingsPassUntilThereIsANewOneAndSayWhenTheyAreFixed) {
  const std::string fuzz = "fuzz --opt=0 --nodes=2 --cases=70 --ops=CumSum,Round,Abs";
  ASSERT_EQ(Buggy(fuzz).status.code, 1);
  const std::string known = here_.Run("assay expect assay-out | tee known.toml").out;
  const int failed = Count(Status::kFail);

  const Finished unsteered = Buggy(fuzz + " --expect=known.toml --steer=false");
  EXPECT_EQ(unsteered.status.code, 0) << unsteered.out;
  EXPECT_EQ(Count(Status::kXfail), failed);
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out/findings"));
  EXPECT_EQ(here_.Run("assay expect assay-out").out, known);

  EXPECT_EQ(Buggy(fuzz + " --expect=known.toml").status.code, 0);
  EXPECT_LE(Count(Status::kXfail), 1);

  EXPECT_EQ(Buggy(fuzz + " --expect=known.toml", ":last=21").status.code, 1);
  EXPECT_THAT(NeedsIn(), ElementsAre("CumSum reverse"));
  for (const auto& [cell, result] : here_.Results()) {
    if (result.status != Status::kFail) continue;
    EXPECT_EQ(here_.Run(result.rerun).status.code, 1) << result.rerun;
    EXPECT_EQ(here_.Results("assay-out/rerun").at(cell).facts.operators, result.facts.operators);
    break;
  }

  const Finished fixed = Buggy(fuzz + " --expect=known.toml", ":first=5");
  EXPECT_EQ(fixed.status.code, 0);
  EXPECT_THAT(fixed.out, AllOf(HasSubstr("fixed: buggy-fail-CumSum-"),
                               Not(HasSubstr("fixed: buggy-fail-Round"))));
  EXPECT_THAT(here_.Run("assay expect assay-out").out,
              AllOf(HasSubstr("Round"), Not(HasSubstr("CumSum"))));
}

TEST_F(Campaign, AKnownFindingHidesNeitherAnotherTypesBugNorWhatItsOwnCaseBecomes) {
  const std::string fuzz = "fuzz --nodes=1 --cases=12 --dtypes=float32,float64 ";
  Buggy(fuzz + "--opt=0,1 --ops=Floor", ":first=31:last=31");
  EXPECT_THAT(NeedsIn(), ElementsAre("Floor float32"));
  here_.Run("assay expect assay-out > known.toml");
  const std::string next = fuzz + "--opt=0 --expect=known.toml --ops=";
  EXPECT_EQ(Buggy(next + "Floor", ":first=31:last=32").status.code, 1);
  const Finished worse = Buggy(next + "Abs", ":first=33:last=33");
  EXPECT_EQ(worse.status.code, 1);
  EXPECT_THAT(List("assay-out/findings"), ElementsAre(HasSubstr("buggy-error-Floor"))) << worse.out;
  EXPECT_THAT(Buggy(next + "Abs", ":last=0").out, HasSubstr("fixed: buggy-fail-Floor"));
}

TEST_F(Campaign, ALooserArithmeticIsOneFindingThatNamesIt) {
  const Finished run =
      Buggy("fuzz --opt=0 --nodes=2 --cases=20 --ops=Exp,Mul,Tanh,Sigmoid --dtypes=float32",
            ":last=0:halves=1");
  const Names findings = List("assay-out/findings");
  ASSERT_EQ(findings.size(), 1) << run.out;
  EXPECT_EQ(TriageIn("assay-out/findings/" + findings[0])["arithmetic"], "float32=float16");
}

TEST_F(Campaign, LearnsWhatTheToolRefusesWithAnyNumberOfJobs) {
  WriteFile(here_ / "rules.toml", R"(format_version = 1
    [[rule]]
    cells = "*"
    status = "error"
    any_message = ["is missing", "is not implemented"]
    treat_as = "unsupported"
    reason = "it says so itself")");
  const std::string fuzz =
      "fuzz --opt=0 --nodes=3 --cases=125 --keep --expect=rules.toml "
      "--ops=Abs,Neg,Softsign,Sigmoid --dtypes=float32,float16 ";
  const Finished run = Buggy(fuzz + "--jobs=1", ":last=0:lacks=1");
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_EQ(ReadFile(here_ / "assay-out/refused.txt"), "Sigmoid\nSoftsign\nfloat16\n");
  EXPECT_GT(Count(Status::kUnsupported), 32);
  EXPECT_EQ(Count(Status::kUnsupported, 64), 0);
  EXPECT_THAT(ReadFile(here_ / "assay-out/coverage.tsv"),
              ::testing::ContainsRegex("\nSoftsign\toperator\t\t[1-9][0-9]*\t0\n"));

  Buggy(fuzz + "--jobs=3 --out=again", ":last=0:lacks=1");
  EXPECT_EQ(here_.Run("diff -r assay-out/graphs again/graphs").status.code, 0);
  Buggy(fuzz + "--cases=30 --learn-from=assay-out --out=later", ":last=0:lacks=1");
  EXPECT_EQ(Count(Status::kPass, 0, "later"), 30);
}

TEST_F(Campaign, AvoidsWhatItIsToldTo) {
  const Finished run = here_.Run(
      "assay fuzz --backends=reference --cases=40 --ops=Gemm,Cast,Relu --dtypes=float32,int32 "
      "--avoid='Relu,Gemm transB,opset<13'");
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(ReadFile(here_ / "assay-out/coverage.tsv"),
              AllOf(HasSubstr("Gemm\toption\ttransA"), HasSubstr("Cast\ttype\tint32"),
                    Not(HasSubstr("transB")), Not(HasSubstr("Relu")),
                    Not(HasSubstr("Cast\ttype\tfloat16"))));
  for (const auto& [cell, result] : here_.Results()) EXPECT_GE(result.facts.opset, 13);
  EXPECT_THAT(here_.Run("assay fuzz --avoid='Gemm tranB'").err, HasSubstr("transB"));
}

}  // namespace
}  // namespace assay
