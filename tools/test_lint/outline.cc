#include "assay/tools/test_lint/outline.h"

#include <algorithm>

namespace assay {
namespace {

constexpr int kDeepestScope = 200;

bool Opens(const Token& token) { return token.Is("(") || token.Is("{") || token.Is("["); }
bool Closes(const Token& token) { return token.Is(")") || token.Is("}") || token.Is("]"); }

// The index after the token at `at`, or after its partner if it opens a bracket.
size_t Skip(Tokens tokens, size_t at) {
  return std::min(at + (Opens(tokens[at]) ? Inside(tokens, at).size() + 2 : 1), tokens.size());
}

void OutlineScope(Tokens tokens, const std::string& owner, int depth,
                  std::vector<Declaration>& found);

// A variable that holds a lambda counts as a function.
Declaration VariableOf(Tokens tokens, const std::string& owner, int line) {
  const size_t sign =
      std::ranges::find_if(tokens, [](const Token& token) { return token.Is("="); }) -
      tokens.begin();
  if (sign > 0 && sign + 1 < tokens.size() && tokens[sign + 1].Is("[") && tokens.back().Is("}"))
    return {tokens[sign - 1].text, {}, tokens.subspan(sign + 1), owner, line};
  return {"", tokens, {}, owner, line};
}

// Returns how many tokens the first declaration has.
size_t OutlineOne(Tokens tokens, const std::string& owner, int depth,
                  std::vector<Declaration>& found) {
  Declaration declaration{.owner = owner, .line = tokens[0].line};
  std::string scope_name = owner;
  bool is_scope = false;
  bool assigns = false;
  // A constructor's body is taken to start at the colon before its members.
  size_t colon = 0;
  size_t at = 0;
  for (; at < tokens.size() && !tokens[at].Is(";"); at = Skip(tokens, at)) {
    const Token& token = tokens[at];
    const bool after_word = at > 0 && tokens[at - 1].kind == Token::kWord;
    const bool callable = !declaration.name.empty() && !assigns;
    if (token.Is("namespace") || token.Is("class") || token.Is("struct")) {
      is_scope = true;
      if (!token.Is("namespace") && at + 1 < tokens.size()) scope_name = tokens[at + 1].text;
    } else if (token.Is("=")) {
      assigns |= !(after_word && tokens[at - 1].Is("operator"));
    } else if (token.Is(":")) {
      if (callable && colon == 0) colon = at;
    } else if (token.Is("(") && after_word && declaration.name.empty() && !assigns) {
      declaration = {tokens[at - 1].text, Inside(tokens, at), {}, owner, tokens[at - 1].line};
      if (at > 2 && tokens[at - 2].Is("::")) declaration.owner = tokens[at - 3].text;
    } else if (token.Is("{") && callable && !(colon > 0 && after_word)) {
      const size_t start = colon > 0 ? colon : at;
      declaration.body = tokens.subspan(start, Skip(tokens, at) - start);
      found.push_back(declaration);
      return Skip(tokens, at);
    } else if (token.Is("{") && is_scope && !assigns) {
      if (depth < kDeepestScope) OutlineScope(Inside(tokens, at), scope_name, depth + 1, found);
      return Skip(tokens, at);
    }
  }
  if (assigns || declaration.name.empty())
    declaration = VariableOf(tokens.first(at), owner, tokens[0].line);
  found.push_back(declaration);
  return std::min(at + 1, tokens.size());
}

void OutlineScope(Tokens tokens, const std::string& owner, int depth,
                  std::vector<Declaration>& found) {
  while (!tokens.empty()) tokens = tokens.subspan(OutlineOne(tokens, owner, depth, found));
}

}  // namespace

Tokens Inside(Tokens tokens, size_t open) {
  size_t end = open + 1;
  for (int depth = 1; end < tokens.size(); ++end) {
    depth += Opens(tokens[end]) ? 1 : Closes(tokens[end]) ? -1 : 0;
    if (depth == 0) break;
  }
  return tokens.subspan(open + 1, end - open - 1);
}

std::vector<Tokens> SplitArguments(Tokens tokens) {
  std::vector<Tokens> arguments;
  size_t start = 0;
  for (size_t at = 0; at < tokens.size(); at = Skip(tokens, at)) {
    if (!tokens[at].Is(",")) continue;
    arguments.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  if (start < tokens.size()) arguments.push_back(tokens.subspan(start));
  return arguments;
}

std::vector<Declaration> Outline(Tokens tokens) {
  std::vector<Declaration> found;
  OutlineScope(tokens, "", 0, found);
  return found;
}

}  // namespace assay
