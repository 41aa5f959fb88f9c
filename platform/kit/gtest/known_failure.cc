#include "assay/gtest/known_failure.h"

#include <algorithm>
#include <cstdio>
#include <utility>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/gtest/matrix.h"
#include "assay/gtest/test_in_progress.h"

namespace assay {
namespace {

using ::testing::TestPartResult;

struct ExpectedFailure {
  std::string reason;
  std::string message;
  // The results from before the call of ExpectFailure() are not expected.
  int first_part;
  bool has_come = false;
};

std::vector<ExpectedFailure>& Expected() {
  static auto& expected = *new std::vector<ExpectedFailure>;
  return expected;
}

}  // namespace

void ExpectFailure(const char* reason, const char* message) {
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) throw InvalidInput("ExpectFailure() belongs in a test");
  if (OneLine(reason).empty()) throw InvalidInput("ExpectFailure() needs a reason");
  Expected().push_back({reason, message, test->result()->total_part_count()});
}

void SettleKnownFailure(const ::testing::TestResult& result, bool has_mistake) {
  std::vector<ExpectedFailure> all = std::exchange(Expected(), {});
  if (all.empty() || result.Skipped() || (has_mistake && result.Failed())) return;
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  std::vector<const TestPartResult*> failures;
  for (int i = 0; i < result.total_part_count(); ++i) {
    const TestPartResult& part = result.GetTestPartResult(i);
    if (!part.failed()) continue;
    if (i < all[0].first_part) return;
    bool is_known = false;
    for (ExpectedFailure& expected : all) {
      if (i < expected.first_part ||
          std::string_view(part.message()).find(expected.message) == std::string_view::npos)
        continue;
      is_known = expected.has_come = true;
    }
    if (!is_known) {
      ADD_FAILURE_AT(test.file(), test.line()) << "this is not the known failure, which has '"
                                               << all.back().message << "': " << all.back().reason;
      return;
    }
    failures.push_back(&part);
  }
  if (const auto fixed = std::ranges::find(all, false, &ExpectedFailure::has_come);
      fixed != all.end()) {
    NoteOnTest("xpass", {fixed->reason});
    ADD_FAILURE_AT(test.file(), test.line())
        << "it passed, but its source expects it to fail: " << fixed->reason;
    return;
  }
  const ExpectedFailure* expected = &all.back();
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
