// Tests that fail on purpose, for matrix_test.cc to read the output of.
#include "assay/assay.h"

namespace assay {
namespace {

ASSAY_TEST(Sample, IsWrong) {
  const RunResult run =
      BuildAndRun(FakeNode("Abs", {F32({2})}), {.inputs = {{"x0", TensorOf(F32({2}), {-1, 2})}}});
  EXPECT_THAT(run, MatchesReference(FakeNode("Neg", {F32({2})})));
}

ASSAY_TEST(Typo, NeverRuns, Also("level", "O4")) { FAIL() << "its body ran"; }

ASSAY_SUITE(Nobody, AllModes("level"));

}  // namespace
}  // namespace assay
