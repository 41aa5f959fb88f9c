// How often the backend opens a device, and how it recovers where no worker can be retired.
#include "assay/assay.h"
#include "assay/backends/ascend/simulator/control.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"
#include "assay/base/expect_error.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// One test has all the steps, since each of them affects every other model of the process.
ASSAY_TEST(AscendDevice, IsOpenedOnceAndResetAfterALastingFault, Only("backend", "ascend"),
           Only("level", "O3", "it counts for the whole process")) {
  const Graph graph = FakeNode("Neg", {F32({2})});
  {
    const CompiledModel bystander = BuildModel(graph);
    for (int i = 0; i < 3; ++i) EXPECT_THAT(BuildAndRun(graph), MatchesReference());
    ScopedAscend device;
    device.FailUntilReset("aclnnNeg");
    const CompiledModel victim = BuildModel(graph, {.backend_options = {{{"wait_seconds", "7"}}}});
    EXPECT_THAT(MessageOf(ErrorKind::kBackendFailure, [&] { victim.Run(); }),
                AllOf(HasSubstr("more than wait_seconds=7"), HasSubstr("failed with 507046")));
    EXPECT_THAT(device.calls(), HasCallCount(1, "aclrtSynchronize*"));
    EXPECT_THAT(device.calls(),
                HasCallsInOrder({CallTo("aclrtSynchronizeStreamWithTimeout").With("timeout", 7000),
                                 "aclrtDestroyStreamForce", "aclrtFree"}));
    EXPECT_THAT(device.leaks(), IsEmpty());
    EXPECT_ERROR(victim.Run(), kUnavailable, "lasts until it is reset");
    EXPECT_ERROR(bystander.Run(), kUnavailable, "lasts until it is reset");
    EXPECT_ERROR(BuildModel(graph), kUnavailable, "Release all models");
  }
  EXPECT_EQ(assaySimCountDeviceOpens(-1), 1);
  EXPECT_EQ(assaySimCountDeviceCloses(-1), 0);

  EXPECT_THAT(BuildAndRun(graph), MatchesReference());
  EXPECT_EQ(assaySimCountDeviceOpens(-1), 2);
  EXPECT_EQ(assaySimCountDeviceCloses(-1), 1);

  {
    // A fault that the first wait reports can last too.
    ScopedAscend device;
    device.FailAtSync("aclnnNeg", 1, ACL_ERROR_RT_AICORE_TIMEOUT);
    EXPECT_ERROR(BuildAndRun(graph), kBackendFailure, "failed with 507014");
    EXPECT_THAT(BuildAndRun(graph), MatchesReference());
    EXPECT_THAT(BuildAndRun(graph), MatchesReference());
    EXPECT_THAT(device.calls(), HasCallCount(1, "aclrtResetDeviceForce"));
  }
  EXPECT_ERROR(BuildModel(graph, {.backend_options = {{{"wait_seconds", "0"}}}}), kInvalidInput,
               "from 1 to");
}

}  // namespace
}  // namespace assay
