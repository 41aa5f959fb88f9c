#include "assay/assay.h"

namespace assay {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

ASSAY_SUITE(BackendTest, Only("backend", "my_name"));

ASSAY_TEST(BackendTest, ComputesWhatTheOracleDoes) {
  GraphBuilder g;
  auto sum = g.Op("Add", {g.Input("x", F32({4, 8})), FakeTensor(F32({4, 8}))});
  g.Output(g.Op("Relu", {sum}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(BackendTest, NamesWhatItLacks) {
  GraphBuilder g;
  g.Output(g.Op("Sin", {g.Input("x", F32({4}))}));
  EXPECT_THAT([&] { BuildAndRun(g); }, ThrowsMessage<Error>(HasSubstr("operator Sin")));
}

}  // namespace
}  // namespace assay
