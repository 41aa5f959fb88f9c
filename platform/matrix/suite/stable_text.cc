#include "assay/matrix/suite/stable_text.h"

#include <algorithm>
#include <cctype>

#include "assay/base/text.h"

namespace assay {
namespace {

// A rule stays readable with this many parts.
constexpr size_t kMostParts = 6;

bool IsDigit(unsigned char c) { return std::isdigit(c) != 0; }
bool IsLetter(unsigned char c) { return c >= 128 || std::isalpha(c) != 0; }

std::string_view WithoutPunctuation(std::string_view text) {
  const auto in_word = [](char c) { return IsLetter(c) || IsDigit(c); };
  while (!text.empty() && !in_word(text.front())) text.remove_prefix(1);
  while (!text.empty() && !in_word(text.back())) text.remove_suffix(1);
  return text;
}

bool HasAnyOf(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool MayVary(std::string_view word, std::string_view previous) {
  word = WithoutPunctuation(word);
  previous = WithoutPunctuation(previous);
  for (const std::string_view label : {"status", "signal", "code", "errno", "Errno"}) {
    if (previous == label && std::ranges::all_of(word, IsDigit)) return false;
  }
  for (const std::string_view day : {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}) {
    if (word == day || previous == day) return true;
  }
  return std::ranges::any_of(word, IsDigit) || HasAnyOf(word, {"/", "\\", "tmp"});
}

// The length of the word that starts the text. A quotation in it may hold spaces.
size_t WordLength(std::string_view text, bool& quoted) {
  size_t at = 0;
  for (; at < text.size() && text[at] != ' '; ++at) {
    const bool opens =
        (text[at] == '\'' || text[at] == '"') && (at == 0 || !IsLetter(text[at - 1]));
    const size_t end = opens ? text.find(text[at], at + 1) : std::string_view::npos;
    if (end == std::string_view::npos) continue;
    quoted = true;
    at = end;
  }
  return at;
}

void AddStableParts(std::string_view line, std::vector<std::string>& parts) {
  size_t start = 0;
  const auto end_part = [&](size_t end) {
    const std::string part(WithoutPunctuation(line.substr(start, end - start)));
    // A word such as "at" or "ms" tells nothing of the cause.
    if (std::ranges::count_if(part, IsLetter) > 3 && std::ranges::count(parts, part) == 0)
      parts.push_back(part);
  };
  std::string_view previous;
  for (size_t at = 0; at < line.size();) {
    bool quoted = false;
    const std::string_view word = line.substr(at, WordLength(line.substr(at), quoted));
    if (quoted || MayVary(word, previous)) {
      end_part(at);
      start = at + word.size();
    }
    previous = word;
    at += word.size() + 1;
  }
  end_part(line.size());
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
  return parts;
}

}  // namespace assay
