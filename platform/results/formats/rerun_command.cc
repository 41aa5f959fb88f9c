#include "assay/results/formats/rerun_command.h"

#include <vector>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"

namespace assay {
namespace {

// The words are as ShellQuote() writes them, and keep their quotes.
std::vector<std::string> QuotedWords(const std::string& command) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (size_t i = 0; i < command.size(); ++i) {
    if (command[i] == ' ' && !quoted) {
      words.emplace_back();
      continue;
    }
    if (command[i] == '\'' && (quoted || i == 0 || command[i - 1] != '\\')) quoted = !quoted;
    words.back() += command[i];
  }
  return words;
}

}  // namespace

std::string WithOutputFolder(const std::string& command, const std::string& out) {
  std::vector<std::string> words = QuotedWords(command);
  for (std::string& word : words) {
    if (word.starts_with("--out=") || word.starts_with("'--out=") || word.starts_with("$'--out="))
      word = ShellQuote(StrCat("--out=", out, "/", kRerunFolder));
  }
  return StrJoin(words, " ");
}

std::string WithCase(const std::string& command, const std::string& path) {
  std::vector<std::string> words = QuotedWords(command);
  if (words.size() > 2) words[2] = ShellQuote(path);
  return StrJoin(words, " ");
}

}  // namespace assay
