#include "assay/engine/programs/test_output.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/base/process/test_variables.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr std::string_view kStartMark = "[ RUN      ] ";
constexpr std::string_view kRuleMark = "[----------] ";
constexpr std::pair<std::string_view, Status> kEndMarks[] = {{"[       OK ] ", Status::kPass},
                                                             {"[  FAILED  ] ", Status::kFail},
                                                             {"[  SKIPPED ] ", Status::kSkipped}};
constexpr std::string_view kFailureEnd = ": Failure\n";
constexpr std::string_view kSkipEnd = ": Skipped\n";
// GoogleMock prints this as the program exits.
constexpr std::string_view kLeakedMock = "ERROR: this mock object";
constexpr size_t kLongestOutput = 1 << 20;

// GoogleTest puts a line's number, or "unknown file", before the mark.
bool HasFailure(std::string_view text) {
  for (size_t at = text.find(kFailureEnd); at != text.npos; at = text.find(kFailureEnd, at + 1)) {
    const std::string_view place = text.substr(0, at);
    const size_t colon = place.find_last_not_of("0123456789");
    if (place.ends_with("unknown file") ||
        (colon != place.npos && colon + 1 < at && place[colon] == ':'))
      return true;
  }
  return text.find(kLeakedMock) != text.npos;
}

// A main() may turn colours on, whatever its flags say.
void EraseColours(std::string& line) {
  for (size_t at = line.find("\x1b["); at != line.npos; at = line.find("\x1b[", at)) {
    const size_t end = line.find_first_not_of("0123456789;", at + 2);
    if (end != line.npos && line[end] == 'm') {
      line.erase(at, end + 1 - at);
    } else {
      ++at;
    }
  }
}

// The line ends as in "(12 ms)".
double SecondsIn(std::string_view line) {
  const size_t start = line.rfind('(') + 1;
  return ParseNumber<int64_t>(line.substr(start, line.rfind(" ms)") - start)).value_or(0) / 1e3;
}

std::string_view WithoutLastNewlines(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace

void TestOutputReader::Read(std::string_view bytes) {
  for (size_t end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
    EraseColours(partial_line_.append(bytes.substr(0, end + 1)));
    ReadLine(partial_line_);
    partial_line_.clear();
    bytes.remove_prefix(end + 1);
  }
  partial_line_ += bytes;
  if (partial_line_.size() < 2 * kLongestOutput) return;
  Append(std::string_view(partial_line_).substr(0, kLongestOutput));
  partial_line_.erase(0, kLongestOutput);
}

void TestOutputReader::Finish() {
  Append(std::exchange(partial_line_, ""));
  if (running_.empty() && !is_setting_up_) ChargeTearDown();
}

void TestOutputReader::ReadLine(std::string_view line) {
  // A test may leave its last line open, so a mark can stand anywhere.
  for (size_t at = line.find('['); at != line.npos; at = line.find('[', at + 1)) {
    const std::string_view text = line.substr(at, line.size() - 1 - at);
    if (!text.starts_with("[ ") && !text.starts_with(kRuleMark)) continue;
    Append(line.substr(0, at));
    if (ReadNote(text) || ReadStart(text) || ReadEnd(text)) {
      ++events_;
      return;
    }
    if (running_.empty() && text.starts_with(kRuleMark)) return ReadRule(text);
    line.remove_prefix(std::exchange(at, 0));
  }
  Append(line);
}

bool TestOutputReader::ReadNote(std::string_view text) {
  if (!text.starts_with(kNoteMark)) return false;
  std::vector<std::string> words;
  try {
    VisitJson(text.substr(std::size(kNoteMark) - 1), [&](JsonPath, const JsonValue& value) {
      if (const auto* word = std::get_if<std::string_view>(&value)) words.emplace_back(*word);
    });
  } catch (const Error&) {
    return false;
  }
  if (words.size() < 2) return false;
  notes[words[0]][words[1]].assign(words.begin() + 2, words.end());
  return true;
}

bool TestOutputReader::ReadStart(std::string_view text) {
  if (!running_.empty() || !text.starts_with(kStartMark)) return false;
  if (held_) settled_.push_back(*std::exchange(held_, std::nullopt));
  if (HasFailure(output_)) failed_set_up_ = output_;
  running_ = text.substr(kStartMark.size());
  output_.clear();
  is_setting_up_ = false;
  return true;
}

bool TestOutputReader::ReadEnd(std::string_view text) {
  for (const auto& [mark, status] : kEndMarks) {
    if (running_.empty() || !text.starts_with(mark)) continue;
    const std::string_view rest = text.substr(mark.size());
    if (!rest.starts_with(running_)) continue;
    const std::string_view after = rest.substr(running_.size());
    if (!after.empty() && !after.starts_with(" (") && !after.starts_with(", where")) continue;
    held_ = {std::exchange(running_, ""), status, "", std::exchange(output_, ""), SecondsIn(after)};
    if (!failed_set_up_.empty()) {
      held_->status = Status::kError;
      held_->problem = "the set-up before the test failed";
      held_->output.insert(0, failed_set_up_);
    }
    return true;
  }
  return false;
}

// A rule starts or ends a suite, or the set-up or tear-down of the whole program.
void TestOutputReader::ReadRule(std::string_view text) {
  const bool ends_suite = text.ends_with(" ms total)");
  if (!is_setting_up_) ChargeTearDown();
  failed_for_all_suites_ |= is_setting_up_ && !held_ && HasFailure(output_);
  if (ends_suite && !failed_for_all_suites_) failed_set_up_.clear();
  has_printer_ = true;
  is_setting_up_ = !ends_suite && text.find("tear-down") == text.npos;
}

void TestOutputReader::ChargeTearDown() {
  if (!held_ || !HasFailure(output_)) return;
  held_->status = Status::kError;
  held_->problem = "the tear-down after the test failed";
  held_->output += std::exchange(output_, "");
}

void TestOutputReader::Append(std::string_view text) {
  output_ += text;
  if (output_.size() < 2 * kLongestOutput) return;
  output_.replace(kLongestOutput / 2, output_.size() - kLongestOutput,
                  "\n(much is left out here)\n");
}

std::vector<TestOutcome> TestOutputReader::TakeSettled() { return std::exchange(settled_, {}); }
std::optional<TestOutcome> TestOutputReader::TakeHeld() { return std::exchange(held_, {}); }

std::string DescribeFailures(std::string_view output, std::string_view place) {
  constexpr size_t kLongestFailures = 6000;
  constexpr size_t kLongestBefore = 2000;
  const size_t end = std::min(output.find(kFailureEnd), output.size());
  const size_t start = end == output.size() ? end : output.rfind('\n', end) + 1;
  std::string message;
  if (start < end) {
    const std::string_view own = output.substr(start, end - start);
    std::string_view rest = WithoutLastNewlines(output.substr(end + kFailureEnd.size()));
    // FAIL() and ADD_FAILURE() put this before their own text.
    if (constexpr std::string_view kFiller = "Failed\n"; rest.starts_with(kFiller))
      rest.remove_prefix(kFiller.size());
    message = StrCat(own.ends_with("unknown file") ? place : own, ": ",
                     rest.substr(0, kLongestFailures), rest.size() > kLongestFailures ? "..." : "");
  }
  const std::string_view before = WithoutLastNewlines(output.substr(0, start));
  if (before.empty()) return message;
  return StrCat(message, message.empty() ? "it printed:\n" : "\nbefore that, it printed:\n",
                before.size() > kLongestBefore ? "..." : "",
                before.substr(before.size() - std::min(before.size(), kLongestBefore)));
}

std::string SkipReasonIn(std::string_view output) {
  const size_t end = output.rfind(kSkipEnd);
  return OneLine(end == output.npos ? "" : output.substr(end + kSkipEnd.size()));
}

}  // namespace assay
