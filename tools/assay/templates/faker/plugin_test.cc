#include "assay/assay.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

Tensor Faked(uint64_t seed, const Options& options = {}) {
  const FakeRequest request{
      .model = FakeNode("Relu", {F32({8, 8})}), .inputs = {std::nullopt}, .seed = seed};
  return TestRegistry().GetFaker("my_name").inputs(request, options).at(0).tensor();
}

TEST(FakerTest, KeepsToItsMaximum) {
  EXPECT_THAT(Faked(1, {{{"max", "2"}}}).ToDoubles(), ::testing::Each(::testing::AnyOf(0, 1, 2)));
}

TEST(FakerTest, FollowsTheSeed) {
  EXPECT_EQ(Faked(1), Faked(1));
  EXPECT_NE(Faked(1), Faked(2));
}

}  // namespace
}  // namespace assay
