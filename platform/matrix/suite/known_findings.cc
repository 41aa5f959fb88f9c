#include "assay/matrix/suite/known_findings.h"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/matrix/suite/toml_file.h"

namespace assay {
namespace {

bool IsTypeWord(const std::string& word) {
  return word == kIntegerWord ||
         std::ranges::any_of(AllDTypes(), [&](DType dtype) { return ToString(dtype) == word; });
}

// A segmentation fault that needs geometry is an access beyond a tensor. It is chance whether that
// crashes or gives a wrong value, and for which type or member of a family.
Cause WithoutChance(Cause cause) {
  std::vector<NodePattern::Term>& terms = cause.needs.terms;
  if (cause.status != Status::kCrash || cause.error.find("SIGSEGV") == std::string::npos ||
      terms.size() != 1 || std::ranges::none_of(terms[0], IsGeometryWord))
    return cause;
  if (const OperatorFamily* family = FamilyOf({.op = terms[0][0]})) terms[0][0] = family->name;
  std::erase_if(terms[0], IsTypeWord);
  cause.status = Status::kFail;
  cause.error.clear();
  return cause;
}

bool DifferOnlyInGeometry(const NodePattern::Term& a, const NodePattern::Term& b) {
  const NodePattern::Term& shorter = a.size() < b.size() ? a : b;
  NodePattern::Term further = a.size() < b.size() ? b : a;
  for (const std::string& word : shorter) {
    if (std::erase(further, word) == 0) return false;
  }
  // Otherwise any bug of an operator would hide all that depend on its sizes or axes.
  return further.empty() || (std::ranges::any_of(shorter, IsGeometryWord) &&
                             std::ranges::all_of(further, IsGeometryWord));
}

bool HasAllWords(const NodePattern& larger, const NodePattern& smaller) {
  return !smaller.terms.empty() && std::ranges::all_of(smaller.terms, [&](const auto& term) {
    return std::ranges::any_of(larger.terms, [&](const auto& other) {
      return std::ranges::all_of(
          term, [&](const auto& word) { return std::ranges::count(other, word) > 0; });
    });
  });
}

std::string TextOrNothing(const TomlValue& table, std::string_view key) {
  return table.Find(key) ? table.Get(key).Text() : "";
}

std::vector<std::string> TextsOrNothing(const TomlValue& table, std::string_view key) {
  return table.Find(key) ? table.Get(key).Texts() : std::vector<std::string>();
}

KnownFinding ReadFinding(const TomlValue& table) {
  table.RequireTableOf({"id", "reason", "tool", "status", "passes", "needs", "error", "arithmetic",
                        "levels", "model"});
  KnownFinding finding{.id = table.Get("id").Text(),
                       .cause = {.tool = table.Get("tool").Text(),
                                 .passes = TextsOrNothing(table, "passes"),
                                 .error = TextOrNothing(table, "error"),
                                 .arithmetic = TextOrNothing(table, "arithmetic")},
                       .reason = table.Get("reason").Text(),
                       .model = TextOrNothing(table, "model")};
  const std::string status = table.Get("status").Text();
  const std::string needs = TextOrNothing(table, "needs");
  try {
    finding.cause.status = ParseStatus(status);
    finding.cause.needs = NodePattern::Parse(needs);
  } catch (const Error& error) {
    throw table.Mistake(error.what());
  }
  if (const TomlValue* levels = table.Find("levels")) {
    for (const TomlValue& level : levels->Items())
      finding.levels.push_back(static_cast<int>(std::min(level.Number(), 1e6)));
  }
  return finding;
}

}  // namespace

std::string IdOf(const Cause& cause) {
  constexpr size_t kLongest = 80;
  std::vector<std::string> parts = {cause.tool.substr(0, cause.tool.find_first_of(".:")),
                                    ToString(cause.status)};
  parts.insert(parts.end(), cause.passes.begin(), cause.passes.end());
  for (const NodePattern::Term& term : cause.needs.terms) parts.push_back(term.front());
  if (!cause.arithmetic.empty()) parts.push_back(cause.arithmetic);
  std::string name = StrJoin(parts, "-").substr(0, kLongest);
  std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '-'; }, '_');
  const std::string all = StrCat(cause.tool, "\n", cause.status, "\n", cause.passes, "\n",
                                 cause.needs, "\n", cause.error, "\n", cause.arithmetic);
  char hash[16];
  std::snprintf(hash, sizeof(hash), "-%06x", static_cast<unsigned>(DeriveSeed(0, all) & 0xffffff));
  return name + hash;
}

bool AreOneBug(const Cause& earlier, const Cause& later) {
  const auto are_alike = [](const Cause& a, const Cause& b) {
    return a.tool == b.tool && a.status == b.status && a.passes == b.passes && a.error == b.error &&
           a.arithmetic == b.arithmetic &&
           (std::ranges::equal(a.needs.terms, b.needs.terms, DifferOnlyInGeometry) ||
            (a.status == Status::kError && HasAllWords(b.needs, a.needs)));
  };
  return are_alike(earlier, later) || are_alike(WithoutChance(earlier), WithoutChance(later));
}

std::vector<KnownFinding> ReadKnownFindings(const std::vector<std::string>& paths) {
  std::vector<KnownFinding> findings;
  for (const std::string& path : paths) {
    const TomlValue file = ReadTomlFile(path, {"rule", "finding"});
    const TomlValue* tables = file.Find("finding");
    if (tables == nullptr) continue;
    for (const TomlValue& table : tables->Items()) findings.push_back(ReadFinding(table));
  }
  return findings;
}

std::string ToToml(const std::vector<KnownFinding>& findings) {
  std::string text;
  const auto add = [&](const char* key, const std::string& value) {
    if (!value.empty()) text += StrCat(key, " = ", TomlQuote(value), "\n");
  };
  const auto add_list = [&](const char* key, std::vector<std::string> values) {
    for (std::string& value : values) value = TomlQuote(value);
    if (!values.empty()) text += StrCat(key, " = [", StrJoin(values, ", "), "]\n");
  };
  for (const KnownFinding& finding : findings) {
    text += "\n[[finding]]\n";
    add("id", finding.id);
    add("reason", finding.reason);
    add("tool", finding.cause.tool);
    add("status", ToString(finding.cause.status));
    add_list("passes", finding.cause.passes);
    add("needs", ToString(finding.cause.needs));
    add("error", finding.cause.error);
    add("arithmetic", finding.cause.arithmetic);
    text += StrCat("levels = [", StrJoin(finding.levels, ", "), "]\n");
    add("model", finding.model);
  }
  return text;
}

std::string FileOfFindings(const std::vector<KnownFinding>& findings) {
  return StrCat("format_version = ", kTomlFormatVersion, "\n", ToToml(findings));
}

}  // namespace assay
