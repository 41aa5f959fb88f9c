#include "assay/stub/scoped_api.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <exception>
#include <sstream>

#include "assay/base/error.h"
#include "assay/base/process/death_message.h"
#include "assay/base/text.h"
#include "assay/gtest/make_matcher.h"
#include "assay/stub/declarations.h"
#include "assay/stub/thread_family.h"

namespace assay {
namespace {

// Why the calls to the right function are not the right calls.
std::string NearMisses(CallTrace::const_iterator first, CallTrace::const_iterator last,
                       const CallTo& wanted) {
  constexpr int kMostShown = 5;
  std::string text;
  for (int shown = 0; first != last && shown < kMostShown; ++first) {
    std::ostringstream why;
    if (!wanted.IsFor(*first) || wanted.MatchAndExplain(*first, &why)) continue;
    text += StrCat("\n  call ", first->number, " is one ", why.str());
    ++shown;
  }
  return text;
}

// A function that nothing watched would pass for one that was never called.
void CheckWatched(const CallTrace& calls, const CallTo& wanted) {
  const auto is_wanted = [&](const std::string& name) { return wanted.IsFor({.function = name}); };
  if (!calls.watched.empty() && std::ranges::none_of(calls.watched, is_wanted))
    throw InvalidInput("this trace did not watch for calls to ", wanted.description());
}

// One run of a sweep's body.
struct Trial {
  CallTrace calls;
  std::optional<Error> error;
  std::vector<std::string> objections;
  std::vector<std::string> leaks;
};

void AddLines(const std::vector<std::string>& lines, std::vector<std::string>& to) {
  to.insert(to.end(), lines.begin(), lines.end());
}

Trial Try(const std::function<void()>& body, std::unique_ptr<ApiStub> stub,
          const std::string& functions, int64_t failing_call) {
  Trial trial;
  if (failing_call > 0) stub->Fail(functions, failing_call);
  try {
    body();
  } catch (const Error& error) {
    trial.error = error;
  } catch (const std::exception& error) {
    trial.error = BackendFailure(error.what());
  } catch (...) {
    trial.error = CurrentError();
  }
  trial.calls = stub->calls(functions);
  std::erase_if(trial.calls, [](const CallRecord& call) {
    return !internal::FindFunction(call.function)->failure;
  });
  trial.objections = stub->TakeMisuse();
  for (const std::string& leak : stub->FindLeaks()) trial.leaks.push_back("it leaks " + leak);
  stub->CancelFaults();
  return trial;
}

}  // namespace

Host& internal::HostForApiStub() {
  ApiStub::FindHostsThrough(CurrentHost);
  return CurrentHost();
}

void internal::BeginApiScope(ApiStub& stub) {
  FindOtherStubsThrough(BorrowStubOfAncestor);
  LendToDescendants(stub);
}

void internal::EndApiScope(ApiStub& stub) {
  TakeBackFromDescendants(stub);
  for (const std::string& line : stub.TakeMisuse()) ADD_FAILURE() << line;
  if (std::uncaught_exceptions() > 0) return;
  for (const std::string& line : stub.CancelFaults()) ADD_FAILURE() << line;
}

CallTo::CallTo(const char* functions) : description_(functions) {
  for (const internal::ApiFunction* function : internal::SelectFunctions(functions))
    functions_.push_back(function->name);
}

CallTo CallTo::And(Condition condition, const std::string& description) const {
  // Checked now, or a misspelt name would pass wherever no such call is made.
  for (const std::string& function : functions_) {
    std::vector<std::string> names;
    for (const internal::Parameter& parameter : internal::FindFunction(function)->parameters)
      names.push_back(names.empty() ? "result" : parameter.name);
    if (std::ranges::count(names, condition.name) == 0)
      throw InvalidInput(function, ": ", UnknownName("parameter", condition.name, names));
  }
  CallTo narrower = *this;
  narrower.description_ +=
      StrCat(conditions_.empty() ? " where " : " and ", condition.name, " ", description);
  narrower.conditions_.push_back(std::move(condition));
  return narrower;
}

CallTo CallTo::With(const std::string& name, const ::testing::Matcher<long double>& number) const {
  return And(
      {name,
       [=](const RecordedValue& value) { return value.number && number.Matches(*value.number); }},
      ::testing::DescribeMatcher<long double>(number));
}

CallTo CallTo::WithText(const std::string& name,
                        const ::testing::Matcher<const std::string&>& text) const {
  return And(
      {name,
       [=](const RecordedValue& value) {
         const bool quoted = value.text.starts_with('"');
         return text.Matches(quoted ? value.text.substr(1, value.text.size() - 2) : value.text);
       }},
      ::testing::DescribeMatcher<const std::string&>(text));
}

bool CallTo::IsFor(const CallRecord& call) const {
  return std::ranges::count(functions_, call.function) > 0;
}

bool CallTo::MatchAndExplain(const CallRecord& call, std::ostream* why) const {
  if (!IsFor(call)) return false;
  for (const Condition& condition : conditions_) {
    const RecordedValue& value = call[condition.name];
    if (condition.holds(value)) continue;
    if (why) *why << "whose " << value.name << " is " << value.text;
    return false;
  }
  return true;
}

void CallTo::DescribeTo(std::ostream* stream) const { *stream << "is a call to " << description_; }

void CallTo::DescribeNegationTo(std::ostream* stream) const {
  *stream << "is no call to " << description_;
}

CallsMatcher HasCall(const CallTo& call) { return HasCallsInOrder({call}); }

CallsMatcher HasCallCount(const ::testing::Matcher<int64_t>& count, const CallTo& call) {
  return MakeMatcher<const CallTrace&>(
      StrCat("has a number of calls to ", call.description(), " that ",
             ::testing::DescribeMatcher<int64_t>(count)),
      [=](const CallTrace& calls) -> Objection {
        CheckWatched(calls, call);
        const int64_t found = std::ranges::count_if(
            calls, [&](const CallRecord& record) { return call.MatchAndExplain(record, nullptr); });
        if (count.Matches(found)) return std::nullopt;
        return StrCat("which has ", found, NearMisses(calls.begin(), calls.end(), call));
      });
}

CallsMatcher HasCallsInOrder(std::initializer_list<CallTo> wanted) {
  const std::vector<CallTo> steps(wanted);
  std::vector<std::string> descriptions;
  for (const CallTo& step : wanted) descriptions.push_back(step.description());
  return MakeMatcher<const CallTrace&>(
      "has a call to " + StrJoin(descriptions, ", then to "),
      [=](const CallTrace& calls) -> Objection {
        for (const CallTo& step : steps) CheckWatched(calls, step);
        auto rest = calls.begin();
        for (const CallTo& step : steps) {
          const auto found = std::find_if(rest, calls.end(), [&](const CallRecord& record) {
            return step.MatchAndExplain(record, nullptr);
          });
          if (found == calls.end()) {
            return StrCat("which has no call to ", step.description(),
                          rest == calls.begin() ? "" : StrCat(" after call ", rest[-1].number),
                          NearMisses(rest, calls.end(), step));
          }
          rest = found + 1;
        }
        return std::nullopt;
      });
}

SweepResult internal::Sweep(const std::function<void()>& body, const SweepOptions& options,
                            std::unique_ptr<ApiStub> (*make_stub)()) {
  const auto select = [](const std::string& pattern) {
    return pattern.empty() ? FunctionSet() : SelectFunctions(pattern);
  };
  const FunctionSet ignorable = select(options.may_ignore);
  FunctionSet retriable = select(options.may_retry);
  retriable.merge(select(make_stub()->MayBeRetried()));
  SweepResult result;
  const auto run_undisturbed = [&](const char* when, bool may_keep) {
    Trial trial = Try(body, make_stub(), options.functions, 0);
    if (trial.error) trial.objections.push_back(StrCat("it throws: ", trial.error->what()));
    if (!may_keep) AddLines(trial.leaks, trial.objections);
    for (const std::string& objection : trial.objections)
      result.findings.push_back(StrCat(when, ", ", objection));
    return trial.calls;
  };

  run_undisturbed("with no fault", /*may_keep=*/true);
  if (!result.findings.empty()) return result;
  const CallTrace plan = run_undisturbed("with no fault", /*may_keep=*/false);
  if (!result.findings.empty()) return result;
  if (plan.empty()) throw InvalidInput("the body makes no call that can fail, so nothing is swept");

  for (int64_t nth = 1; nth <= std::ssize(plan); ++nth) {
    const std::string which = StrCat("call ", nth, " of ", plan.size());
    const std::string step = StrCat("the sweep fails ", which, ", ", plan[nth - 1].function);
    SCOPED_TRACE(step);
    const ScopedDeathMessage last_words(step + ", and the body dies of that");
    Trial trial = Try(body, make_stub(), options.functions, nth);
    const auto failed = std::ranges::find(trial.calls, true, &CallRecord::injected);
    if (failed == trial.calls.end()) {
      result.findings.push_back(StrCat(which, ", ", plan[nth - 1], ", did not come again"));
      continue;
    }
    const CallRecord& call = *failed;
    const ApiFunction* function = FindFunction(call.function);
    if (!trial.error) {
      const bool retried = retriable.contains(function) && failed + 1 != trial.calls.end() &&
                           failed[1].function == call.function;
      if (!function->releases() && !ignorable.contains(function) && !retried)
        trial.objections.emplace_back("the error is swallowed");
    } else if (trial.error->kind() == ErrorKind::kUnsupported ||
               trial.error->kind() == ErrorKind::kInternal) {
      trial.objections.push_back(
          StrCat("the error passes for ",
                 trial.error->kind() == ErrorKind::kInternal ? "a bug" : "a lack of support", ": ",
                 trial.error->what()));
    }
    AddLines(trial.leaks, trial.objections);
    result.swept.push_back({call, trial.error ? trial.error->what() : ""});
    if (trial.objections.empty()) continue;
    result.findings.push_back(
        StrCat("when ", which, " fails, ", call, ":\n    ", StrJoin(trial.objections, "\n    ")));
  }
  run_undisturbed("after the sweep", /*may_keep=*/false);
  return result;
}

std::ostream& operator<<(std::ostream& stream, const SweepResult& result) {
  return stream << "a sweep over " << Counted(std::ssize(result.swept), "call");
}

::testing::Matcher<const SweepResult&> FailsCleanly() {
  return MakeMatcher<const SweepResult&>(
      "fails cleanly at every call", [](const SweepResult& result) -> Objection {
        constexpr size_t kMostShown = 10;
        if (result.findings.empty()) return std::nullopt;
        std::string text = "with " + Counted(std::ssize(result.findings), "finding");
        for (size_t i = 0; i < std::min(result.findings.size(), kMostShown); ++i)
          text += "\n  " + result.findings[i];
        return text;
      });
}

}  // namespace assay
