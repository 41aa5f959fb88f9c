#include "assay/engine/programs/test_output.h"

#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/engine/programs/test_report.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Returns "name status" for each test. The text comes in pieces of the given size.
std::vector<std::string> Outcomes(std::string_view text, size_t piece = 1 << 20) {
  TestOutputReader reader;
  for (size_t at = 0; at < text.size(); at += piece) reader.Read(text.substr(at, piece));
  reader.Finish();
  std::vector<TestOutcome> all = reader.TakeSettled();
  if (std::optional<TestOutcome> held = reader.TakeHeld()) all.push_back(*held);
  std::vector<std::string> lines;
  for (const TestOutcome& outcome : all) lines.push_back(StrCat(outcome.name, " ", outcome.status));
  return lines;
}

TEST(TestOutput, GivesTheSameOutcomesHoweverItIsCut) {
  const std::string text =
      "[----------] 3 tests from A\n[ RUN      ] A.One\nno newline [x] [       OK ] A.One (3 ms)\n"
      "[ RUN      ] A.Two/0\n[       OK ] A.Two/01 (0 ms)\n[ RUN      ] Inner.Test\n"
      "[  FAILED  ] A.Two/0, where GetParam() = 4 (0 ms)\n[ RUN      ] A.Three\n"
      "[  SKIPPED ] A.Three (0 ms)\n[----------] 3 tests from A (3 ms total)\n"
      "[  FAILED  ] A.Two/0, where GetParam() = 4\n";
  for (size_t piece = 1; piece < 40; ++piece)
    EXPECT_THAT(Outcomes(text, piece),
                ElementsAre("A.One pass", "A.Two/0 fail", "A.Three skipped"));
}

TEST(TestOutput, ChargesAFailureBetweenTestsToTheSuiteThatHadIt) {
  const std::string first =
      "[----------] 1 test from A\n[ RUN      ] A.T\n[       OK ] A.T (0 ms)\n";
  const std::string between =
      "[----------] 1 test from A (0 ms total)\n\n[----------] 1 test from B\n";
  const std::string last = "[ RUN      ] B.T\n[       OK ] B.T (0 ms)\n";
  const std::string failure = "a.cc:1: Failure\nFailed\n";
  EXPECT_THAT(Outcomes(first + failure + between + last), ElementsAre("A.T error", "B.T pass"));
  EXPECT_THAT(Outcomes(first + between + failure + last), ElementsAre("A.T pass", "B.T error"));
  EXPECT_THAT(
      Outcomes("[----------] Global test environment set-up.\n" + failure + first + between + last),
      ElementsAre("A.T error", "B.T error"));
}

TEST(TestOutput, KeepsTheStartAndTheEndOfEndlessOutput) {
  TestOutputReader reader;
  reader.Read("[ RUN      ] A.T\nfirst");
  for (int i = 0; i < 300; ++i) reader.Read(std::string(1 << 16, 'x'));
  reader.Read("last[       OK ] A.T (0 ms)\n");
  const std::string output = reader.TakeHeld().value().output;
  EXPECT_LT(output.size(), 3 << 20);
  EXPECT_TRUE(output.starts_with("first") && output.ends_with("last"));
}

TEST(TestOutput, PutsTheFirstFailureOnTheFirstLine) {
  EXPECT_EQ(DescribeFailures("hello\na.cc:7: Failure\nValue of: x\n  Actual: 1\n\n", "b.cc:1"),
            "a.cc:7: Value of: x\n  Actual: 1\nbefore that, it printed:\nhello");
  EXPECT_EQ(DescribeFailures("unknown file: Failure\nC++ exception\n", "b.cc:1"),
            "b.cc:1: C++ exception");
}

TEST(TestReport, ReadsNamesInEitherEncodingOfUtf8) {
  for (const char* name : {"\\u00E5\\u0080\\u00BC", "值"}) {
    const std::vector<ReportedTest> tests = ReadTestReport(StrCat(
        R"({"name": "AllTests", "testsuites": [{"name": "S", "testsuite": [{"name": ")", name,
        R"(", "file": "a.cc", "line": 3, "result": "COMPLETED", "failures": [{"failure": "a.cc:4\nbad"}]}]}]})"));
    ASSERT_EQ(tests.size(), 1);
    EXPECT_EQ(tests[0].outcome.name, "S.值");
    EXPECT_EQ(tests[0].source_line, "a.cc:3");
    EXPECT_EQ(tests[0].outcome.status, Status::kFail);
    EXPECT_THAT(tests[0].outcome.output, HasSubstr("a.cc:4: Failure\nbad"));
  }
}

}  // namespace
}  // namespace assay
