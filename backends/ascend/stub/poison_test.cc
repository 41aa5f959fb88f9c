// A device's pool hands out memory as an earlier run left it, and the simulator's does not. So
// these tests put the right answer there themselves.
#include "assay/assay.h"
#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"

namespace assay {
namespace {

using ::testing::Not;

ASSAY_SUITE(AscendPoison, Only("backend", "ascend"));

// Turns the nth Sin into a call that writes to the tensor that it reads, and not to its output.
void MisdirectSin(ScopedAscend& device, int nth) {
  device.Replace("aclnnSinGetWorkspaceSize", [nth, count = 0](ApiCall& call) mutable {
    if (++count == nth) call.Get<aclTensor*>("out") = call.Get<aclTensor*>("self");
    call.CallReal();
  });
}

// Every tensor in it holds zeros.
Graph SinesOfZero() {
  return ParseGraph(R"(g (float[8] x) => (y) {
    zero = Sub(x, x)  a = Sin(zero)  b = Sin(a)  y = Sin(b) })");
}

ASSAY_TEST(AscendPoison, AnUnwrittenOutputDoesNotInheritTheAnswer) {
  ScopedAscend device;
  device.Replace("aclrtMalloc", [](ApiCall& call) {
    call.CallReal();
    const auto size = call.Get<size_t>("size");
    aclrtMemset(*call.Get<void**>("devPtr"), size, 0, size);
  });
  EXPECT_THAT(BuildAndRun(SinesOfZero()), MatchesReference());
  MisdirectSin(device, 3);
  EXPECT_THAT(BuildAndRun(SinesOfZero()), Not(MatchesReference()));
}

}  // namespace
}  // namespace assay
