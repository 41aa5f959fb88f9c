// Resources that are used wrongly, and threads that the code under test starts.
#include <atomic>
#include <future>
#include <thread>

#include "assay/stub/scoped_api.h"
#include "assay/tests/kit/rejection.h"
#include "store.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(ApiMisuse, AHandleIsUsedAfterItsRelease) {
  ScopedApi stub("kv_*");
  kv_store* store = nullptr;
  kv_open("db", &store);
  kv_close(store);
  EXPECT_EQ(kv_add(store, 1), 5);
  EXPECT_THAT(stub.TakeMisuse(),
              ElementsAre("kv_add was given store#1 after kv_close had released it"));

  // The allocator would give the next one the same address.
  kv_store* next = nullptr;
  kv_open("db", &next);
  EXPECT_EQ(kv_add(next, 1), 0);
  EXPECT_EQ(kv_add(store, 1), 5);
  EXPECT_THAT(stub.TakeMisuse(), ElementsAre(HasSubstr("store#1")));
  kv_close(next);
}

TEST(ApiMisuse, IsFoundInFunctionsThatAreReplaced) {
  ScopedApi stub("kv_*");
  int block = 0;
  stub.Replace("kv_take_block", [&](ApiCall& call) { call.Get<void*>("result") = &block; });
  stub.Replace("kv_return_block", [](ApiCall&) {});
  stub.Replace("kv_touch_block", [](ApiCall& call) { call.Return(0); });
  kv_take_block(nullptr, 4);
  EXPECT_THAT(stub.leaks(), ::testing::SizeIs(1));
  kv_return_block(&block);
  EXPECT_THAT(stub.leaks(), IsEmpty());
  EXPECT_EQ(kv_touch_block(&block), 5);
  EXPECT_THAT(stub.TakeMisuse(), ::testing::SizeIs(1));
}

TEST(ApiMisuse, AStubThatSeesNoResourceCannotTellOfLeaks) {
  EXPECT_ERROR(ScopedApi("kv_add").leaks(), kInvalidInput, "no function that makes a resource");
}

TEST(ApiThreads, AreFollowedThroughTheDestructorsOfTheirVariables) {
  struct Ticket {
    ~Ticket() { kv_return_ticket(number); }
    int number = kv_take_ticket();
  };
  const ScopedApi stub("kv_*");
  std::thread([] { thread_local const Ticket ticket; }).join();
  EXPECT_THAT(stub.calls(), HasCall("kv_return_ticket"));
}

TEST(ApiMisuse, AReleasedBlockIsUsableOnlyInsideALaterOne) {
  ScopedApi stub("kv_*");
  char memory[64];
  kv_return_block(kv_take_block(memory + 32, 8));
  void* below = kv_take_block(memory, 32);
  EXPECT_EQ(kv_touch_block(memory + 32), 5);
  EXPECT_THAT(stub.TakeMisuse(), ElementsAre(HasSubstr("block#1 after kv_return_block")));
  kv_return_block(below);

  void* around = kv_take_block(memory, 33);
  EXPECT_EQ(kv_touch_block(memory + 32), 0);
  kv_return_block(around);
}

TEST(ApiMisuse, AHandleGoesToTheWrongReleaser) {
  ScopedApi stub("kv_*");
  kv_store* store = nullptr;
  kv_open("db", &store);
  kv_free_buffer(store);
  EXPECT_THAT(stub.TakeMisuse(),
              ElementsAre(HasSubstr("from kv_open, which only kv_close may release")));
  kv_close(store);
  EXPECT_THAT(stub.leaks(), IsEmpty());
}

TEST(ApiThreads, AreFollowedAtAnyDepthAndFromBeforeTheStub) {
  std::promise<void> go;
  std::thread earlier([&] {
    go.get_future().wait();
    kv_take_ticket();
  });
  const ScopedApi stub("kv_*");
  go.set_value();
  earlier.join();
  std::thread([] { std::thread(kv_take_ticket).join(); }).join();
  EXPECT_THAT(stub.leaks(), ::testing::SizeIs(2));
}

TEST(ApiThreads, ThatDoNotDescendFromTheStubsOwnAreNotFollowed) {
  std::promise<void> ready;
  std::promise<void> done;
  const std::jthread other([&] {
    const ScopedApi stub("kv_*");
    ready.set_value();
    done.get_future().wait();
    EXPECT_THAT(stub.calls(), IsEmpty());
  });
  ready.get_future().wait();
  std::thread(kv_take_ticket).join();
  done.set_value();
}

TEST(ApiThreads, MayOutliveTheStub) {
  std::atomic<int> calls = 0;
  const std::jthread busy([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++calls) kv_mix({1, 2}, 1, false, 0);
  });
  for (int round = 0; round < 50; ++round) {
    const ScopedApi stub("kv_*");
    for (const int before = calls; calls < before + 2;) std::this_thread::yield();
    EXPECT_THAT(stub.calls(), HasCall("kv_mix"));
  }
}

}  // namespace
}  // namespace assay
