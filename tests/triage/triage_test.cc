#include <csignal>
#include <filesystem>

#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class TriageTest : public TriageFixture {
 protected:
  // The planted pattern is at nodes 12 and 13, and again at 22 and 23.
  void SetUp() override {
    std::string body;
    for (int i = 1; i <= 30; ++i) {
      const char* op = i == 12 || i == 22 ? "Exp" : i == 13 || i == 23 ? "Neg" : "Sin";
      body += StrCat("t", i, " = ", op, "(t", i - 1, ") ");
    }
    here_.AddModel("chain", "g (float[5,7] t0) => (float[5,7] t30) { " + body + "}");
  }
};

class EachKind : public TriageTest, public ::testing::WithParamInterface<Names> {};

TEST_P(EachKind, IsLocatedReducedAndBlamed) {
  const Finished run = Assay("triage chain.onnxtxt --backends=planted:fault=" + GetParam()[0]);
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  const nlohmann::json triage = TriageIn();
  EXPECT_EQ(triage["status"], GetParam()[1]);
  EXPECT_EQ(triage["fails_at"], std::vector({1, 3}));
  EXPECT_EQ(triage["blame"], Names{"match"});
  EXPECT_EQ(triage["also_cured_by"], std::vector<Names>({Names{"fuse", "fuse-again"}}));
  EXPECT_EQ(triage["first_wrong_node"], "Neg -> 't13', node 13 of 30");
  EXPECT_EQ(triage["nodes_before"], 30);
  EXPECT_EQ(triage["nodes_after"], 2);
  EXPECT_EQ(triage["finished"], true);
  EXPECT_THAT(ReadFile(here_ / "assay-out/summary.md"), HasSubstr("] {1, 1, 1}"));
  EXPECT_EQ(Rerun().status.code, 1);
  EXPECT_EQ(here_.Statuses("assay-out/rerun").at("reduced__planted_O3"), GetParam()[1]);
  EXPECT_EQ(Assay("run assay-out/reduced --backends=planted --skip_passes=match").status.code, 0);
}

INSTANTIATE_TEST_SUITE_P(Triage, EachKind,
                         ::testing::Values(Names{"wrong", "fail"}, Names{"error", "error"},
                                           Names{"crash", "crash"}),
                         [](const auto& info) { return info.param[0]; });

TEST_F(TriageTest, AHangIsReducedAndBlamed) {
  here_.AddModel("hangs", "g (float[3] x) => (float[3] y) { e = Exp(x) n = Neg(e) y = Sin(n) }");
  Assay("triage hangs.onnxtxt --backends=planted:fault=hang --opt=1 --timeout=2");
  EXPECT_EQ(TriageIn()["status"], "timeout");
  EXPECT_EQ(TriageIn()["blame"], Names{"match"});
  EXPECT_EQ(TriageIn()["nodes_after"], 2);
}

TEST_F(TriageTest, KnownBugsGetTheirBlameAndTheirSize) {
  for (const auto& known : nlohmann::json::parse(ReadFile(DataPath("tests/cases/manifest.json")))) {
    if (known["group"] != "bugs") continue;
    const std::string name = known["name"];
    SCOPED_TRACE(name);
    const std::string folder = ShellQuote(DataPath("tests/cases/bugs/" + name));
    ASSERT_EQ(Assay("triage --backends=onnxruntime --opt=3 " + folder).status.code, 0);
    const nlohmann::json triage = TriageIn();
    EXPECT_EQ(triage["blame"], known["blame"]);
    EXPECT_EQ(triage["also_cured_by"].size(), known["also_cured_by"].size());
    EXPECT_EQ(triage["fails_at"].size(), known["fails_at"].size());
    EXPECT_LE(triage["nodes_after"], known["min_nodes"]);
    if (name.ends_with("_buried")) {
      EXPECT_EQ(triage["nodes_after"], known["min_nodes"]);
    }
    EXPECT_EQ(Rerun().status.code, 1);
  }
}

TEST_F(TriageTest, ACaseThatPassesIsNotTriaged) {
  const Finished run = Assay("triage chain.onnxtxt --backends=planted --opt=0");
  EXPECT_EQ(run.status.code, 1);
  EXPECT_THAT(run.out, HasSubstr("pass chain__planted_O0"));
  EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out"));
}

TEST_F(TriageTest, APassOfTheRunCanBeToBlame) {
  Assay("triage chain.onnxtxt --backends=reference --passes=eliminate-dead-code,bad-fusion");
  EXPECT_EQ(TriageIn()["blame"], Names{"passes:bad-fusion"});
  EXPECT_EQ(TriageIn()["nodes_after"], 2);
}

TEST_F(TriageTest, NodesInTheMiddleAndConditionsGo) {
  here_.AddModel("branch", R"(g (bool c, float[4] x) => (float[4] y) {
    e = Exp(x)
    n = Neg(e)
    y = If(c) <then_branch = a() => (float[4] p) { p = Sin(n) },
               else_branch = b() => (float[4] q) { q = Sin(n) }> })");
  Assay("triage branch.onnxtxt --backends=planted");
  EXPECT_EQ(TriageIn()["operators"], Names({"Exp", "Neg"}));
}

TEST_F(TriageTest, TheFirstPatternIsFoundThoughItsNodesAreFarApart) {
  std::string body = "e = Exp(x) ";
  for (int i = 1; i <= 20; ++i) body += StrCat("t", i, " = Sin(t", i - 1, ") ");
  here_.AddModel("far", "g (float[4] x, float[4] t0) => (float[4] first, float[4] second) { " +
                            body + "first = Neg(e) f = Exp(t20) second = Neg(f) }");
  Assay("triage far.onnxtxt --backends=planted");
  EXPECT_EQ(TriageIn()["first_wrong_node"], "Neg -> 'first', node 22 of 24");
  EXPECT_EQ(TriageIn()["nodes_after"], 2);
}

TEST_F(TriageTest, AnErrorIsBlamedThoughTheOracleLacksAnOperator) {
  WriteFile(here_ / "custom.onnxtxt",
            R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
    g (double[4] x, float[2,2] z) => (double[4] y, float[2,2] w) <double low = {0.5}> {
      r = Relu(x) y = Clip(r, low) w = com.microsoft.Inverse(z) })");
  Assay("triage custom.onnxtxt --backends=onnxruntime");
  EXPECT_EQ(TriageIn()["blame"], Names{"FuseReluClip"});
  EXPECT_EQ(TriageIn()["nodes_after"], 2);
}

TEST_F(TriageTest, SeveralBugsOfOneCaseAreToldApart) {
  const std::string passes = R"(t = Transpose<perm = [0, 1]>(a) g = Gemm(t, a)
    n = Abs(x) m = Neg(n) p = Pad(m, pads) y = MaxPool<kernel_shape = [2]>(p))";
  // ONNX Runtime does not fuse these at later opsets.
  const std::string head =
      "<ir_version: 8, opset_import: [\"\": 17]> g (float[3,3] a, float[1,1,4] x) => (float[3,3] "
      "g, float[1,1,5] y";
  const std::string pads = "int64[6] pads = {0,0,1,0,0,1}";
  WriteFile(here_ / "two.onnxtxt", StrCat(head, ") <", pads, "> { ", passes, " }"));
  Assay("triage two.onnxtxt --backends=onnxruntime");
  EXPECT_EQ(TriageIn()["blame"], Names({"GemmTransposeFusion", "Pad_Fusion"}));
  EXPECT_EQ(TriageIn()["operators"], Names({"Gemm", "Transpose"}));
  EXPECT_THAT(TriageIn()["notes"].dump(), HasSubstr("original graph fails too"));

  WriteFile(here_ / "three.onnxtxt",
            StrCat(head, ", int64[2] s) <", pads, ", int64[2] i = {3000000000, 3000000000}> { ",
                   passes, " s = Sign(i) }"));
  Assay("run three.onnxtxt --backends=onnxruntime --triage");
  EXPECT_THAT(List("assay-out/triage"), ElementsAre(HasSubstr("GemmTransposeFusion"),
                                                    HasSubstr("Pad_Fusion"), HasSubstr("Sign")));
}

TEST_F(TriageTest, WhatDoesNotRepeatIsNotBlamed) {
  EXPECT_EQ(Assay("triage chain.onnxtxt --backends=planted:fault=once").status.code, 0);
  EXPECT_EQ(TriageIn()["blame_known"], false);
  EXPECT_THAT(TriageIn()["notes"][0], HasSubstr("does not fail in the same way twice"));
}

TEST_F(TriageTest, WrongStoredOutputsAreNamed) {
  here_.AddModel("one", "g (float[4] x) => (float[4] y) { e = Exp(x) y = Neg(e) }");
  Assay("run one.onnxtxt --backends=planted --out=first");
  here_.Run("cd first/failures/*/test_data_set_0 && mv actual_0.pb output_0.pb");
  EXPECT_EQ(Assay("triage first/failures/* --backends=reference").status.code, 0);
  EXPECT_THAT(TriageIn()["notes"][0], HasSubstr("look at the stored outputs"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/summary.md"), HasSubstr("differs from the stored"));
  EXPECT_EQ(Rerun().status.code, 1);
}

TEST_F(TriageTest, AWrongLayerBehindRightOutputsIsTriagedAndCanBeExpected) {
  std::string body = "[bad] s = Sign(large) z = Mul(s, zero) ";
  for (int i = 1; i <= 80; ++i) body += StrCat("t", i, " = Sin(t", i - 1, ") ");
  here_.AddModel("hidden",
                 "g (float[8] t0, int64[2] i) => (float[8] t80, int64[2] z) <int64[2] far = "
                 "{3000000000, 3000000000}> { zero = Sub(i, i) large = Add(zero, far) " +
                     body + "}");
  const std::string words = "hidden.onnxtxt --backends=onnxruntime --opt=0";
  ASSERT_EQ(Assay("triage " + words).status.code, 0);
  EXPECT_EQ(TriageIn()["first_wrong_node"], "Sign 'bad', node 3 of 84");
  EXPECT_EQ(TriageIn()["operators"], Names{"Sign"});

  ASSERT_EQ(Assay("run --out=ran " + words).status.code, 1);
  EXPECT_EQ(here_.Results("ran").begin()->second.wrong_value, "s");
  EXPECT_THAT(here_.Run("assay expect ran | tee known.toml").out, HasSubstr("message = \"'bad'\""));
  EXPECT_EQ(Assay("run --out=ran --seed=5 --expect=known.toml " + words).status.code, 0);
}

TEST_F(TriageTest, RoundingIsNoBug) {
  for (const char* tolerance : {"--rtol=0 --atol=0", "--checkers=values:ulps=0"}) {
    const std::string words = StrCat("chain.onnxtxt --backends=onnxruntime --opt=0 ", tolerance);
    const Finished triage = Assay("triage --out=none " + words);
    EXPECT_EQ(triage.status.code, 1) << triage.out << triage.err;
    EXPECT_THAT(triage.out, HasSubstr("rounding explains the difference"));
    EXPECT_FALSE(std::filesystem::exists(here_ / "none"));
    const Finished run = Assay("run --triage " + words);
    EXPECT_EQ(run.status.code, 1);
    EXPECT_THAT(run.out, HasSubstr("\n0 causes"));
  }
}

TEST_F(TriageTest, ATightToleranceDoesNotLeadFromABugToRounding) {
  here_.AddModel("both", R"(g (float[64] x, int64[2] i) => (float[64] y, int64[2] s)
    <int64[2] large = {3000000000, 3000000000}> {
      a = Sin(x) b = Exp(a) y = Tanh(b) z = Sub(i, i) j = Add(z, large) s = Sign(j) })");
  Assay("triage both.onnxtxt --backends=onnxruntime --opt=0 --rtol=0 --atol=0");
  EXPECT_EQ(TriageIn()["operators"], Names{"Sign"});
  EXPECT_THAT(TriageIn()["notes"].dump(), Not(HasSubstr("original graph fails too")));
}

TEST_F(TriageTest, ABudgetKeepsTheBestSoFar) {
  EXPECT_EQ(Assay("triage chain.onnxtxt --backends=planted:fault=slow --seconds=0.5").status.code,
            0);
  EXPECT_EQ(TriageIn()["finished"], false);
  EXPECT_THAT(TriageIn()["notes"][0], HasSubstr("budget ran out"));
  EXPECT_EQ(Rerun().status.code, 1);
}

TEST_F(TriageTest, AKillLeavesAFailingCase) {
  const auto process = here_.Start(
      "exec assay triage chain.onnxtxt --backends=planted:fault=slow "
      "--plugins=" +
      ShellQuote(DataPath("tests/triage/planted.so")));
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(here_ / "assay-out/summary.md"); }));
  process->Signal(SIGKILL);
  process->Wait();
  EXPECT_EQ(Rerun().status.code, 1);
}

TEST_F(TriageTest, RefusesWhatItCannotDoAndLosesNothing) {
  const auto refusal = [&](const std::string& words) {
    const Finished run = Assay("triage --backends=planted " + words);
    EXPECT_EQ(run.status.code, 2) << words;
    return run.err;
  };
  here_.Run(
      "cp chain.onnxtxt other.onnxtxt; echo nonsense >bad.onnxtxt; mkdir mine; "
      "echo notes >mine/summary.md");
  EXPECT_THAT(refusal("chain.onnxtxt other.onnxtxt"), HasSubstr("takes one case"));
  EXPECT_THAT(refusal("bad.onnxtxt"), HasSubstr("bad.onnxtxt: not ONNX text"));
  EXPECT_THAT(refusal("chain.onnxtxt --out=mine"), HasSubstr("holds 'summary.md'"));
  EXPECT_EQ(ReadFile(here_ / "mine/summary.md"), "notes\n");
  Assay("triage chain.onnxtxt --backends=planted --out=done");
  EXPECT_THAT(refusal("done/reduced --out=done"), HasSubstr("would remove the case"));
  WriteFile(here_ / "done/reduced/notes.txt", "mine");
  Assay("triage other.onnxtxt --backends=planted --out=done");
  EXPECT_EQ(ReadFile(here_ / "done/reduced/notes.txt"), "mine");
  here_.AddModel("lacks", "g (float[4] x) => (float[4] y) { y = my.Op(x) }");
  EXPECT_THAT(refusal("lacks.onnxtxt"), HasSubstr("no cell reached a verdict"));
}

TEST_F(TriageTest, NamesStayText) {
  here_.AddModel("a```$(touch pwned)", R"(g (float[4] "x```)onnx\"") => (float[4] y) {
    e = Exp("x```)onnx\"") y = Neg(e) })");
  ASSERT_EQ(Assay("triage a*.onnxtxt --backends=planted --out='$(touch pwned)'").status.code, 0);
  EXPECT_THAT(ReadFile(here_ / "$(touch pwned)/summary.md"), HasSubstr("\n````\n"));
  EXPECT_THAT(ReadFile(here_ / "$(touch pwned)/reduced_test.cc"), Not(HasSubstr("```")));
  EXPECT_EQ(Rerun("$(touch pwned)").status.code, 1);
  EXPECT_FALSE(std::filesystem::exists(here_ / "pwned"));
}

TEST_F(TriageTest, ARunTriagesEachCauseOnce) {
  here_.AddModel("short", "g (float[4] x) => (float[4] y) { e = Exp(x) y = Neg(e) }");
  const Finished run = Assay("run . --backends=planted --opt=0,1,3 --triage --out=.out");
  EXPECT_EQ(run.status.code, 1);
  const Names causes = List(".out/triage");
  ASSERT_THAT(causes, ElementsAre(HasSubstr("planted-fail-match-"))) << run.out;
  EXPECT_EQ(TriageIn(".out/triage/" + causes[0])["occurrences"], 4);
  Assay("run . --backends=planted --opt=0 --out=.out");
  EXPECT_FALSE(std::filesystem::exists(here_ / ".out/triage"));
}

// They may choose between two compilers.
TEST_F(TriageTest, OptionsOnAnAxisKeepCausesApart) {
  Assay("run chain.onnxtxt --backends=planted --opt=3 --axes=option.fault=one,other --triage");
  EXPECT_THAT(List("assay-out/triage"),
              ElementsAre(HasSubstr("planted-fail-match-"), HasSubstr("planted-fail-match-")));
}

TEST_F(TriageTest, TheGeneratedTestsCompileAndFail) {
  const Finished run =
      here_.Run(StrCat("cd ", ShellQuote(DataPath(".")),
                       " && env -i TEST_SRCDIR=\"$TEST_SRCDIR\" tests/triage/generated_sample"));
  EXPECT_THAT(run.out, HasSubstr("2 FAILED TESTS"));
  EXPECT_THAT(run.out, HasSubstr("expected 0, actual -1"));
  EXPECT_THAT(run.out, HasSubstr("wrong"));
  EXPECT_THAT(run.out, Not(HasSubstr("exception")));
}

}  // namespace
}  // namespace assay
