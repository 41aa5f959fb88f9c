#include "assay/results/formats/json_scanner.h"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "assay/base/limits.h"

namespace assay {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// from_chars also takes "01", "1.", "-.5" and "-inf".
bool IsJsonNumber(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const auto digit_at = [&](size_t at) { return at < number.size() && IsDigit(number[at]); };
  const size_t point = number.find('.');
  return digit_at(0) && !(number[0] == '0' && digit_at(1)) &&
         (point == std::string_view::npos || digit_at(point + 1));
}

}  // namespace

void JsonScanner::Require(bool condition) const {
  if (!condition) throw InvalidInput("bad JSON at byte ", at_ + 1);
}

char JsonScanner::Peek() {
  for (; at_ < text_.size(); ++at_) {
    const char c = text_[at_];
    if (c != ' ' && c != '\t' && c != '\n' && c != '\r') return c;
  }
  return 0;
}

bool JsonScanner::Take(std::string_view word) {
  if (Peek() != word[0] || !text_.substr(at_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

unsigned JsonScanner::ReadHex() {
  const std::string_view digits = text_.substr(at_, 4);
  const char* first = std::to_address(digits.begin());
  unsigned code = 0;
  Require(std::from_chars(first, first + digits.size(), code, 16).ptr - first == 4);
  at_ += 4;
  return code;
}

void JsonScanner::ReadEscape(std::string& text) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  Require(at_ < text_.size());
  if (const char letter = text_[at_++]; letter != 'u') {
    Require(kLetters.find(letter) != std::string_view::npos);
    text += kMeanings[kLetters.find(letter)];
    return;
  }
  unsigned code = ReadHex();
  if (code >= 0xd800 && code <= 0xdfff) {
    Require(code < 0xdc00 && text_.substr(at_).starts_with("\\u"));
    at_ += 2;
    const unsigned low = ReadHex();
    Require(low >= 0xdc00 && low <= 0xdfff);
    code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
  }
  constexpr unsigned kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLeads[more] | code >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80 | (code >> (6 * more) & 0x3f));
}

bool JsonScanner::Read(std::string& text) {
  if (!Take("\"")) {
    Skip();
    return false;
  }
  for (text.clear();; ReadEscape(text)) {
    size_t end = at_;
    while (end < text_.size() && text_[end] != '"' && text_[end] != '\\' &&
           static_cast<unsigned char>(text_[end]) >= ' ')
      ++end;
    text += text_.substr(at_, end - at_);
    at_ = end;
    Require(at_ < text_.size() && (text_[at_] == '"' || text_[at_] == '\\'));
    if (text_[at_++] == '"') return true;
  }
}

bool JsonScanner::Read(double& number) {
  if (const char first = Peek(); first != '-' && !IsDigit(first)) {
    Skip();
    return false;
  }
  const char* start = text_.data() + at_;
  const auto [end, error] = std::from_chars(start, text_.data() + text_.size(), number);
  Require(IsJsonNumber({start, end}));
  // It does not say whether that was too large or too small.
  if (error != std::errc()) number = std::strtod(std::string(start, end).c_str(), nullptr);
  Require(std::isfinite(number));
  at_ += end - start;
  return true;
}

bool JsonScanner::Read(bool& truth) {
  const bool yes = Take("true");
  if (!yes && !Take("false")) {
    Skip();
    return false;
  }
  truth = yes;
  return true;
}

void JsonScanner::Skip() {
  const char first = Peek();
  std::string text;
  double number = 0;
  if (first == '"') {
    Read(text);
  } else if (first == '-' || IsDigit(first)) {
    Read(number);
  } else if (first == '{' || first == '[') {
    for (Enter(first); Next(first == '{' ? &text : nullptr);) Skip();
  } else {
    Require(Take("true") || Take("false") || Take("null"));
  }
}

bool JsonScanner::Enter(char bracket) {
  if (!Take({&bracket, 1})) {
    Skip();
    return false;
  }
  if (++depth_ > kDeepestBrackets)
    throw BeyondLimit(StrCat("it is nested more than ", kDeepestBrackets, " deep"));
  fresh_ = true;
  return true;
}

bool JsonScanner::Next(std::string* key) {
  const bool first = fresh_;
  fresh_ = false;
  if (Take(key ? "}" : "]")) {
    --depth_;
    return false;
  }
  Require(first || Take(","));
  if (key) Require(Read(*key) && Take(":"));
  return true;
}

void JsonScanner::Finish() {
  Peek();
  Require(at_ == text_.size());
}

}  // namespace assay
