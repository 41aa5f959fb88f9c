#include "assay/base/limits.h"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

// Just past the string that starts at `at`, or past the text if that never ends.
size_t StringEnd(std::string_view text, size_t at, Syntax syntax) {
  const char quote = text[at];
  const bool triple =
      syntax == Syntax::kToml && text.substr(at).starts_with(quote == '"' ? R"(""")" : "'''");
  const std::string_view mark = text.substr(at, triple ? 3 : 1);
  for (at += mark.size(); at < text.size() && !text.substr(at).starts_with(mark); ++at) {
    if (text[at] == '\\' && quote == '"') ++at;
  }
  // Quotes just before the closing three belong to the string.
  return triple ? text.find_first_not_of(quote, at) : at + 1;
}

}  // namespace

Error BeyondLimit(std::string_view excess) {
  return InvalidInput(excess, ", which is Assay's limit");
}

void CheckRank(size_t rank) {
  if (std::cmp_greater(rank, kMostAxes))
    throw BeyondLimit(StrCat("a shape has ", rank, " axes, more than ", kMostAxes));
}

void CheckElements(int64_t count) {
  if (count > kMostTensorElements)
    throw BeyondLimit(StrCat("a tensor has ", count, " elements, more than ", kMostTensorElements));
}

void CheckNesting(std::string_view text, Syntax syntax) {
  const bool toml = syntax == Syntax::kToml;
  const int deepest = toml ? kDeepestToml : kDeepestBrackets;
  int brackets = 0;
  // In TOML, each dot of a key opens a table.
  int dots = 0;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '"' || (c == '\'' && toml)) {
      at = StringEnd(text, at, syntax);
      continue;
    }
    if (c == '#' && syntax != Syntax::kJson) {
      at = text.find('\n', at);
      continue;
    }
    if (c == '(' || c == '[' || c == '{') ++brackets;
    if ((c == ')' || c == ']' || c == '}') && brackets > 0) --brackets;
    if (c == '.' && toml) ++dots;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (std::max(brackets, dots) > deepest) {
      throw BeyondLimit(StrCat("line ", 1 + std::ranges::count(text.substr(0, at), '\n'),
                               " is nested more than ", deepest, " deep"));
    }
    ++at;
  }
}

}  // namespace assay
