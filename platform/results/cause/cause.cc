#include "assay/results/cause/cause.h"

#include <algorithm>
#include <cctype>

namespace assay {
namespace {

constexpr size_t kLongestLine = 400;

bool IsInWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

std::string_view WithoutPlace(std::string_view line) {
  for (const std::string_view place : {"test_data_set_", "output '", "item "}) {
    const size_t end = line.find(": ");
    if (line.starts_with(place) && end != std::string_view::npos) line.remove_prefix(end + 2);
  }
  return line;
}

struct Mask {
  size_t length = 0;
  std::string_view text;
};

// Returns a mask if the text starts with something that varies from case to case.
Mask MaskOf(std::string_view text) {
  constexpr std::string_view kOpening = "'\"[{";
  constexpr std::string_view kClosing = "'\"]}";
  constexpr std::string_view kMasks[] = {"'…'", "\"…\"", "[…]", "{…}"};
  if (const size_t kind = kOpening.find(text[0]); kind != std::string_view::npos) {
    const size_t end = text.find(kClosing[kind], 1);
    if (end != std::string_view::npos) return {end + 1, kMasks[kind]};
  }
  if (text[0] == '/') {
    const size_t last = text.substr(0, text.find(' ')).rfind('/');
    if (last > 0) return {last + 1, ""};
  }
  if (!std::isdigit(static_cast<unsigned char>(text[0]))) return {};
  const auto end = std::ranges::find_if(text, [](char c) { return !IsInWord(c) && c != '.'; });
  return {static_cast<size_t>(end - text.begin()), "N"};
}

}  // namespace

std::string GeneralCause(std::string_view message) {
  std::string_view line = WithoutPlace(message.substr(0, message.find('\n')));
  for (const std::string_view mismatch : {" elements are wrong", " elements is wrong"}) {
    if (line.find(mismatch) != std::string_view::npos) return "wrong values";
  }
  std::string cause;
  for (char before = ' '; !line.empty();) {
    if (cause.size() >= kLongestLine && (line[0] & 0xc0) != 0x80) break;
    // A shape follows its element type, but a digit or an apostrophe there is part of a word.
    const Mask mask = IsInWord(before) && line[0] != '[' ? Mask() : MaskOf(line);
    const size_t length = std::max<size_t>(mask.length, 1);
    cause += mask.length > 0 ? mask.text : line.substr(0, 1);
    before = line[length - 1];
    line.remove_prefix(length);
  }
  return cause;
}

std::string Shortened(std::string_view text, size_t longest) {
  if (text.size() <= longest) return std::string(text);
  while (longest > 0 && (text[longest] & 0xc0) == 0x80) --longest;
  return std::string(text.substr(0, longest)) + "…";
}

std::string OwnReason(const Result& result) {
  if (result.reason.empty() || GeneralCause(result.reason) == GeneralCause(result.message))
    return "";
  return result.reason;
}

}  // namespace assay
