#include "assay/tools/test_lint/lexer.h"

#include <algorithm>
#include <cctype>

namespace assay {
namespace {

bool IsWordByte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || (c & 0x80);
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  }

  std::vector<Token> Run() {
    while (!rest_.empty()) Step();
    return std::move(tokens_);
  }

 private:
  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  // Takes the terminator too, but does not return it.
  std::string_view TakeThrough(std::string_view terminator) {
    const std::string_view taken = Take(rest_.find(terminator));
    Take(terminator.size());
    return taken;
  }

  bool TakeSplice() {
    const size_t length = rest_.starts_with("\\\n") ? 2 : rest_.starts_with("\\\r\n") ? 3 : 0;
    return !Take(length).empty();
  }

  void Emit(Token::Kind kind, std::string_view text, int line) {
    if (!in_directive_) tokens_.push_back({kind, std::string(text), line});
  }

  std::string_view TakeQuoted() {
    const char quote = Take(1)[0];
    size_t end = 0;
    while (end < rest_.size() && rest_[end] != quote && rest_[end] != '\n')
      end += rest_[end] == '\\' ? 2 : 1;
    const std::string_view text = Take(end);
    if (rest_.starts_with(quote)) Take(1);
    return text;
  }

  void TakeWord(int line) {
    // In a number, an apostrophe only separates digits.
    const bool number = std::isdigit(static_cast<unsigned char>(rest_[0]));
    const auto end = std::ranges::find_if_not(
        rest_, [&](char c) { return IsWordByte(c) || (number && c == '\''); });
    const std::string_view word = Take(end - rest_.begin());
    const bool raw = rest_.starts_with('"') &&
                     (word == "R" || word == "u8R" || word == "uR" || word == "UR" || word == "LR");
    if (!raw) return Emit(Token::kWord, word, line);
    Take(1);
    const std::string delimiter(TakeThrough("("));
    Emit(Token::kLiteral, TakeThrough(")" + delimiter + '"'), line);
  }

  void Step() {
    const int line = line_;
    const char c = rest_[0];
    if (TakeSplice()) return;
    if (rest_.starts_with("//")) {
      while (!rest_.empty() && rest_[0] != '\n') {
        if (!TakeSplice()) Take(1);
      }
    } else if (rest_.starts_with("/*")) {
      Take(2);
      TakeThrough("*/");
    } else if (c == '#' || std::isspace(static_cast<unsigned char>(c))) {
      in_directive_ = c == '#' || (in_directive_ && c != '\n');
      Take(1);
    } else if (c == '"' || c == '\'') {
      Emit(Token::kLiteral, TakeQuoted(), line);
    } else if (IsWordByte(c)) {
      TakeWord(line);
    } else {
      Emit(Token::kPunctuation, Take(rest_.starts_with("::") || rest_.starts_with("->") ? 2 : 1),
           line);
    }
  }

  std::string_view rest_;
  int line_ = 1;
  bool in_directive_ = false;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view source) { return Lexer(source).Run(); }

}  // namespace assay
