#include "assay/faker/graphs/recipe.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::graphs {
namespace {

// These are the binary operators, from the loosest to the tightest.
constexpr std::string_view kLevels[] = {"< ==", "..", "+ -", "* / %"};

Term Form(std::string_view symbol, Term first) {
  Term form{
      .kind = Term::kForm, .text = std::string(symbol), .file = first.file, .line = first.line};
  form.parts.push_back(std::move(first));
  return form;
}

template <typename... Parts>
Error SyntaxError(const RecipeSource& at, const Parts&... message) {
  return InternalError(at.file, ":", at.line, ": ", message...);
}

class Parser {
 public:
  // It adds the operators that it meets to `ops`.
  Parser(const RecipeSource& body, std::vector<std::string>& ops)
      : at_(body), rest_(body.text), ops_(ops) {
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
    int line_breaks = 0;
    for (; std::isspace(At(0)); rest_.remove_prefix(1)) line_breaks += At(0) == '\n';
    // What is missing at the end is missing on the last line.
    if (!rest_.empty()) at_.line += line_breaks;
    size_t end = rest_.starts_with("..") || rest_.starts_with("==") ? 2 : 1;
    if (At(0) == '\'') {
      end = rest_.find_first_of("'\n", 1) + 1;
      if (At(end - 1) != '\'') throw SyntaxError(at_, "a text has no closing quote");
    }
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
    const auto describe = [](std::string_view text) {
      return text.empty() ? std::string("the end of the entry") : StrCat("'", text, "'");
    };
    if (!Accept(token))
      throw SyntaxError(at_, "expected ", describe(token), ", not ", describe(token_));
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
    if (term.kind != Term::kName) throw SyntaxError(at_, "only a name can stand before '='");
    Term naming = Form("=", std::move(term));
    naming.parts.push_back(Statement());
    return naming;
  }

  Term Binary(size_t level) {
    if (level == std::size(kLevels)) return Accept("-") ? Form("neg", Binary(level)) : Postfix();
    Term term = Binary(level + 1);
    while (!token_.empty() && IsListed(token_, kLevels[level])) {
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
    Term term{.kind = Term::kName, .text = std::string(token_), .file = at_.file, .line = at_.line};
    if (token_.empty()) throw SyntaxError(at_, "the entry ends too soon");
    if (!std::isalnum(token_[0]) && token_[0] != '\'' && !IsListed(token_, "( [ $ _ *"))
      throw SyntaxError(at_, "expected a value, not '", token_, "'");
    Advance();
    if (term.text == "(") {
      term = Series();
      Expect(")");
    } else if (term.text == "[") {
      term.kind = Term::kForm;
      Arguments(term, "]");
    } else if (std::isdigit(term.text[0])) {
      const std::optional<double> number = ParseNumber<double>(term.text);
      if (!number) throw InternalError(term.Place(), ": '", term.text, "' is no number");
      term.kind = Term::kNumber;
      term.number = *number;
    } else if (term.text[0] == '\'') {
      term.kind = Term::kText;
      term.text = term.text.substr(1, term.text.size() - 2);
    } else if (std::isupper(term.text[0]) && token_ != "=") {
      term.kind = Term::kOperator;
      ops_.push_back(term.text);
    }
    return term;
  }

  // Its line is that of the present token.
  RecipeSource at_;
  std::string_view rest_;
  std::string_view token_;
  std::vector<std::string>& ops_;
};

// Reads the words after `op` or `motif`.
void ReadHeading(const RecipeSource& entry, std::span<const std::string> words, Recipe& recipe) {
  for (const std::string& word : words) {
    if (std::isdigit(word[0])) {
      recipe.least_rank = word.front() - '0';
      recipe.most_rank = word.back() - '0';
      const bool well_formed = word.size() == 1 || (word.size() == 3 && word[1] == '-');
      if (!well_formed || recipe.least_rank > recipe.most_rank || recipe.most_rank > 5)
        throw SyntaxError(entry, "'", word, "' is no rank or range of ranks from 0 to 5");
    } else if (const Domain* domain = FindDomain(word)) {
      recipe.domain = *domain;
    } else if (word == "untyped") {
      recipe.floats_only = false;
    } else {
      recipe.names.push_back(word);
    }
  }
}

void ReadEntry(const RecipeSource& entry, RecipeTable& table) {
  const size_t colon = entry.text.find(':');
  const std::string_view heading = entry.text.substr(0, colon);
  const std::vector<std::string> words = Split(OneLine(heading), ' ');
  if (colon == std::string_view::npos || words.size() < 2)
    throw SyntaxError(entry, "an entry starts with its kind, a name and a colon");
  const std::string& kind = words[0];
  if (!IsListed(kind, "op motif attribute def"))
    throw SyntaxError(entry,
                      UnknownName("kind of entry", kind, {"op", "motif", "attribute", "def"}));
  const RecipeSource body{entry.file,
                          entry.line + static_cast<int>(std::ranges::count(heading, '\n')),
                          entry.text.substr(colon + 1)};
  Recipe recipe{.floats_only = kind == "motif",
                .body = Parser(body, table.known_ops).Whole(),
                .place = StrCat(entry.file, ":", entry.line)};
  const auto define = [&](std::map<std::string, Recipe>& defined, const std::string& name) {
    if (!defined.emplace(name, recipe).second)
      throw SyntaxError(entry, "'", name, "' is already defined at ", defined.at(name).place);
  };
  if (kind == "def") {
    recipe.names.assign(words.begin() + 2, words.end());
    define(table.functions, words[1]);
  } else if (kind == "attribute") {
    recipe.names.assign(words.begin() + 1, words.end());
    for (const std::string& name : recipe.names) define(table.attributes, name);
  } else {
    ReadHeading(entry, std::span(words).subspan(1), recipe);
    if (recipe.names.empty()) throw SyntaxError(entry, "the entry has no name");
    if (kind == "motif" && recipe.names.size() > 1)
      throw SyntaxError(entry, "'", recipe.names[1], "' is no rank and no domain");
    if (kind == "op")
      table.known_ops.insert(table.known_ops.end(), recipe.names.begin(), recipe.names.end());
    (kind == "op" ? table.operators : table.motifs).push_back(std::move(recipe));
  }
}

// Takes a line, and the indented lines that follow it, from the front of `rest`.
RecipeSource TakeEntry(RecipeSource& rest) {
  RecipeSource entry = rest;
  size_t end = 0;
  do {
    end = std::min(rest.text.find('\n', end), rest.text.size() - 1) + 1;
    ++rest.line;
  } while (end < rest.text.size() && rest.text[end] == ' ');
  entry.text = rest.text.substr(0, end);
  rest.text.remove_prefix(end);
  return entry;
}

}  // namespace

bool Term::AddsNode() const {
  return kind == kCall && (parts[0].kind != kName || parts[0].text == "$" || parts[0].text == "op");
}

std::string Term::Place() const { return StrCat(file, ":", line); }

RecipeTable ReadRecipes(std::span<const RecipeSource> sources) {
  RecipeTable table;
  for (RecipeSource rest : sources) {
    while (!rest.text.empty()) {
      const RecipeSource entry = TakeEntry(rest);
      if (entry.text[0] != '\n' && entry.text[0] != '#') {
        ReadEntry(entry, table);
      } else if (entry.text.find("\n ") != std::string_view::npos) {
        throw SyntaxError(
            entry, "a blank line or a comment ends an entry, so no indented line may follow");
      }
    }
  }
  std::vector<std::string>& ops = table.known_ops;
  std::sort(ops.begin(), ops.end());
  ops.erase(std::unique(ops.begin(), ops.end()), ops.end());
  return table;
}

const RecipeTable& BuiltInRecipes() {
  static const RecipeTable table =
      ReadRecipes(std::array{OperatorRecipes(), ContribRecipes(), MotifRecipes()});
  return table;
}

}  // namespace assay::graphs
