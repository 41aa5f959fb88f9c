// Public: all that a test needs to stub a C API: the scope, its matchers and the fault sweep.
#ifndef ASSAY_STUB_SCOPED_API_H_
#define ASSAY_STUB_SCOPED_API_H_

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "assay/host/binding.h"
#include "assay/stub/api_stub.h"

namespace assay {

namespace internal {
Host& HostForApiStub();
void BeginApiScope(ApiStub& stub);
void EndApiScope(ApiStub& stub);
}  // namespace internal

// An ApiStub, or a kind of one, for the length of a scope. It applies to its own thread, to the
// TBB workers that help that thread, and to the threads that descend from it and have no stub of
// their own, however long ago they started. Any other thread joins with a ScopedHost. At its end
// the test fails for any misuse that was not taken, and for any fault that never came.
template <typename Api>
class ScopedStub : public Api {
 public:
  template <typename... Arguments>
  explicit ScopedStub(const Arguments&... arguments)
      : Api(internal::HostForApiStub(), arguments...) {
    internal::BeginApiScope(*this);
  }
  ~ScopedStub() override { internal::EndApiScope(*this); }

 private:
  ScopedHost binding_{*this};
};

// ScopedApi stub("kv_*");
using ScopedApi = ScopedStub<ApiStub>;

// Calls to some functions, with conditions on their arguments. It matches a CallRecord.
class CallTo {
 public:
  using is_gtest_matcher = void;

  // NOLINTNEXTLINE(google-explicit-constructor): a pattern for functions is the simplest one.
  CallTo(const char* functions);

  // Each takes a parameter's name or "result", and a value or a matcher for it.
  CallTo With(const std::string& name, const ::testing::Matcher<long double>& number) const;
  // For the value as a trace shows it, less the quotes of a string.
  CallTo WithText(const std::string& name,
                  const ::testing::Matcher<const std::string&>& text) const;

  bool MatchAndExplain(const CallRecord& call, std::ostream* why) const;
  void DescribeTo(std::ostream* stream) const;
  void DescribeNegationTo(std::ostream* stream) const;

  bool IsFor(const CallRecord& call) const;
  // "kv_put, where key is equal to "a"".
  const std::string& description() const { return description_; }

 private:
  struct Condition {
    std::string name;
    std::function<bool(const RecordedValue&)> holds;
  };

  CallTo And(Condition condition, const std::string& description) const;

  std::vector<std::string> functions_;
  std::vector<Condition> conditions_;
  std::string description_;
};

using CallsMatcher = ::testing::Matcher<const CallTrace&>;

// Each throws if the trace did not watch any of the functions that it asks about.
CallsMatcher HasCall(const CallTo& call);
CallsMatcher HasCallCount(const ::testing::Matcher<int64_t>& count, const CallTo& call);
// Others may come between.
CallsMatcher HasCallsInOrder(std::initializer_list<CallTo> wanted);

struct SweepOptions {
  // Whose calls are made to fail. Those without a declared failure never are.
  std::string functions = "*";
  // Whose failure the body need not report, besides those that release a resource.
  std::string may_ignore;
  // Whose failure it need not report if its very next call is to the same function.
  std::string may_retry;
};

struct SweptCall {
  CallRecord call;
  // What the body threw; empty if nothing.
  std::string error;
};

struct [[nodiscard]] SweepResult {
  std::vector<SweptCall> swept;
  // What went wrong, each with the call that was made to fail.
  std::vector<std::string> findings;
};

std::ostream& operator<<(std::ostream& stream, const SweepResult& result);

namespace internal {
SweepResult Sweep(const std::function<void()>& body, const SweepOptions& options,
                  std::unique_ptr<ApiStub> (*make_stub)());
}  // namespace internal

// Runs `body` once for each call that it makes, with that call failing. Each time it must throw,
// and neither leak nor misuse anything. It must make the same calls at every run but the first,
// which is left for what a process does only once; and it must still work afterwards.
template <typename Scope = ScopedApi>
SweepResult SweepFaults(const std::function<void()>& body, const SweepOptions& options = {}) {
  return internal::Sweep(body, options,
                         []() -> std::unique_ptr<ApiStub> { return std::make_unique<Scope>(); });
}

// The sweep found nothing.
::testing::Matcher<const SweepResult&> FailsCleanly();

}  // namespace assay

#endif  // ASSAY_STUB_SCOPED_API_H_
