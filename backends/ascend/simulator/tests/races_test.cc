// What a race's report says, and which call it fails.
#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "assay/backends/ascend/simulator/tests/fixture.h"

namespace assay::ascend {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Races : public Simulator {
 protected:
  static constexpr size_t kSize = 8;

  void SetUp() override {
    Simulator::SetUp();
    block_ = Allocate(kSize);
  }

  aclError Fill(aclrtStream stream) { return aclrtMemsetAsync(block_, kSize, 7, kSize, stream); }
  aclError Download() { return aclrtMemcpy(host_, kSize, block_, kSize, ACL_MEMCPY_DEFAULT); }

  void OnAnotherThread(const std::function<void()>& work) {
    std::thread([&] {
      ASSERT_OK(aclrtSetCurrentContext(context_));
      work();
    }).join();
  }

  void* block_ = nullptr;
  char host_[kSize] = {};
};

TEST_F(Races, ACallOfTheHostDoesItsWorkAndFails) {
  ASSERT_OK(aclrtMemset(block_, kSize, 1, kSize));
  ASSERT_OK(Fill(stream_));
  EXPECT_EQ(Download(), ACL_ERROR_FAILURE);
  EXPECT_EQ(host_[0], 1);
  EXPECT_THAT(RecentError(), HasSubstr("aclrtMemcpy: race: "));
  EXPECT_EQ(assaySimCountMisuse(scope_, ASSAY_SIM_RACE), 1);
  EXPECT_EQ(TakeMisuse(),
            "aclrtMemcpy: race: aclrtMemcpy (the host) reads src, and aclrtMemsetAsync (task 1 of "
            "stream 1) writes devPtr, at the same bytes of a block of 8 bytes. Missing: "
            "aclrtSynchronizeStream of stream 1 before this call\n");
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_OK(Download());
}

TEST_F(Races, WorkThatHappensToHaveRunIsNotOrdered) {
  void* block = nullptr;
  ASSERT_OK(aclrtMalloc(&block, kSize, ACL_MEM_MALLOC_HUGE_FIRST));
  ASSERT_OK(aclrtMemsetAsync(block, kSize, 0, kSize, stream_));
  // This runs the fill, and does not say so.
  aclrtStreamStatus status = {};
  ASSERT_OK(aclrtStreamQuery(stream_, &status));
  ASSERT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  EXPECT_EQ(aclrtFree(block), ACL_ERROR_FAILURE);
  EXPECT_THAT(TakeMisuse(), HasSubstr("aclrtFree (the host) writes devPtr, and aclrtMemsetAsync"));
}

TEST_F(Races, AQueuedCallFailsTheSynchronisationThatRunsIt) {
  aclrtEvent before = nullptr;
  ASSERT_OK(aclrtCreateEvent(&before));
  ASSERT_OK(Fill(nullptr));
  ASSERT_OK(aclrtRecordEvent(before, stream_));
  ASSERT_OK(Fill(stream_));
  EXPECT_THAT(TakeMisuse(), HasSubstr("aclrtMemsetAsync: race"));
  EXPECT_OK(aclrtSynchronizeEvent(before));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_FAILURE);
  EXPECT_THAT(RecentError(), HasSubstr("aclrtMemsetAsync: race"));
  EXPECT_OK(aclrtDestroyEvent(before));
}

TEST_F(Races, PinnedMemoryCountsToo) {
  void* pinned = nullptr;
  ASSERT_OK(aclrtMallocHost(&pinned, kSize));
  ASSERT_OK(aclrtMemcpyAsync(pinned, kSize, block_, kSize, ACL_MEMCPY_DEFAULT, stream_));
  ASSERT_OK(aclrtMemcpyAsync(Allocate(kSize), kSize, pinned, kSize, ACL_MEMCPY_DEFAULT, nullptr));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_FAILURE);
  EXPECT_THAT(TakeMisuse(), HasSubstr("aclrtStreamWaitEvent on the default stream, for an event"));
  EXPECT_OK(aclrtFreeHost(pinned));
}

TEST_F(Races, StreamsOfTwoContextsAreToldApart) {
  ASSERT_OK(Fill(nullptr));
  aclrtContext other = nullptr;
  ASSERT_OK(aclrtCreateContext(&other, 0));
  ASSERT_OK(Fill(nullptr));
  EXPECT_EQ(aclrtDestroyContext(other), ACL_ERROR_FAILURE);
  EXPECT_THAT(TakeMisuse(),
              testing::ContainsRegex("on the default stream of context [0-9]+, for an event "
                                     "recorded on the default stream of context [0-9]+ after"));
  ASSERT_OK(aclrtSetCurrentContext(context_));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
}

TEST_F(Races, AThreadMayHandOverWhatItHasWaitedFor) {
  OnAnotherThread([&] { ASSERT_OK(Fill(stream_)); });
  EXPECT_EQ(Download(), ACL_ERROR_FAILURE);
  EXPECT_THAT(TakeMisuse(), HasSubstr("race"));
  OnAnotherThread([&] { ASSERT_OK(aclrtSynchronizeStream(stream_)); });
  EXPECT_OK(Download());
}

TEST_F(Races, SeparateThreadsMustDeclareAHandOver) {
  ASSERT_OK(aclrtMemset(block_, kSize, 1, kSize));
  AssaySimScope* separate = assaySimOpenScope();
  assaySimSeparateThreads(separate);
  OnAnotherThread([&] {
    assaySimEnterScope(separate);
    ASSERT_OK(aclrtMemset(block_, kSize, 2, kSize));
    assaySimHappensBefore(this);
  });
  EXPECT_EQ(Download(), ACL_ERROR_FAILURE);
  EXPECT_THAT(TakeMisuse(),
              AllOf(HasSubstr("aclrtMemcpy (host thread 2) reads src, and aclrtMemset (host "
                              "thread 1) writes"),
                    HasSubstr("Missing: a wait for host thread 1")));
  assaySimHappensAfter(this);
  EXPECT_OK(Download());
  assaySimCloseScope(separate);
  EXPECT_OK(aclrtMemset(block_, kSize, 3, kSize));
}

}  // namespace
}  // namespace assay::ascend
