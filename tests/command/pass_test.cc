// A Python function as the pass under test, and the script that repeats a finding without Assay.
#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

class PythonPass : public TriageFixture {
 protected:
  PythonPass() {
    for (const char* file : {"tests/command/graph_tool.py", "examples/command/numpy_backend.py"})
      here_.Run("cp " + ShellQuote(DataPath(file)) + " .");
    here_.AddModel("sum", "g (float[4] x) => (float[4] y) { s = Softsign(x) y = Sum(x, s) }");
  }

  Finished Run(const std::string& line) const { return here_.Run(WithPython(line)); }
};

TEST_F(PythonPass, IsJudgedByTheOracleAndCounted) {
  const Finished right =
      Run("assay run sum.onnxtxt --passes=command:python=graph_tool.py.simplify");
  EXPECT_EQ(right.status.code, 0) << right.out << right.err;
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("sum__reference_O0", "pass")));
  EXPECT_THAT(right.out, HasSubstr("pass graph_tool.py.simplify changed 1 of 1 graph\n"));

  const Finished idle = Run("assay run sum.onnxtxt --passes=command:python=graph_tool.py.annotate");
  EXPECT_EQ(idle.status.code, 2);
  EXPECT_THAT(idle.err, HasSubstr("no pass changed any graph"));
  EXPECT_THAT(Run("assay summary assay-out").out, HasSubstr("Partly untested"));
  EXPECT_THAT(Run("assay run sum.onnxtxt --passes=command:python=graph_tool.py.missing").err,
              HasSubstr("missing"));
}

TEST_F(PythonPass, MustKeepTheInterfaceAndCanBeAnAxis) {
  Run("assay run sum.onnxtxt "
      "--passes=command:python=graph_tool.py.simplify,command:python=graph_tool.py.rename_output "
      "--axes=pass=graph_tool.py.simplify,graph_tool.py.rename_output");
  const std::map<std::string, Result> results = here_.Results();
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results.begin()->second.message, HasSubstr("its outputs are [result], and were [y]"));
  EXPECT_EQ(results.rbegin()->second.status, Status::kPass);
}

TEST_F(PythonPass, AnAxisRefusesANameThatTwoPassesHave) {
  const Finished run =
      Run("assay run sum.onnxtxt --axes=pass=graph_tool.py.simplify --passes="
          "command:python=graph_tool.py.simplify,command:python=./graph_tool.py.simplify");
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("cannot tell apart"));
}

TEST_F(PythonPass, MayNeitherFixASizeNorLeaveAnUndefinedOperator) {
  here_.AddModel("free", "g (float[N] x) => (float[N] y) { y = Neg(x) }");
  const std::pair<const char*, const char*> faults[] = {
      {"fix_sizes", "it fixes a size of 'x'"},
      {"fix_sizes:args=of=output", "it fixes a size of 'y'"},
      {"call_lost_function", "no function and no plugin defines: local::Neg"}};
  for (const auto& [pass, message] : faults) {
    const Finished run =
        Run(StrCat("assay run free.onnxtxt --triage --passes=command:python=graph_tool.py.", pass));
    EXPECT_EQ(run.status.code, 1) << pass;
    EXPECT_THAT(run.out, HasSubstr(message));
    EXPECT_EQ(Run("$ASSAY_PYTHON assay-out/triage/*/repro.py").status.code, 1) << pass;
  }
}

TEST_F(PythonPass, MayFixASizeThatIsTheOnlyValidOne) {
  here_.AddModel("forced", R"(g (float[N] x) => (float[2] y) <float[1,2] w = {1, 2}> {
    y = MatMul(x, w) })");
  here_.AddModel("free", "g (float[N] x) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }");
  const std::string flags =
      ".onnxtxt --axes=dim.N=1 --passes=command:python=graph_tool.py.fix_sizes";
  EXPECT_THAT(Run("assay run forced" + flags).out, HasSubstr("1 passed, 0 failed"));
  EXPECT_THAT(Run("assay run free" + flags).out, HasSubstr("it fixes a size of 'x'"));
}

TEST_F(PythonPass, IsNotBlamedForWhatTheBackendMakesOfItsResult) {
  here_.AddModel("add", "g (int32[8] a, int32[8] b) => (int32[8] y) { y = Add(a, b) }");
  const Finished run =
      Run("assay run add.onnxtxt --triage --passes=command:python=graph_tool.py.subtract_negated "
          "--backends=buggy --opt=0 --plugins=" +
          ShellQuote(DataPath("tests/triage/many_bugs.so")));
  EXPECT_THAT(List("assay-out/triage"), ElementsAre(testing::StartsWith("buggy-fail-"))) << run.out;
}

TEST_F(PythonPass, AWrongFormIsOneFindingAndALostInnerValueIsNone) {
  here_.AddModel("cases/sum", "g (float[4] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }");
  here_.AddModel("cases/det", "g (float[2,2] x) => (float y) { y = Det(x) }");
  here_.AddModel("cases/deep", R"(g (float[4,4] x) => (float[4,4] y) {
    fused = MatMul(x, x) b = MatMul(fused, x) y = MatMul(b, x) })");
  const Finished run = Run("assay run cases --triage --backends=command:python=" +
                           ShellQuote(DataPath("tests/command/careless_forms.py")));
  EXPECT_THAT(run.out, HasSubstr("1 passed, 2 failed"));
  const Names findings = List("assay-out/triage");
  ASSERT_EQ(findings.size(), 1) << run.out;
  EXPECT_EQ(TriageIn("assay-out/triage/" + findings[0])["error"], "a scalar output has one axis");
}

TEST_F(PythonPass, AWrongFormThatIdentityLacksIsTheOperatorsOwnBug) {
  here_.AddModel("cases/sum", "g (float[4] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }");
  here_.AddModel("cases/det", "g (float[2,2] x) => (float y) { y = Det(x) }");
  const Finished run = Run("RIGHT_IDENTITY=1 assay run cases --triage --backends=command:python=" +
                           ShellQuote(DataPath("tests/command/careless_forms.py")));
  EXPECT_THAT(List("assay-out/triage"), ElementsAre(HasSubstr("-Det-"), HasSubstr("-reductions-")))
      << run.out;
}

TEST_F(PythonPass, AnInvalidResultIsOneFindingWhateverItsNames) {
  here_.AddModel("cases/a", "g (float[1] x) => (float[1] v7) { v7 = Identity(x) }");
  here_.AddModel("cases/b",
                 "g (int32[2,3] x) => (int32[2,3] out) { n = Neg(x) out = Identity(n) }");
  const Finished run =
      Run("assay run cases --triage --passes=command:python=graph_tool.py.drop_identities");
  ASSERT_THAT(List("assay-out/triage"), ElementsAre(HasSubstr("graph_tool-error-Identity-")))
      << run.out;
  EXPECT_THAT(Run("$ASSAY_PYTHON assay-out/triage/*/repro.py").err, HasSubstr("ValidationError"));
}

TEST_F(PythonPass, IsFuzzedAndItsFindingStandsAlone) {
  const Finished run =
      Run("assay fuzz --cases=8 --nodes=3 --ops=Softsign,Sum,Neg --dtypes=float32 "
          "--passes=command:python=$PWD/graph_tool.py.simplify:args=broken=yes");
  const Names findings = List("assay-out/findings");
  ASSERT_THAT(findings, ElementsAre(HasSubstr("graph_tool-fail-Softsign-"))) << run.out << run.err;
  Run("mkdir elsewhere && mv assay-out/findings/* elsewhere/finding");
  EXPECT_THAT(
      ReadFile(here_ / "elsewhere/finding/issue.md"),
      AllOf(HasSubstr("# `graph_tool.py.simplify` gives a wrong result: `Softsign`"),
            HasSubstr("After the passes"), HasSubstr("= Tanh"), Not(HasSubstr(here_ / ""))));
  EXPECT_THAT(Run("cd elsewhere && $ASSAY_PYTHON finding/repro.py").err,
              HasSubstr("AssertionError"));
  const Finished mended = Run(
      "cd elsewhere/finding && sed -i s/Tanh/Softsign/ repro_tool.py && $ASSAY_PYTHON -B repro.py");
  EXPECT_EQ(mended.status.code, 0) << mended.err;
}

TEST_F(PythonPass, ABackendsFindingHasAScriptToo) {
  Run("assay fuzz --backends=command:python=numpy_backend.py --ops=Abs,Add,Neg --cases=20");
  ASSERT_FALSE(List("assay-out/findings").empty());
  const std::string folder = "assay-out/findings/" + List("assay-out/findings")[0];
  EXPECT_THAT(Run("$ASSAY_PYTHON " + folder + "/repro.py").err, HasSubstr("AssertionError"));
  // The outputs for other runners do not take the oracle's place.
  Run("assay run --backends=reference --out=again " + folder + "/reduced");
  EXPECT_EQ(here_.Results("again").begin()->second.judged_by, "oracle");
}

}  // namespace
}  // namespace assay
