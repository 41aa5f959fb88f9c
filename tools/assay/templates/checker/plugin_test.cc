#include <cmath>

#include "assay/assay.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

Verdict Judge(const std::vector<double>& output) {
  const Evidence evidence{.model = FakeNode("Log", {F32({2})}),
                          .inputs = {FakeTensor(F32({2}))},
                          .actual = {TensorOf(F32({2}), output)}};
  return TestRegistry().GetChecker("my_name")(evidence, {});
}

TEST(CheckerTest, PassesFiniteOutputs) { EXPECT_EQ(Judge({1, -2}).kind, Verdict::kPass); }

TEST(CheckerTest, NamesTheElementThatFails) {
  const Verdict verdict = Judge({1, INFINITY});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_EQ(verdict.message, "element 1 of output 0 is inf");
}

}  // namespace
}  // namespace assay
