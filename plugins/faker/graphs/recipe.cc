#include "assay/faker/graphs/recipe.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::graphs {
namespace {

// Binary operators, from the loosest to the tightest.
constexpr std::string_view kLevels[] = {"< ==", "..", "+ -", "* / %"};

Term Form(std::string_view symbol, Term first) {
  Term form{Term::kForm, std::string(symbol)};
  form.parts.push_back(std::move(first));
  return form;
}

class Parser {
 public:
  Parser(std::string_view text, std::vector<std::string>& ops) : rest_(text), ops_(ops) {
    Advance();
  }

  Term Whole() {
    Term term = Series();
    Expect("");
    return term;
  }

 private:
  char At(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  void Advance() {
    while (std::isspace(At(0))) rest_.remove_prefix(1);
    size_t end = rest_.starts_with("..") || rest_.starts_with("==") ? 2 : 1;
    if (At(0) == '\'') end = rest_.find('\'', 1) + 1;
    if (std::isalpha(At(0))) {
      while (std::isalnum(At(end)) || At(end) == '_') ++end;
    } else if (std::isdigit(At(0))) {
      while (std::isdigit(At(end)) || At(end) == 'e' || At(end - 1) == 'e' ||
             (At(end) == '.' && At(end + 1) != '.'))
        ++end;
    }
    token_ = rest_.substr(0, end);
    rest_.remove_prefix(token_.size());
  }

  bool Accept(std::string_view token) {
    if (token_ != token) return false;
    Advance();
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) throw InternalError("a recipe lacks '", token, "' at ", token_, rest_);
  }

  Term Several(std::string_view separator, Term (Parser::*part)()) {
    Term first = (this->*part)();
    if (token_ != separator) return first;
    Term form = Form(separator, std::move(first));
    while (Accept(separator)) form.parts.push_back((this->*part)());
    return form;
  }

  Term Series() { return Several(";", &Parser::Statement); }
  Term Comparison() { return Binary(0); }

  Term Statement() {
    if (Accept("?")) return Form("?", Statement());
    Term term = Several("|", &Parser::Comparison);
    if (!Accept("=")) return term;
    Term naming = Form("=", std::move(term));
    naming.parts.push_back(Statement());
    return naming;
  }

  Term Binary(size_t level) {
    if (level == std::size(kLevels)) return Accept("-") ? Form("neg", Binary(level)) : Postfix();
    Term term = Binary(level + 1);
    while (!token_.empty() && Among(token_, kLevels[level])) {
      term = Form(token_, std::move(term));
      Advance();
      term.parts.push_back(Binary(level + 1));
    }
    return term;
  }

  void Arguments(Term& term, std::string_view closer) {
    while (!Accept(closer)) {
      term.parts.push_back(Statement());
      if (token_ != closer) Expect(",");
    }
  }

  Term Postfix() {
    Term term = Primary();
    while (token_ == "(" || token_ == "[") {
      term = Form("index", std::move(term));
      if (Accept("(")) {
        term.kind = Term::kCall;
        Arguments(term, ")");
        continue;
      }
      Advance();
      term.parts.push_back(token_ == ":" ? Term{Term::kNumber} : Statement());
      if (Accept(":")) {
        term.text = "slice";
        term.parts.push_back(token_ == "]" ? Term{Term::kNumber, "", 1e9} : Statement());
      }
      Expect("]");
    }
    return term;
  }

  Term Primary() {
    Term term{Term::kName, std::string(token_)};
    if (token_.empty()) throw InternalError("a recipe ends too soon");
    Advance();
    if (term.text == "(") {
      term = Series();
      Expect(")");
    } else if (term.text == "[") {
      term.kind = Term::kForm;
      Arguments(term, "]");
    } else if (std::isdigit(term.text[0])) {
      term = {Term::kNumber, "", ParseNumber<double>(term.text).value()};
    } else if (term.text[0] == '\'') {
      term = {Term::kText, term.text.substr(1, term.text.size() - 2)};
    } else if (std::isupper(term.text[0])) {
      term.kind = Term::kText;
      ops_.push_back(term.text);
    }
    return term;
  }

  std::string_view rest_;
  std::string_view token_;
  std::vector<std::string>& ops_;
};

void ReadEntry(std::string_view entry, Cookbook& book) {
  const size_t colon = entry.find(':');
  const std::vector<std::string> words = Split(OneLine(entry.substr(0, colon)), ' ');
  const std::string& kind = words.at(0);
  Recipe recipe{.floats_only = kind == "motif",
                .body = Parser(entry.substr(colon + 1), book.known_ops).Whole()};
  for (size_t i = kind == "def" ? 2 : 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (std::isdigit(word[0])) {
      recipe.least_rank = word.front() - '0';
      recipe.most_rank = word.back() - '0';
    } else if (const Domain* domain = FindDomain(word)) {
      recipe.domain = *domain;
    } else if (word == "untyped") {
      recipe.floats_only = false;
    } else {
      recipe.names.push_back(word);
    }
  }
  if (kind == "op") {
    book.known_ops.insert(book.known_ops.end(), recipe.names.begin(), recipe.names.end());
    book.operators.push_back(std::move(recipe));
  } else if (kind == "motif") {
    book.motifs.push_back(std::move(recipe));
  } else if (kind == "def") {
    book.functions[words.at(1)] = std::move(recipe);
  } else {
    for (const std::string& name : recipe.names) book.attributes[name] = recipe;
  }
}

Cookbook ReadCookbook() {
  Cookbook book;
  std::string entry;
  for (const std::string& line : Split(StrCat(OperatorRecipes(), MotifRecipes()), '\n')) {
    if (!line.starts_with(' ') && !entry.empty()) ReadEntry(std::exchange(entry, ""), book);
    if (!line.starts_with('#')) entry += line;
  }
  std::vector<std::string>& ops = book.known_ops;
  std::sort(ops.begin(), ops.end());
  ops.erase(std::unique(ops.begin(), ops.end()), ops.end());
  return book;
}

}  // namespace

const Cookbook& TheCookbook() {
  static const Cookbook book = ReadCookbook();
  return book;
}

}  // namespace assay::graphs
