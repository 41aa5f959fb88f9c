#include "assay/gtest/known_failure.h"

#include <cstdio>
#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/running_test.h"

namespace assay {
namespace {

using ::testing::TestPartResult;

struct ExpectedFailure {
  std::string reason;
  std::string message;
  // The results from before the call of ExpectFailure() are not expected.
  int first_part;
};

std::optional<ExpectedFailure>& Expected() {
  static auto& expected = *new std::optional<ExpectedFailure>;
  return expected;
}

}  // namespace

void ExpectFailure(const char* reason, const char* message) {
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) throw InvalidInput("ExpectFailure() belongs in a test");
  if (OneLine(reason).empty()) throw InvalidInput("ExpectFailure() needs a reason");
  Expected() = {reason, message, test->result()->total_part_count()};
}

void SettleKnownFailure(const ::testing::TestResult& result) {
  const std::optional<ExpectedFailure> expected = std::exchange(Expected(), std::nullopt);
  if (!expected || result.Skipped()) return;
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  if (!result.Failed()) {
    NoteOnTest("xpass", {expected->reason});
    ADD_FAILURE_AT(test.file(), test.line())
        << "it passed, but its source expects it to fail: " << expected->reason;
    return;
  }
  std::vector<const TestPartResult*> failures;
  for (int i = 0; i < result.total_part_count(); ++i) {
    const TestPartResult& part = result.GetTestPartResult(i);
    if (!part.failed()) continue;
    if (i < expected->first_part) return;
    if (std::string_view(part.message()).find(expected->message) == std::string_view::npos) {
      ADD_FAILURE_AT(test.file(), test.line()) << "this is not the known failure, which has '"
                                               << expected->message << "': " << expected->reason;
      return;
    }
    failures.push_back(&part);
  }
  constexpr size_t kLongestMessage = 1000;
  NoteOnTest("xfail",
             {expected->reason, std::string(failures.at(0)->summary()).substr(0, kLongestMessage)});
  // GoogleTest has no expected failures. Catching them as they come would keep a fatal one from
  // ending the test, so they are turned into skips afterwards.
  for (const TestPartResult* part : failures) {
    *const_cast<TestPartResult*>(part) = {TestPartResult::kSkip, part->file_name(),
                                          part->line_number(),
                                          ("known failure: " + expected->reason).c_str()};
  }
  std::printf("that is a known failure: %s\n", expected->reason.c_str());
}

}  // namespace assay
