#include "assay/tools/test_lint/rules.h"

#include <algorithm>
#include <set>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/tools/test_lint/outline.h"

namespace assay {
namespace {

using Names = std::set<std::string>;

struct Call {
  const Token* name;
  std::vector<Tokens> arguments;
};

// Of free functions with these names: not of methods, and not declarations.
std::vector<Call> CallsOf(const Names& names, Tokens tokens) {
  std::vector<Call> calls;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i].kind != Token::kWord || !names.contains(tokens[i].text) || !tokens[i + 1].Is("("))
      continue;
    const bool method = i > 0 && (tokens[i - 1].Is(".") || tokens[i - 1].Is("->"));
    const bool declared = i > 0 && tokens[i - 1].kind == Token::kWord &&
                          !Names{"return", "else", "do"}.contains(tokens[i - 1].text);
    if (!method && !declared) calls.push_back({&tokens[i], SplitArguments(Inside(tokens, i + 1))});
  }
  return calls;
}

std::vector<std::string> LiteralsOf(Tokens tokens) {
  std::vector<std::string> literals;
  for (const Token& token : tokens) {
    if (token.kind == Token::kLiteral) literals.push_back(token.text);
  }
  return literals;
}

bool GivesReason(const Call& call, size_t argument) {
  const auto has_words = [](const Token& token) {
    return token.text.find_first_not_of(' ') != std::string::npos;
  };
  return argument < call.arguments.size() &&
         std::ranges::any_of(call.arguments[argument], has_words);
}

bool IsMatrixTest(const Declaration& d) {
  return d.name == "ASSAY_TEST" || d.name == "ASSAY_TEST_F";
}

bool IsPlainTest(const Declaration& d) {
  return Names{"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P", "GTEST_TEST"}.contains(
      d.name);
}

std::string SuiteOf(const Declaration& d) { return d.head.empty() ? "" : d.head[0].text; }

class Linter {
 public:
  explicit Linter(Tokens tokens) : declarations_(Outline(tokens)) {
    for (size_t known = 0; std::exchange(known, compilers_.size()) != compilers_.size();) {
      for (const Declaration& d : declarations_) {
        if (!IsMatrixTest(d) && !IsPlainTest(d) && !CallsOf(compilers_, d.body).empty())
          compilers_.insert(d.name);
      }
    }
  }

  std::vector<Finding> Run() {
    for (const Declaration& d : declarations_) {
      CheckStaticCompiles(d);
      if (IsPlainTest(d)) CheckPlainTest(d);
      if (IsMatrixTest(d)) CheckCellCount(d);
      if (d.name == "ASSAY_SUITE") CheckSuite(d);
    }
    std::ranges::stable_sort(findings_, {}, &Finding::line);
    return findings_;
  }

 private:
  void ReportStatic(Tokens tokens, const char* where) {
    for (const Call& call : CallsOf(compilers_, tokens)) {
      findings_.push_back(
          {call.name->line, "static-compile",
           StrCat(call.name->text, " compiles a graph ", where, ", so every mode would share it")});
    }
  }

  void CheckStaticCompiles(const Declaration& d) {
    const auto is_static = [](const Token& token) {
      return token.Is("static") || token.Is("thread_local");
    };
    if (d.body.empty() && (d.owner.empty() || std::ranges::any_of(d.head, is_static))) {
      ReportStatic(d.head, d.owner.empty() ? "at namespace scope" : "into a static");
    }
    if (d.name == "SetUpTestSuite") return ReportStatic(d.body, "for a whole suite");
    for (size_t start = 0; start < d.body.size(); ++start) {
      if (!is_static(d.body[start])) continue;
      size_t end = start;
      while (end < d.body.size() && !d.body[end].Is(";"))
        end += d.body[end].Is("{") ? Inside(d.body, end).size() + 1 : 1;
      ReportStatic(d.body.subspan(start, end - start), "into a static");
      start = end;
    }
  }

  void CheckPlainTest(const Declaration& test) {
    std::vector<Call> compiles = CallsOf(compilers_, test.body);
    bool excused = HasExcuse(test);
    // What its fixture does for every test, it does too.
    for (const Declaration& d : declarations_) {
      const bool sets_up = d.name == "SetUp" || d.name == d.owner || d.name.empty();
      if (d.owner != SuiteOf(test) || !sets_up) continue;
      excused |= HasExcuse(d);
      for (const Call& call : CallsOf(compilers_, d.name.empty() ? d.head : d.body))
        compiles.push_back(call);
    }
    if (!compiles.empty() && !excused) {
      findings_.push_back({test.line, "outside-matrix",
                           StrCat("this test compiles a graph outside the matrix, with ",
                                  compiles[0].name->text, " on line ", compiles[0].name->line,
                                  "; use ASSAY_TEST, or say why with OutsideMatrix(\"...\")")});
    }
    for (size_t i = 1; i < test.body.size(); ++i) {
      // As an argument or an initialiser, it is being used for something.
      if (!test.body[i - 1].Is(";") && !test.body[i - 1].Is("{")) continue;
      const size_t name = i + (test.body[i].Is("assay") ? 2 : 0);
      if (name + 1 >= test.body.size() || !test.body[name + 1].Is("(") ||
          !restrictions_.contains(test.body[name].text))
        continue;
      const size_t after = name + Inside(test.body, name + 1).size() + 3;
      if (after >= test.body.size() || !test.body[after].Is(";")) continue;
      findings_.push_back(
          {test.body[name].line, "idle-restriction",
           StrCat(test.body[name].text, " does nothing here; it is an argument of ASSAY_TEST")});
    }
  }

  static bool HasExcuse(const Declaration& d) {
    return std::ranges::any_of(CallsOf({"OutsideMatrix"}, d.body),
                               [](const Call& call) { return GivesReason(call, 0); });
  }

  void CheckSuite(const Declaration& suite) {
    for (const Declaration& d : declarations_) {
      if (!IsPlainTest(d) || SuiteOf(d) != SuiteOf(suite) || HasExcuse(d)) continue;
      findings_.push_back({d.line, "idle-restriction",
                           StrCat("the ASSAY_SUITE on line ", suite.line,
                                  " does not restrict this test, which is not in the matrix")});
    }
  }

  void CheckCellCount(const Declaration& test) {
    std::vector<Call> calls;
    for (const Declaration& d : declarations_) {
      if (d.name == "ASSAY_SUITE" && SuiteOf(d) == SuiteOf(test))
        calls = CallsOf(restrictions_, d.head);
    }
    for (const Call& call : CallsOf(restrictions_, test.head)) calls.push_back(call);

    std::vector<std::string> axes = {"backend", "level"};
    Names pinned;
    for (const Call& call : calls) {
      if (call.name->Is("Plus") || (call.name->Is("Only") && GivesReason(call, 2))) return;
      if (call.name->Is("Axes") && !call.arguments.empty()) axes = LiteralsOf(call.arguments[0]);
      if (!call.name->Is("Only") || call.arguments.size() < 2 ||
          LiteralsOf(call.arguments[1]).size() != 1)
        continue;
      for (const std::string& axis : LiteralsOf(call.arguments[0])) pinned.insert(axis);
    }
    if (axes.empty() ||
        !std::ranges::all_of(axes, [&](const std::string& axis) { return pinned.contains(axis); }))
      return;
    findings_.push_back(
        {test.line, "one-cell",
         "this test is narrowed to one cell; use --test_filter to debug, or give Only() a reason"});
  }

  const Names restrictions_ = {"Axes", "Only", "Also", "AllModes", "Plus", "Except"};
  Names compilers_ = {"BuildAndRun", "BuildModel", "BuildPassesOnly", "BuildStages"};
  std::vector<Declaration> declarations_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> LintTests(std::string_view source) {
  const std::vector<Token> tokens = Tokenize(source);
  return Linter(tokens).Run();
}

}  // namespace assay
