#include "assay/matrix/suite/stable_text.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "assay/base/text.h"

namespace assay {
namespace {

// A rule stays readable with this many parts.
constexpr size_t kMostParts = 6;

constexpr char kPunctuation[] = "'\"`()[]{}<>,.:;!?=";

bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }
bool IsLetter(unsigned char c) { return c >= 128 || std::isalpha(c) != 0; }

std::string_view Trimmed(std::string_view text, const char* characters = " ") {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

bool HasAnyOf(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool MayVary(std::string_view word, std::string_view previous) {
  word = Trimmed(word, kPunctuation);
  previous = Trimmed(previous, kPunctuation);
  for (const std::string_view label : {"status", "signal", "code", "errno", "Errno"}) {
    if (previous == label && std::ranges::all_of(word, IsDigit)) return false;
  }
  for (const std::string_view day : {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}) {
    if (word == day || previous == day) return true;
  }
  // The digits of a name such as "float16" or "Conv2D" are no number.
  const auto digits = std::ranges::count_if(word, IsDigit);
  const bool name = digits <= 2 && std::ranges::find_if(word, IsDigit) - word.begin() >= 3 &&
                    std::ranges::count_if(word, IsLetter) + digits == std::ssize(word);
  return (digits > 0 && !name) || HasAnyOf(word, {"/", "\\", "tmp"});
}

void AddStableParts(std::string_view line, std::vector<std::string>& parts) {
  std::vector<std::string> stretches(1);
  std::string previous;
  for (const std::string& word : Split(line, ' ')) {
    if (MayVary(word, std::exchange(previous, word))) {
      stretches.emplace_back();
    } else {
      stretches.back() += word + " ";
    }
  }
  // The newline keeps "no kernel for Conv" from matching "no kernel for ConvTranspose".
  if (!stretches.back().empty()) stretches.back().back() = '\n';
  for (const std::string& stretch : stretches) {
    const std::string part(Trimmed(stretch));
    // A word such as "at" or "ms" tells nothing of the cause.
    if (std::ranges::count_if(part, IsLetter) > 3 && std::ranges::count(parts, part) == 0)
      parts.push_back(part);
  }
}

}  // namespace

std::vector<std::string> StablePartsOfCause(std::string_view message) {
  const std::vector<std::string> lines = Split(message, '\n');
  std::vector<std::string> parts;
  if (lines.empty()) return parts;
  AddStableParts(lines.front(), parts);
  // Every assertion ends in the same signal. Other last words may be any line of a log.
  if (HasAnyOf(lines.front(), {"SIGABRT"})) {
    const auto assertion =
        std::find_if(lines.begin() + 1, lines.end(), [](const std::string& line) {
          return !line.starts_with("  at ") &&
                 HasAnyOf(line, {"Assertion", "Check failed", "what():"});
        });
    if (assertion != lines.end()) AddStableParts(*assertion, parts);
  }
  parts.resize(std::min(parts.size(), kMostParts));
  // A traceback gives each statement below its place, and indents it further.
  for (size_t i = lines.size() - 1; i > 1; --i) {
    const size_t indent = lines[i - 1].find("File \"");
    if (indent != lines[i - 1].find_first_not_of(' ') || Trimmed(lines[i]).empty() ||
        lines[i].find_first_not_of(' ') <= indent)
      continue;
    parts.emplace_back(Trimmed(lines[i]));
    break;
  }
  return parts;
}

}  // namespace assay
