// Just enough of C++'s lexical rules to tell code from comments and strings.
#ifndef ASSAY_TOOLS_TEST_LINT_LEXER_H_
#define ASSAY_TOOLS_TEST_LINT_LEXER_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct Token {
  enum Kind { kWord, kLiteral, kPunctuation };

  Kind kind;
  // A literal's is what is between its quotes. Punctuation is one character, "::" or "->".
  std::string text;
  int line;

  bool Is(std::string_view code) const { return kind != kLiteral && text == code; }
};

// Leaves out comments and preprocessor lines. Any text will do.
std::vector<Token> Tokenize(std::string_view source);

}  // namespace assay

#endif  // ASSAY_TOOLS_TEST_LINT_LEXER_H_
