// Host callbacks: when they run, on which thread, and what they may do.
#include <gmock/gmock.h>
#include <pthread.h>

#include <atomic>
#include <functional>
#include <list>
#include <semaphore>
#include <string>
#include <thread>

#include "assay/backends/ascend/simulator/tests/fixture.h"

namespace assay::ascend {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Callbacks : public Simulator {
 protected:
  using Function = std::function<void()>;

  void SetUp() override {
    Simulator::SetUp();
    byte_ = Allocate(1);
  }

  static void Call(void* function) { (*static_cast<Function*>(function))(); }
  void* Keep(Function function) { return &functions_.emplace_back(std::move(function)); }

  aclError HostFunc(Function function, aclrtStream stream) {
    return aclrtLaunchHostFunc(stream, Call, Keep(std::move(function)));
  }
  aclError Callback(Function function, aclrtCallbackBlockType type) {
    return aclrtLaunchCallback(Call, Keep(std::move(function)), type, stream_);
  }
  aclError Fill(char value, aclrtStream stream) {
    return aclrtMemsetAsync(byte_, 1, value, 1, stream);
  }
  // Notes '!' for a download that fails.
  Function Note() {
    return [this] {
      EXPECT_OK(aclrtSetCurrentContext(context_));
      char value = 0;
      notes_ += aclrtMemcpy(&value, 1, byte_, 1, ACL_MEMCPY_DEFAULT) == ACL_SUCCESS ? value : '!';
    };
  }

  void* byte_ = nullptr;
  std::string notes_;
  std::list<Function> functions_;
};

TEST_F(Callbacks, AHostFuncRunsInStreamOrderOnAThreadOfTheRuntime) {
  for (const char value : {'a', 'b', 'c'}) {
    ASSERT_OK(Fill(value, stream_));
    ASSERT_OK(HostFunc(Note(), stream_));
  }
  std::thread::id thread = std::this_thread::get_id();
  ASSERT_OK(HostFunc([&] { thread = std::this_thread::get_id(); }, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(notes_, "abc");
  EXPECT_NE(thread, std::this_thread::get_id());
}

TEST_F(Callbacks, TheRuntimesThreadHasNoContextUntilOneSetsIt) {
  aclrtContext current = nullptr;
  for (const aclError expected : {aclError{ACL_ERROR_RT_CONTEXT_NULL}, aclError{ACL_SUCCESS}}) {
    const auto look_and_set = [&] {
      EXPECT_EQ(aclrtGetCurrentContext(&current), expected);
      EXPECT_OK(aclrtSetCurrentContext(context_));
    };
    ASSERT_OK(HostFunc(look_and_set, stream_));
    ASSERT_OK(aclrtSynchronizeStream(stream_));
  }
  EXPECT_EQ(current, context_);
}

TEST_F(Callbacks, TheHostMayWaitForOneByItsOwnMeans) {
  aclrtEvent filled = nullptr;
  ASSERT_OK(aclrtCreateEvent(&filled));
  ASSERT_OK(Fill('a', nullptr));
  ASSERT_OK(HostFunc([] {}, nullptr));
  ASSERT_OK(aclrtRecordEvent(filled, nullptr));
  ASSERT_OK(aclrtStreamWaitEvent(stream_, filled));
  std::binary_semaphore called(0);
  ASSERT_OK(HostFunc([&] { called.release(); }, stream_));
  called.acquire();
  Note()();
  EXPECT_EQ(notes_, "a");
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_OK(aclrtDestroyEvent(filled));
}

TEST_F(Callbacks, OneThatHasNotReturnedHoldsItsStreamBack) {
  std::binary_semaphore gate(0);
  ASSERT_OK(HostFunc([&] { gate.acquire(); }, stream_));
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream_, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  aclrtStreamStatus status = {};
  EXPECT_OK(aclrtStreamQuery(stream_, &status));
  EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  gate.release();
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(Callbacks, ASubscribedThreadRunsThem) {
  std::atomic<bool> stop = false;
  std::thread server([&] {
    while (!stop) aclrtProcessReport(1);
  });
  const uint64_t id = server.native_handle();
  EXPECT_OK(aclrtSubscribeReport(id, stream_));
  uint64_t ran_on = 0;
  EXPECT_OK(Callback([&] { ran_on = pthread_self(); }, ACL_CALLBACK_NO_BLOCK));
  for (const char value : {'a', 'b'}) {
    EXPECT_OK(Fill(value, stream_));
    EXPECT_OK(Callback(Note(), ACL_CALLBACK_BLOCK));
  }
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  stop = true;
  server.join();
  EXPECT_EQ(notes_, "ab");
  EXPECT_EQ(ran_on, id);
  EXPECT_OK(aclrtUnSubscribeReport(id, stream_));
}

TEST_F(Callbacks, OneThatDoesNotBlockRacesWithTheTasksBehindIt) {
  ASSERT_OK(aclrtSubscribeReport(pthread_self(), stream_));
  ASSERT_OK(Fill('a', stream_));
  ASSERT_OK(Callback(Note(), ACL_CALLBACK_NO_BLOCK));
  ASSERT_OK(Fill('b', stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(notes_, "");
  ASSERT_OK(aclrtProcessReport(-1));
  EXPECT_EQ(notes_, "!");
  EXPECT_THAT(TakeMisuse(), AllOf(HasSubstr("aclrtMemcpy (callback 1 of stream 1) reads src, and "
                                            "aclrtMemsetAsync (task 2 of stream 1) writes"),
                                  HasSubstr("the callback must block its stream")));
}

TEST_F(Callbacks, OneRacesWithAStreamThatTheHostWaitedForOnlyLater) {
  ASSERT_OK(aclrtSubscribeReport(pthread_self(), stream_));
  ASSERT_OK(Fill('a', nullptr));
  ASSERT_OK(Callback(Note(), ACL_CALLBACK_BLOCK));
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
  ASSERT_OK(Callback(Note(), ACL_CALLBACK_BLOCK));
  while (notes_.size() < 2) ASSERT_OK(aclrtProcessReport(1));
  EXPECT_EQ(notes_, "!a");
  EXPECT_THAT(TakeMisuse(), HasSubstr("aclrtMemsetAsync (task 1 of the default stream) writes"));
}

TEST_F(Callbacks, AThreadCannotWaitForItsOwn) {
  ASSERT_OK(aclrtSubscribeReport(pthread_self(), stream_));
  ASSERT_OK(Callback([] {}, ACL_CALLBACK_BLOCK));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_THAT(TakeMisuse(), HasSubstr("endless wait: a device would hang here, since only this"));
  ASSERT_OK(aclrtProcessReport(1));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(Callbacks, OneMayNotAllocateQueueOrWait) {
  const auto misbehave = [this] {
    void* block = nullptr;
    EXPECT_EQ(aclrtMalloc(&block, 1, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_FAILURE);
    EXPECT_EQ(Fill('a', stream_), ACL_ERROR_FAILURE);
    EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_FAILURE);
  };
  ASSERT_OK(HostFunc(misbehave, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(assaySimCountMisuse(scope_, ASSAY_SIM_CALL_IN_CALLBACK), 3);
  EXPECT_THAT(TakeMisuse(), HasSubstr("aclrtSynchronizeStream: call in a callback"));
}

TEST_F(Callbacks, SubscriptionsFollowCannsRules) {
  const uint64_t self = pthread_self();
  EXPECT_EQ(aclrtProcessReport(1), ACL_ERROR_RT_THREAD_SUBSCRIBE);
  EXPECT_EQ(TakeMisuse(), "");
  EXPECT_EQ(Callback([] {}, ACL_CALLBACK_BLOCK), ACL_ERROR_RT_STREAM_NO_CB_REG);
  EXPECT_EQ(aclrtUnSubscribeReport(self, stream_), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  ASSERT_OK(aclrtSubscribeReport(self, stream_));
  EXPECT_EQ(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT);
  EXPECT_EQ(aclrtProcessReport(0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtSubscribeReport(self + 1, stream_), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  EXPECT_EQ(aclrtUnSubscribeReport(self + 1, stream_), ACL_ERROR_RT_THREAD_SUBSCRIBE);
  EXPECT_EQ(HostFunc([] {}, stream_), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  EXPECT_EQ(Callback([] {}, static_cast<aclrtCallbackBlockType>(2)), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtLaunchHostFunc(nullptr, nullptr, nullptr), ACL_ERROR_RT_PARAM_INVALID);

  aclrtContext elsewhere = nullptr;
  ASSERT_OK(aclrtCreateContext(&elsewhere, 1));
  EXPECT_EQ(aclrtSubscribeReport(self, nullptr), ACL_ERROR_RT_THREAD_SUBSCRIBE);
  EXPECT_OK(aclrtUnSubscribeReport(self, stream_));
  EXPECT_OK(aclrtSubscribeReport(self, nullptr));
  ASSERT_OK(aclrtDestroyContext(elsewhere));
  EXPECT_EQ(aclrtProcessReport(1), ACL_ERROR_RT_THREAD_SUBSCRIBE);

  ASSERT_OK(aclrtSetCurrentContext(context_));
  ASSERT_OK(HostFunc([] {}, stream_));
  EXPECT_EQ(aclrtSubscribeReport(self, stream_), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  EXPECT_EQ(Callback([] {}, ACL_CALLBACK_BLOCK), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  EXPECT_EQ(assaySimCountMisuse(scope_, ASSAY_SIM_BAD_ARGUMENT), 11);
  TakeMisuse();
}

}  // namespace
}  // namespace assay::ascend
