// When queued work runs, and what orders it.
#include <cmath>
#include <thread>
#include <vector>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

class Streams : public Runtime {
 protected:
  // A download that has not waited for the work that writes there, and so races with it.
  bool IsStillPoison(const void* memory) {
    EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, memory, kBytes, kToHost), ACL_ERROR_FAILURE, RACE);
    return std::isnan(host_[0]) && std::isnan(host_[1]);
  }
};

TEST_F(Streams, WorkWaitsForASynchronisation) {
  ASSERT_OK(Negate(x_, y_, stream_));
  ASSERT_OK(Negate(x_, z_, nullptr));
  EXPECT_TRUE(IsStillPoison(y_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_TRUE(IsStillPoison(z_));
  ASSERT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(Read(z_), Floats({-1, -2}));
}

TEST_F(Streams, OnlyAnEventOrdersTwoStreams) {
  ASSERT_OK(Negate(x_, y_, nullptr));
  ASSERT_OK(Negate(y_, z_, stream_));
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_FAILURE, RACE);
  EXPECT_TRUE(IsPoison(z_));

  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtCreateEventWithFlag(&event, ACL_EVENT_SYNC));
  EXPECT_MISUSE(aclrtStreamWaitEvent(stream_, event), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtRecordEvent(stream_, event), ACL_ERROR_RT_INVALID_HANDLE, BAD_ARGUMENT);
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  ASSERT_OK(aclrtMemsetAsync(x_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtStreamWaitEvent(stream_, event));
  ASSERT_OK(aclrtDestroyEvent(event));
  ASSERT_OK(Negate(y_, z_, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(z_), Floats({1, 2}));
  // The wait covers nothing that was queued after the record.
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, x_, kBytes, kToHost), ACL_ERROR_FAILURE, RACE);
  EXPECT_EQ(host_[0], 1);
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
}

TEST_F(Streams, PollsEndAndEventsKeepTime) {
  aclrtEvent start = nullptr;
  aclrtEvent end = nullptr;
  ASSERT_OK(aclrtCreateEvent(&start));
  ASSERT_OK(aclrtCreateEventExWithFlag(&end, ACL_EVENT_TIME_LINE));
  aclrtEventRecordedStatus recorded = {};
  ASSERT_OK(aclrtQueryEventStatus(end, &recorded));
  EXPECT_EQ(recorded, 1);
  ASSERT_OK(aclrtRecordEvent(start, stream_));
  ASSERT_OK(Negate(x_, y_, stream_));
  ASSERT_OK(aclrtRecordEvent(end, stream_));
  ASSERT_OK(aclrtQueryEventStatus(end, &recorded));
  EXPECT_EQ(recorded, 0);
  float ms = -1;
  EXPECT_MISUSE(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                BAD_ARGUMENT);
  ASSERT_OK(aclrtSynchronizeEvent(end));
  ASSERT_OK(aclrtEventElapsedTime(&ms, start, end));
  EXPECT_GE(ms, 0);

  ASSERT_OK(Negate(y_, z_, stream_));
  aclrtStreamStatus status = {};
  for (const int expected : {1, 0}) {
    ASSERT_OK(aclrtStreamQuery(stream_, &status));
    EXPECT_EQ(status, expected);
  }
  EXPECT_EQ(Read(z_), Floats({1, 2}));
  for (aclrtEvent event : {start, end}) EXPECT_OK(aclrtDestroyEvent(event));
}

TEST_F(Streams, ThreadsShareAStreamAndSeeOnlyTheirOwnReports) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this, i, block = Allocate(kBytes, Floats{1, 2}.data())] {
      AssaySimScope* own = assaySimOpenScope();
      ASSERT_OK(aclrtSetCurrentContext(context_));
      for (int step = 1; step <= 200; ++step) {
        ASSERT_OK(Negate(block, block, stream_));
        ASSERT_OK(aclrtSynchronizeStream(stream_));
        ASSERT_EQ(Read(block)[1], step % 2 == 0 ? 2 : -2);
        ASSERT_EQ(assaySimCountLeaks(own, ASSAY_SIM_ANY_RESOURCE), 0);
      }
      for (int n = 0; n < i; ++n) aclrtFree(nullptr);
      EXPECT_EQ(assaySimCountMisuse(own, ASSAY_SIM_ANY_MISUSE), i);
      assaySimClearMisuse(own);
    });
  }
}

}  // namespace
}  // namespace assay::ascend
