#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <gtest/gtest-spi.h>
#include <thread>

#include "assay/stub/scoped_api.h"
#include "assay/tests/kit/rejection.h"
#include "store.h"

// No library has these. The first is given to Intercept(), as a backend would after dlsym().
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int kv_loaded(int number);
extern "C" int kv_absent();
extern "C" unsigned kv_size();
extern "C" int bad_count(int number);
extern "C" int bad_role(int number);
// NOLINTEND(readability-identifier-naming)
ASSAY_STUB(kv_loaded, "number", -1);
ASSAY_STUB(kv_absent, "", -1);
ASSAY_STUB(kv_size, "", -1);
ASSAY_STUB(bad_count, "one, two");
ASSAY_STUB(bad_role, "new number");

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

struct StoreStub : ScopedApi {
  StoreStub() : ScopedApi("kv_*") {}
};

void Check(int status) {
  if (status != 0) throw std::runtime_error(StrCat("status ", status));
}

std::shared_ptr<kv_store> Open() {
  kv_store* store = nullptr;
  Check(kv_open("db", &store));
  return {store, kv_close};
}

int64_t Sum(std::initializer_list<int8_t> amounts) {
  const std::shared_ptr<kv_store> store = Open();
  for (const int8_t amount : amounts) Check(kv_add(store.get(), amount));
  int64_t total = 0;
  Check(kv_total(store.get(), &total));
  return total;
}

// Before main(), and perhaps before the declarations.
const int64_t kEarlySum = Sum({1, 2});

TEST(ApiStub, RecordsEachKindOfValue) {
  EXPECT_EQ(kEarlySum, 3);
  const StoreStub stub;
  EXPECT_EQ(Sum({-3}), -3);
  EXPECT_EQ(kv_mix({2, 4}, 0.25, true, UINT64_MAX), -2.5);
  EXPECT_EQ(kv_open(nullptr, nullptr), 22);
  EXPECT_EQ(::testing::PrintToString(stub.calls()), R"(6 calls
  1. kv_open(name="db", store=store#1) = 0
  2. kv_add(store=store#1, amount=-3) = 0
  3. kv_total(store=store#1, total=-3) = 0
  4. kv_close(store=store#1)
  5. kv_mix(arg0=<8 bytes>, arg1=0.25, arg2=true, arg3=18446744073709551615) = -2.5
  6. kv_open(name=null, store=unset) = 22
)");
  EXPECT_EQ(ToString(stub.calls("kv_*|!kv_open"), 2), R"(4 calls
  2. kv_add(store=store#1, amount=-3) = 0
  ... 2 more
  5. kv_mix(arg0=<8 bytes>, arg1=0.25, arg2=true, arg3=18446744073709551615) = -2.5
)");
}

TEST(ApiStub, MatchesCountsOrderAndArguments) {
  StoreStub stub;
  Sum({1, 7});
  const CallTrace calls = stub.calls();
  const CallTo large = CallTo("kv_add").With("amount", Gt(5));
  EXPECT_THAT(calls, AllOf(HasCallCount(2, "kv_add"), HasCallCount(Gt(0), large),
                           HasCallsInOrder({CallTo("kv_open").WithText("name", "db"), large}),
                           Not(HasCall("kv_mix"))));
  EXPECT_THAT(stub.calls("kv_add"), ElementsAre(Not(large), large.With("result", 0)));

  EXPECT_REJECTS(calls, HasCallCount(2, large), "which has 1\n  call 2 is one whose amount is 1");
  EXPECT_REJECTS(calls, HasCallsInOrder({"kv_total", large}),
                 "no call to kv_add where amount is > 5 after call 4");
  EXPECT_REJECTS(calls, HasCallsInOrder({"kv_open", "kv_open"}), "after call 1");
  EXPECT_REJECTS(calls, HasCall(CallTo("kv_open").WithText("name", "other")),
                 "call 1 is one whose name is \"db\"");
  stub.ClearCalls();
  EXPECT_THAT(stub.calls(), IsEmpty());
}

TEST(ApiStub, RefusesWrongNamesAndDeclarations) {
  ScopedApi stub("kv_add|kv_close");
  EXPECT_ERROR(HasCallCount(0, "kv_ad"), kInvalidInput, "unknown stubbed function 'kv_ad'");
  EXPECT_ERROR(CallTo("kv_add").With("amont", 1), kInvalidInput, "unknown parameter 'amont'");
  EXPECT_ERROR(stub.calls("kv_open"), kInvalidInput, "has not taken over kv_open");
  EXPECT_ERROR(Rejection(stub.calls(), HasCallCount(0, "kv_open")), kInvalidInput,
               "did not watch for calls to kv_open");
  EXPECT_ERROR(Rejection(stub.calls("kv_add"), Not(HasCall("kv_close"))), kInvalidInput,
               "did not watch for calls to kv_close");
  EXPECT_ERROR(stub.Fail("kv_close"), kInvalidInput, "kv_close has no declared failure");
  EXPECT_ERROR(stub.Fail("kv_close", 1, 3), kInvalidInput, "kv_close returns no number");
  EXPECT_ERROR(stub.Fail("kv_add", 0), kInvalidInput, "there is no call 0");
  EXPECT_ERROR(ScopedApi("bad_count"), kInvalidInput, "bad_count: it has 1 parameter, not 2");
  EXPECT_ERROR(ScopedApi("bad_role"), kInvalidInput, "number does not suit the role new");
  EXPECT_ERROR(kv_absent(), kUnavailable, "no shared library of this program has kv_absent");
}

TEST(ApiStub, ReplacesACallAndCanReachTheRealOne) {
  StoreStub stub;
  stub.Replace("kv_add", [](ApiCall& call) {
    call.Get<int8_t>("amount") *= 2;
    call.CallReal();
    kv_add(call.Get<kv_store*>("store"), 100);
  });
  stub.Replace("kv_absent", [count = 0](ApiCall& call) mutable { call.Return(++count); });
  EXPECT_EQ(Sum({4}), 108);
  EXPECT_THAT(stub.calls("kv_add"), ElementsAre(CallTo("kv_add").With("amount", 4)));
  EXPECT_EQ(kv_absent(), 1);
  EXPECT_EQ(kv_absent(), 2);
  stub.Replace("kv_add", nullptr);
  EXPECT_EQ(Sum({4}), 4);

  stub.Replace("kv_add", [](ApiCall& call) { call.Get<int>("amount") = 0; });
  EXPECT_EQ(kv_add(nullptr, 1), 5);
  EXPECT_THAT(stub.TakeMisuse(), ElementsAre(HasSubstr("amount of kv_add has another type")));
}

TEST(ApiStub, FailsTheNthCallOnly) {
  StoreStub stub;
  const std::shared_ptr<kv_store> store = Open();
  stub.Fail("kv_add", 2, 77);
  stub.Fail("kv_add", 4);
  std::vector<int> statuses(5);
  for (int& status : statuses) status = kv_add(store.get(), 1);
  EXPECT_THAT(statuses, ElementsAre(0, 77, 0, 5, 0));
  int64_t total = 0;
  kv_total(store.get(), &total);
  EXPECT_EQ(total, 3);
  EXPECT_EQ(ToString(stub.calls()[2]), "kv_add(store=store#1, amount=1) = 77 (injected)");
  EXPECT_NONFATAL_FAILURE(StoreStub().Fail("kv_add", 3), "call 3 to kv_add was to fail, but never");
}

TEST(ApiStub, KnowsTheFailureOfAnUnsignedResult) {
  StoreStub stub;
  stub.Replace("kv_size", [](ApiCall& call) {
    EXPECT_TRUE(call.Succeeded());
    call.Return(-1);
    EXPECT_FALSE(call.Succeeded());
  });
  EXPECT_EQ(kv_size(), UINT32_MAX);
}

TEST(ApiStub, FindsLeaksAndSecondReleases) {
  std::shared_ptr<kv_store> older = Open();
  StoreStub stub;
  older.reset();
  kv_store* store = nullptr;
  kv_open("db", &store);
  const int ticket = kv_take_ticket();
  EXPECT_THAT(stub.leaks(), ElementsAre("store#1, from kv_open", "ticket#1, from kv_take_ticket"));
  kv_close(store);
  kv_return_ticket(ticket);
  EXPECT_THAT(stub.leaks(), IsEmpty());
  EXPECT_THAT(stub.TakeMisuse(), IsEmpty());
  kv_close(store);
  EXPECT_THAT(stub.TakeMisuse(),
              ElementsAre("kv_close was given store#1, which is already released"));
  EXPECT_NONFATAL_FAILURE(
      {
        const ScopedApi inner("kv_take_ticket|kv_return_ticket");
        const int other = kv_take_ticket();
        kv_return_ticket(other);
        kv_return_ticket(other);
      },
      "ticket#1, which is already released");
}

int Twice(int number) { return 2 * number; }
int Thrice(int number) { return 3 * number; }

TEST(ApiStub, ReachesAFunctionThatABackendLoaded) {
  const auto intercept = [](int (*real)(int)) {
    return reinterpret_cast<int (*)(int)>(
        CurrentHost().Intercept("kv_loaded", reinterpret_cast<void*>(real)));
  };
  EXPECT_EQ(intercept(Twice), Twice);
  int (*function)(int) = nullptr;
  {
    StoreStub stub;
    const ScopedLog between;
    function = intercept(Twice);
    stub.Fail("kv_loaded", 2);
    EXPECT_EQ(function(4), 8);
    EXPECT_EQ(function(4), -1);
    EXPECT_EQ(intercept(nullptr), nullptr);
    EXPECT_ERROR(intercept(Thrice), kInvalidInput, "two libraries have kv_loaded");
  }
  EXPECT_EQ(function(5), 10);
}

TEST(ApiStub, NestsAndIsGoneAfterAThrow) {
  const StoreStub outer;
  EXPECT_THROW(
      {
        ScopedApi inner("kv_add");
        inner.Fail("kv_add", 2);
        inner.Fail("kv_add", 3);
        Sum({1, 2});
      },
      std::runtime_error);
  EXPECT_EQ(Sum({1, 2}), 3);
  EXPECT_THAT(outer.calls(), AllOf(HasCallCount(3, "kv_add"), HasCallCount(2, "kv_close")));
}

TEST(ApiStub, TwoThreadsAndTheirWorkersKeepToTheirOwn) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 5);
  std::atomic<int> by_workers = 0;
  const auto test = [&](int8_t amount) {
    const std::thread::id own = std::this_thread::get_id();
    tbb::task_arena(3).execute([&] {
      for (int round = 0; round < 100; ++round) {
        const StoreStub stub;
        const std::shared_ptr<kv_store> store = Open();
        tbb::parallel_for(0, 8, [&](int) {
          if (std::this_thread::get_id() != own) ++by_workers;
          std::this_thread::sleep_for(std::chrono::microseconds(100));
          kv_add(store.get(), amount);
        });
        ASSERT_THAT(stub.calls("kv_add"),
                    AllOf(SizeIs(8), Each(CallTo("kv_add").With("amount", amount))));
      }
    });
  };
  {
    const std::jthread first(test, 1);
    const std::jthread second(test, 2);
  }
  EXPECT_GT(by_workers, 0);
}

SweepResult Sweep(const std::function<void()>& body, const std::string& may_ignore = "") {
  return SweepFaults<StoreStub>(body, {"kv_*", may_ignore});
}

TEST(SweepFaults, FailsEachCallInTurn) {
  const SweepResult result = Sweep([] { Sum({1, 2}); });
  EXPECT_THAT(result, FailsCleanly());
  std::vector<std::string> outcomes;
  for (const SweptCall& swept : result.swept)
    outcomes.push_back(StrCat(swept.call.number, " ", swept.call.function, " ", swept.error));
  EXPECT_THAT(outcomes, ElementsAre("1 kv_open status 12", "2 kv_add status 5", "3 kv_add status 5",
                                    "4 kv_total status 5"));
}

TEST(SweepFaults, NamesTheCallAfterWhichSomethingLeaks) {
  EXPECT_REJECTS(Sweep([] {
                   const int ticket = kv_take_ticket();
                   Check(ticket < 0 ? 1 : 0);
                   Open();
                   kv_return_ticket(ticket);
                 }),
                 FailsCleanly(),
                 "1 finding\n  when call 2 of 3 fails, kv_open(name=\"db\", store=unset) = 12 "
                 "(injected):\n    it leaks ticket#1, from kv_take_ticket");
  EXPECT_REJECTS(Sweep([] { kv_take_ticket(); }), FailsCleanly(), "with no fault, it leaks ticket");
}

TEST(SweepFaults, NoticesAnErrorThatIsSwallowedOrDisguised) {
  const auto careless = [] { kv_add(Open().get(), 1); };
  EXPECT_REJECTS(Sweep(careless), FailsCleanly(), "= 5 (injected):\n    the error is swallowed");
  EXPECT_THAT(Sweep(careless, "kv_add"), FailsCleanly());
  EXPECT_REJECTS(Sweep([] {
                   if (kv_add(Open().get(), 1) != 0) throw Unsupported("adding");
                 }),
                 FailsCleanly(), "the error passes for a lack of support: adding");
}

TEST(SweepFaults, AllowsARetryOnlyWhereItIsTold) {
  const auto stubborn = [] {
    const std::shared_ptr<kv_store> store = Open();
    if (kv_add(store.get(), 1) != 0) Check(kv_add(store.get(), 1));
  };
  const SweepOptions options{.functions = "kv_*", .may_retry = "kv_add"};
  EXPECT_THAT(SweepFaults<StoreStub>(stubborn, options), FailsCleanly());
  EXPECT_REJECTS(Sweep(stubborn), FailsCleanly(), "swallowed");
  EXPECT_REJECTS(SweepFaults<StoreStub>([] { kv_add(Open().get(), 1); }, options), FailsCleanly(),
                 "swallowed");
}

TEST(SweepFaults, NeedsABodyThatWorksRepeatsAndRecovers) {
  EXPECT_ERROR(std::ignore = Sweep([] {}), kInvalidInput, "no call that can fail");
  EXPECT_REJECTS(Sweep([] { Check(3); }), FailsCleanly(), "with no fault, it throws: status 3");
  int runs = 0;
  EXPECT_REJECTS(Sweep([&] { ++runs > 2 ? Sum({}) : Sum({1}); }), FailsCleanly(),
                 "call 3 of 3, kv_total(store=store#1, total=1) = 0, did not come again");
  bool stuck = false;
  EXPECT_REJECTS(Sweep([&] {
                   Check(std::exchange(stuck, true) ? 9 : 0);
                   Open();
                   stuck = false;
                 }),
                 FailsCleanly(), "after the sweep, it throws: status 9");
}

}  // namespace
}  // namespace assay
