#include "assay/base/words.h"

#include <cctype>

#include "assay/base/error.h"

namespace assay {

std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c));
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (in_word) {
      words.back() += c;
    }
  }
  if (quote != 0) throw InvalidInput("a quote is not closed in: ", text);
  return words;
}

}  // namespace assay
