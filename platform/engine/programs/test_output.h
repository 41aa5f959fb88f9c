// Follows what a GoogleTest program prints, since that is all that outlives its crash.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_OUTPUT_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_OUTPUT_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// The kit's notes on one test have their values under their keys.
using TestNotes = std::map<std::string, std::vector<std::string>>;

struct TestOutcome {
  std::string name;
  Status status = Status::kError;
  // It says what went wrong, unless the output's own failures do.
  std::string problem;
  // Of a very long output, only the start and the end are kept.
  std::string output;
  double seconds = 0;
};

class TestOutputReader {
 public:
  void Read(std::string_view bytes);
  // Call it once the program has ended, for a last line that lacks its newline.
  void Finish();

  // Returns the tests whose outcome is settled. The latest test is held back until the next starts,
  // since the tear-down of its suite may still fail.
  std::vector<TestOutcome> TakeSettled();
  std::optional<TestOutcome> TakeHeld();

  // It is empty between tests.
  const std::string& running() const { return running_; }
  // Returns the output of the running test, or else all since the latest test.
  const std::string& output() const { return output_; }
  // Returns whether the program is between tests, and has begun another suite since the latest.
  bool is_setting_up() const { return is_setting_up_; }
  // The number grows whenever a test starts or ends, or a note comes.
  int64_t events() const { return events_; }
  // Returns false for a program that has replaced GoogleTest's printer.
  bool has_printer() const { return has_printer_; }

  // The key is a test's name, or "" for the program as a whole.
  std::map<std::string, TestNotes> notes;

 private:
  void ReadLine(std::string_view line);
  // Each returns whether the text, which starts with a mark, was its own.
  bool ReadNote(std::string_view text);
  bool ReadStart(std::string_view text);
  bool ReadEnd(std::string_view text);
  void ReadRule(std::string_view text);
  void Append(std::string_view text);
  // Fails the held test if the text since its end has a failure.
  void ChargeTearDown();

  std::string partial_line_;
  std::string running_;
  std::string output_;
  // The set-up of the running test's suite, or of the whole program, printed this failure.
  std::string failed_set_up_;
  bool failed_for_all_suites_ = false;
  bool is_setting_up_ = false;
  bool has_printer_ = false;
  int64_t events_ = 0;
  std::optional<TestOutcome> held_;
  std::vector<TestOutcome> settled_;
};

// Returns the failures in a test's output, under a first line that can stand alone, and then the
// end of what the test printed before them. `place` serves for a failure that names none.
std::string DescribeFailures(std::string_view output, std::string_view place);

// Returns the reason that a test gave GTEST_SKIP().
std::string SkipReasonIn(std::string_view output);

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_OUTPUT_H_
