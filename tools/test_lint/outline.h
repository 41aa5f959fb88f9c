// Cuts a C++ file into its declarations, without understanding them.
#ifndef ASSAY_TOOLS_TEST_LINT_OUTLINE_H_
#define ASSAY_TOOLS_TEST_LINT_OUTLINE_H_

#include <span>
#include <string>
#include <vector>

#include "assay/tools/test_lint/lexer.h"

namespace assay {

using Tokens = std::span<const Token>;

// At namespace or class scope.
struct Declaration {
  // A function's name, or a macro's such as TEST. Empty for a variable.
  std::string name;
  // For a function or a macro, what is between its parentheses; otherwise the whole of it.
  Tokens head;
  Tokens body;
  // The class that it is in, if any.
  std::string owner;
  int line;
};

std::vector<Declaration> Outline(Tokens tokens);

// What is between the bracket at `open` and its partner.
Tokens Inside(Tokens tokens, size_t open);

// At the commas that are in no bracket.
std::vector<Tokens> SplitArguments(Tokens tokens);

}  // namespace assay

#endif  // ASSAY_TOOLS_TEST_LINT_OUTLINE_H_
