// A C++ test does not pass on faked inputs that make the output one constant.
#include "assay/assay.h"
#include "assay/base/expect_error.h"

namespace assay {
namespace {

Graph FarRelu() {
  return ParseGraph("g (float[64] x) => (y) <float c = {50}> { d = Sub(x, c) y = Relu(d) }");
}

TEST(MatchesReference, ThrowsIfFakedInputsMakeTheOutputConstant) {
  OutsideMatrix("it is about the faker, which is the same in every cell");
  EXPECT_ERROR(MatchesReference().Matches(BuildAndRun(FarRelu())), kInvalidInput,
               "output 'y' all 0");
}

TEST(MatchesReference, TakesTheInputsThatATestGives) {
  OutsideMatrix("it is about the faker, which is the same in every cell");
  EXPECT_THAT(BuildAndRun(FarRelu(), {.inputs = {{"x", FakeTensor(F32({64}))}}}),
              MatchesReference());
}

TEST(MatchesReference, TakesAnOutputThatIsConstantByChanceOrForAnyInputs) {
  OutsideMatrix("it is about the faker, which is the same in every cell");
  EXPECT_THAT(
      BuildAndRun(ParseGraph("g (float[4] x) => (y) { a = Abs(x) n = Neg(a) y = Relu(n) }")),
      MatchesReference());
  EXPECT_THAT(BuildAndRun(ParseGraph("g (float a, float b) => (y) { y = Less(a, b) }")),
              MatchesReference());
}

}  // namespace
}  // namespace assay
