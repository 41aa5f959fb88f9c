// Injected faults: where they show, and how long they last.
#include <cstdint>
#include <string>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Faults = Runtime;

TEST_F(Faults, AFailedTaskShowsOnceAtTheSynchronisation) {
  assaySimFailAtSync(scope_, 2, ACL_ERROR_RT_AICORE_TIMEOUT);
  void* last = Allocate(kBytes);
  for (void* to : {y_, z_, last}) ASSERT_OK(Negate(x_, to, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_TIMEOUT);
  EXPECT_NE(RecentError().find("queued aclnnNeg"), std::string::npos);
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_TRUE(IsPoison(z_));
  EXPECT_EQ(Read(last), Floats({-1, -2}));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(Faults, ALastingFaultOutlivesItsStreamAndContext) {
  constexpr int32_t kDevice = 2;
  aclrtContext context = nullptr;
  aclrtStream stuck = nullptr;
  aclrtStream behind = nullptr;
  aclrtEvent before = nullptr;
  aclrtEvent after = nullptr;
  void* block = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, kDevice));
  for (aclrtStream* stream : {&stuck, &behind}) ASSERT_OK(aclrtCreateStream(stream));
  for (aclrtEvent* event : {&before, &after}) ASSERT_OK(aclrtCreateEvent(event));
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  assaySimFailUntilReset(scope_, 2);
  ASSERT_OK(aclrtMemsetAsync(block, kBytes, 0, kBytes, stuck));
  ASSERT_OK(aclrtRecordEvent(before, stuck));
  ASSERT_OK(Negate(block, block, stuck));
  ASSERT_OK(aclrtRecordEvent(after, stuck));
  ASSERT_OK(aclrtStreamWaitEvent(behind, after));

  constexpr aclError kTimedOut = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(behind, 1000), kTimedOut);
  EXPECT_NE(RecentError().find("queued aclnnNeg never ends"), std::string::npos);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stuck, 1000), kTimedOut);
  EXPECT_EQ(aclrtSynchronizeDeviceWithTimeout(1000), kTimedOut);
  EXPECT_EQ(aclrtSynchronizeEventWithTimeout(after, 1000), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
  EXPECT_OK(aclrtSynchronizeEvent(before));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  aclrtStreamStatus status = {};
  EXPECT_OK(aclrtStreamQuery(stuck, &status));
  EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  EXPECT_MISUSE(aclrtSynchronizeStream(stuck), kTimedOut, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtSynchronizeDevice(), kTimedOut, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtSynchronizeEvent(after), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtDestroyStream(behind), kTimedOut, ENDLESS_WAIT);
  EXPECT_OK(aclrtDestroyStreamForce(stuck));
  for (aclrtEvent event : {before, after}) EXPECT_OK(aclrtDestroyEvent(event));
  EXPECT_OK(aclrtFree(block));
  EXPECT_OK(aclrtDestroyContext(context));

  const auto allocate = [&] {
    EXPECT_OK(aclrtSetDevice(kDevice));
    const aclError result = aclrtMalloc(&block, kBytes, kPolicy);
    if (result == ACL_SUCCESS) aclrtFree(block);
    return result;
  };
  EXPECT_EQ(allocate(), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  EXPECT_OK(aclrtResetDevice(kDevice));
  EXPECT_EQ(allocate(), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  ASSERT_OK(aclrtSetCurrentContext(context_));
  Allocate(kBytes);
  EXPECT_OK(aclrtResetDeviceForce(kDevice));
  EXPECT_OK(allocate());
  EXPECT_OK(aclrtResetDevice(kDevice));
}

TEST_F(Faults, AResetThatWouldHangStillRunsTheOtherStreams) {
  constexpr int32_t kDevice = 5;
  aclrtStream other = nullptr;
  ASSERT_OK(aclrtSetDevice(kDevice));
  ASSERT_OK(aclrtCreateStream(&other));
  assaySimFailUntilReset(scope_, 1);
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtMemsetAsync(z_, kBytes, 0, kBytes, other));
  EXPECT_MISUSE(aclrtResetDevice(kDevice), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, ENDLESS_WAIT);
  ASSERT_OK(aclrtSetDevice(kDevice));
  EXPECT_EQ(Read(z_), Floats({0, 0}));
  EXPECT_OK(aclrtResetDeviceForce(kDevice));
}

TEST_F(Faults, StopModeStopsTheContext) {
  ASSERT_OK(aclrtSetStreamFailureMode(stream_, ACL_STOP_ON_FAILURE));
  EXPECT_MISUSE(aclrtSetStreamFailureMode(stream_, 0), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);
  assaySimFailAtSync(scope_, 1, ACL_ERROR_RT_AICPU_EXCEPTION);
  for (void* to : {y_, z_}) ASSERT_OK(Negate(x_, to, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICPU_EXCEPTION);
  EXPECT_TRUE(IsPoison(z_));
  EXPECT_EQ(Negate(x_, z_, nullptr), ACLNN_ERR_RUNTIME_ERROR);
}

}  // namespace
}  // namespace assay::ascend
