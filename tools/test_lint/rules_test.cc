#include "assay/tools/test_lint/rules.h"

#include <gmock/gmock.h>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"

namespace assay {
namespace {

std::string Lint(std::string_view source) {
  std::vector<std::string> found;
  for (const Finding& finding : LintTests(source))
    found.push_back(StrCat(finding.line, " ", finding.rule));
  return StrJoin(found, ", ");
}

TEST(Lint, FindsATestThatCompilesOutsideTheMatrixWithoutSayingWhy) {
  EXPECT_EQ(Lint("namespace a { namespace {\nTEST(A, B) { assay::BuildAndRun(g); }\n}}"),
            "2 outside-matrix");
  EXPECT_EQ(Lint("auto Outer() { return Inner(); }\nauto Inner() { return BuildModel(g); "
                 "}\nTEST_P(A, B) { Outer(); }"),
            "3 outside-matrix");
  EXPECT_EQ(Lint("class F : public Test { void SetUp() override { m = BuildModel(g); } "
                 "};\nTEST_F(F, B) {}"),
            "2 outside-matrix");
  EXPECT_EQ(Lint(R"(TEST(A, B) { OutsideMatrix(""); BuildAndRun(g); })"), "1 outside-matrix");
  EXPECT_EQ(Lint(R"(TEST(A, B) { OutsideMatrix("it is about threads"); BuildAndRun(g); })"), "");
  EXPECT_EQ(Lint("ASSAY_TEST(A, B) { BuildAndRun(g); }\nTEST(A, C) { mine.BuildModel(); }"), "");
}

TEST(Lint, FollowsLambdasAndTheInitialisersOfMembers) {
  EXPECT_EQ(Lint("const auto run = [](auto g) { return BuildAndRun(g); };\nTEST(A, B) { run(g); }"),
            "2 outside-matrix");
  EXPECT_EQ(Lint("const auto m = [] { return BuildModel(g); }();"), "1 static-compile");
  EXPECT_EQ(Lint("struct F : Test { F() : m(BuildModel(g)) {} };\nTEST_F(F, B) {}"),
            "2 outside-matrix");
}

TEST(Lint, FindsARestrictionOnATestOutsideTheMatrix) {
  EXPECT_EQ(Lint("ASSAY_SUITE(F, AllModes(\"level\"));\nASSAY_TEST_F(F, A) {}\nTEST_F(F, B) "
                 "{}\nTEST(G, B) {}"),
            "3 idle-restriction");
  EXPECT_EQ(Lint("TEST(A, B) {\n  Also(\"level\", \"O1\");\n}"), "2 idle-restriction");
  EXPECT_EQ(Lint(R"(TEST(A, B) { ExpandModes({Also("level", "O1")}); })"), "");
}

TEST(Lint, FindsAGraphCompiledOnceForAllModes) {
  EXPECT_EQ(Lint("namespace {\nconst auto kModel = BuildModel(g);\nCompiledModel "
                 "other(BuildModel(g));\n}"),
            "2 static-compile, 3 static-compile");
  EXPECT_EQ(Lint("ASSAY_TEST(A, B) {\n  static auto m = [] { int x; return BuildModel(g); }();\n  "
                 "BuildAndRun(g);\n}"),
            "2 static-compile");
  EXPECT_EQ(Lint("struct F {\n static inline auto m = BuildModel(g);\n static void "
                 "SetUpTestSuite() { BuildModel(g); }\n};"),
            "2 static-compile, 3 static-compile");
  EXPECT_EQ(Lint("CompiledModel BuildModel(const Graph&);\nstatic auto Make() { return "
                 "BuildModel(g); }\nstruct F { auto m = Make(); };"),
            "");
}

TEST(Lint, FindsOneCellLeftFromDebugging) {
  EXPECT_EQ(Lint(R"(ASSAY_TEST(A, B, Only("backend", "llvm_cpu"), Only("level", {"O3"})) {})"),
            "1 one-cell");
  EXPECT_EQ(Lint("ASSAY_SUITE(A, Axes(\"ir\"));\nASSAY_TEST(A, B, Only(\"ir\", \"new\")) {}"),
            "2 one-cell");
  EXPECT_EQ(
      Lint(
          R"(ASSAY_TEST(A, B, Only("backend", "llvm_cpu"), Only("level", "O3", "only O3 fuses")) {})"),
      "");
  EXPECT_EQ(
      Lint(R"(ASSAY_TEST(A, B, Only("backend", "llvm_cpu"), Only("level", {"O2", "O3"})) {})"), "");
}

TEST(Lint, IsNotFooledByCommentsOrStrings) {
  EXPECT_EQ(Lint(R"lint(
    // TEST(A, B) { BuildAndRun(g); } \
       auto m = BuildModel(g);
    /* auto m = BuildModel(g); */
    #define RUN(g) \
      BuildAndRun(g)
    TEST(A, C) { f("\" BuildAndRun(g)", R"x(")" BuildAndRun(g) )x"); }
  )lint"),
            "");
  EXPECT_EQ(Lint(R"lint(TEST(A, B) {
      // OutsideMatrix("no")
      f('"', 1'000, "}//", "OutsideMatrix(\"no\")"); BuildAndRun(g);
    })lint"),
            "1 outside-matrix");
}

TEST(Lint, ReportsOnlyLinesThatExistWhateverTheText) {
  const std::vector<std::string> pieces = {
      "TEST", "ASSAY_TEST", "BuildModel", "static ", "Only", "class ", "assay",
      "(",    ")",          "{",          "}",       ";",    ",",      "\"",
      "R\"",  "=",          ":",          "::",      "\\",   "/*",     "\n"};
  Rng rng(1);
  for (int round = 0; round < 3000; ++round) {
    std::string source;
    for (int i = 0; i < 25; ++i) source += pieces[rng.Int(0, std::ssize(pieces) - 1)];
    for (const Finding& finding : LintTests(source))
      ASSERT_LE(finding.line, std::ranges::count(source, '\n') + 1) << source;
  }
}

}  // namespace
}  // namespace assay
