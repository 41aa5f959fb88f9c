// `assay run` on a program that has the kit.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Pair;

class KitProgram : public ::testing::Test {
 protected:
  Finished Run(const std::string& flags) const {
    return here_.Run(StrCat("assay run ", program_, " ", flags));
  }

  const std::string program_ = ShellQuote(DataPath("tests/programs/kit_sample"));
  Workspace here_;
};

TEST_F(KitProgram, HasItsModesAsAxes) {
  const Finished run = Run("--filter='Matrix.*' --backends=ascend --opt=3");
  EXPECT_EQ(run.status.code, 0) << run.err;
  const auto results = here_.Results();
  ASSERT_THAT(results,
              ElementsAre(Key("Matrix.Unary__ascend_O3_Abs"), Key("Matrix.Unary__ascend_O3_Neg")));
  const Result& result = results.begin()->second;
  EXPECT_EQ(result.case_name, "Matrix.Unary");
  EXPECT_EQ(result.cell.mode.backend.name, "ascend");
  EXPECT_EQ(result.cell.mode.level, 3);
  EXPECT_THAT(result.cell.mode.axes, ElementsAre(AxisValue{"op", "Abs"}));
  EXPECT_THAT(result.facts.operators, ElementsAre("Abs"));
  EXPECT_TRUE(result.simulated);
  EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"),
              HasSubstr(R"(<property name="owner" value="a &amp; b"/>)"));

  EXPECT_EQ(Run("--filter='Matrix.*' --backends=ascend --require-hardware").status.code, 1);
}

TEST_F(KitProgram, SaysWhereATestCrashed) {
  Run("--filter='Crash.*'");
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("Crash.AtO3__llvm_cpu_O0", "pass"),
                                            Pair("Crash.AtO3__llvm_cpu_O3", "crash"),
                                            Pair("Crash.InASweep", "crash")));
  const char* injected = "the sweep fails call 1 of 2, fopen";
  EXPECT_THAT(here_.Results().at("Crash.InASweep").message, HasSubstr(injected));
  EXPECT_THAT(here_.Run(program_ + " --gtest_filter=Crash.InASweep").err, HasSubstr(injected));
}

TEST_F(KitProgram, KnowsTheFailuresThatItsSourceExpects) {
  Run("--filter='*nown.*'");
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("Known.AtO3__llvm_cpu_O0", "pass"),
                          Pair("Known.AtO3__llvm_cpu_O3", "xfail"), Pair("Known.Throws", "xfail"),
                          Pair("Known.Twice", "xfail"), Pair("Unknown.FailsOtherwise", "fail"),
                          Pair("Unknown.HasATypo", "fail"), Pair("Unknown.IsFixed", "xpass")));
  EXPECT_EQ(here_.Results().at("Known.Throws").reason, "bug 8");

  EXPECT_EQ(here_.Run(program_ + " --gtest_filter='Known.*'").status.code, 0);
  for (const char* test : {"Unknown.IsFixed", "Unknown.FailsOtherwise"})
    EXPECT_EQ(here_.Run(StrCat(program_, " --gtest_filter=", test)).status.code, 1) << test;
}

TEST_F(KitProgram, HasItsWrongValuesTriaged) {
  const Finished run = Run(StrCat("--filter='Wrong.*' --triage --plugins=",
                                  ShellQuote(DataPath("tests/cli/faulty.so"))));
  EXPECT_EQ(run.status.code, 1);
  EXPECT_THAT(
      run.out,
      AllOf(HasSubstr("blame:            Pad_Fusion"), HasSubstr("from 4 to 2 nodes"),
            HasSubstr("blame:            passes:drop-sign"), HasSubstr("not triaged: 1 test ")));
  EXPECT_THAT(here_.Results().at("Wrong.ButNotInItsValues").saved_options, IsEmpty());
}

}  // namespace
}  // namespace assay
