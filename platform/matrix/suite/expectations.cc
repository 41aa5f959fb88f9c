#include "assay/matrix/suite/expectations.h"

#include <algorithm>
#include <span>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/matrix/suite/stable_text.h"
#include "assay/matrix/suite/suite.h"

namespace assay {
namespace {

constexpr Status kExpectable[] = {Status::kFail,    Status::kError,       Status::kCrash,
                                  Status::kTimeout, Status::kUnsupported, Status::kInconclusive};

constexpr std::string_view kWorseLabel = "\nworse than the known failure: ";
constexpr std::string_view kOtherLabel = "\nnot the known failure: ";

Status ReadStatus(const TomlValue& value) {
  std::vector<std::string> names;
  for (const Status status : kExpectable) {
    if (names.emplace_back(ToString(status)) == value.Text()) return status;
  }
  throw value.Mistake(UnknownName("kind of failure", value.text, names));
}

KnownFailure ReadRule(const TomlValue& table) {
  std::vector<std::string> keys = {"status", "message",  "also_fails", "strict",
                                   "reason", "treat_as", "any_message"};
  keys.insert(keys.end(), std::begin(kLimitKeys), std::end(kLimitKeys));
  KnownFailure rule{.cells = ReadSelector(table, keys),
                    .reason = table.Get("reason").Text(),
                    .where = table.where,
                    .limits = ReadLimits(table),
                    .stated_limits = StatedLimits(table)};
  for (const TomlValue& status : table.Get("status").Items())
    rule.statuses.push_back(ReadStatus(status));
  if (rule.statuses.empty()) throw table.Get("status").Mistake("status is empty");
  if (const TomlValue* message = table.Find("message")) rule.message_parts = message->Texts();
  if (const TomlValue* any = table.Find("any_message")) rule.alternative_parts = any->Texts();
  if (const TomlValue* also = table.Find("also_fails")) rule.also_fails = also->Texts();
  if (const TomlValue* strict = table.Find("strict")) rule.strict = strict->Bool();
  if (const TomlValue* treatment = table.Find("treat_as")) {
    if (treatment->Text() != "unsupported" || rule.statuses != std::vector{Status::kError} ||
        (rule.message_parts.empty() && rule.alternative_parts.empty()))
      throw treatment->Mistake(
          R"(treat_as can be "unsupported", for status = "error" with a message)");
    rule.means_unsupported = true;
    rule.strict = false;
  }
  return rule;
}

Status FailureOf(const Result& result) {
  return result.status == Status::kXfail ? result.observed.value_or(Status::kFail) : result.status;
}

// Returns the message of the first failure, and then "CHECKER: MESSAGE" for each further one. Each
// ends with a newline. What Judge() has added quotes a rule, and is left out.
std::vector<std::string> FailuresOf(const Result& result) {
  std::string_view cause = CauseOf(result);
  cause = cause.substr(0, std::min(cause.find(kWorseLabel), cause.find(kOtherLabel)));
  const std::string_view label = kAlsoFailsLabel.substr(1);
  std::vector<std::string> failures(1);
  for (const std::string& line : Split(Printable(cause), '\n')) {
    if (line.starts_with(label)) {
      failures.push_back(line.substr(label.size()) + "\n");
    } else {
      failures.front() += line + "\n";
    }
  }
  return failures;
}

bool HasRightOutputs(const Result& result) {
  return result.deviation.measured && result.deviation.outputs.empty() &&
         !ParseMismatch(result.message);
}

// Compares the rule's status and message with the first failure, however wrong the outputs are.
bool DescribesKind(const KnownFailure& rule, const Result& result) {
  if (std::ranges::find(rule.statuses, FailureOf(result)) == rule.statuses.end() &&
      !(rule.means_unsupported && result.status == Status::kUnsupported))
    return false;
  const std::string message = FailuresOf(result).front();
  const auto is_there = [&](const std::string& part) {
    return message.find(part) != std::string::npos;
  };
  return std::ranges::all_of(rule.message_parts, is_there) &&
         (rule.alternative_parts.empty() || std::ranges::any_of(rule.alternative_parts, is_there));
}

// Says how the result goes beyond a rule that describes its kind. It is empty if it does not.
std::string ExcessOver(const KnownFailure& rule, const Result& result) {
  const std::vector<std::string> failures = FailuresOf(result);
  for (const std::string& failure : std::span(failures).subspan(1)) {
    const auto covers = [&](const std::string& start) { return failure.starts_with(start); };
    if (std::ranges::none_of(rule.also_fails, covers))
      return StrCat("it also fails ", failure.substr(0, failure.find(':')));
  }
  if (rule.message_parts.empty() && !rule.limits.outputs.empty() && HasRightOutputs(result))
    return "it fails for another reason than wrong outputs";
  return rule.limits.Excess(result);
}

std::string WriteTexts(std::string_view key, std::vector<std::string> texts) {
  if (texts.empty()) return "";
  for (std::string& text : texts) text = TomlQuote(text);
  return StrCat(key, " = ", texts.size() == 1 ? texts[0] : "[" + StrJoin(texts, ", ") + "]", "\n");
}

// Returns how the message names the wrong layer: by its node's name, or else by its value's.
std::string NameOfLayer(const Result& result) {
  const std::string message = FailuresOf(result).front();
  std::string value = StrCat("'", Printable(result.wrong_value), "'");
  if (message.find(value) != std::string::npos) return value;
  const size_t end = std::min(message.find("': "), message.find("', "));
  return end < message.find('\n') ? message.substr(message.find('\''), end + 1 - message.find('\''))
                                  : "";
}

// Returns the lines that hold a rule to the cause of each failure.
std::string WriteCauses(const Result& result) {
  const std::vector<std::string> failures = FailuresOf(result);
  const Status status = FailureOf(result);
  // The limits are enough where the first failure is that of wrong outputs.
  bool needs_message = status == Status::kCrash || status == Status::kError ||
                       HasRightOutputs(result) ||
                       (status == Status::kFail && !result.program.empty());
  std::vector<std::string> starts;
  for (const std::string& failure : std::span(failures).subspan(1)) {
    needs_message |= failure.starts_with("values:");
    const std::vector<std::string> own = StablePartsOfCause(failure);
    const bool stable = !own.empty() && failure.starts_with(own[0]);
    starts.push_back(stable ? own[0] : failure.substr(0, failure.find(':')));
  }
  std::vector<std::string> parts;
  // The limits say little of a layer, so its name keeps the rule from covering another one.
  if (const std::string layer = FindHiddenLayer(result) ? NameOfLayer(result) : "";
      !layer.empty()) {
    parts = {layer};
  } else if (needs_message) {
    parts = StablePartsOfCause(failures.front());
  }
  return WriteTexts("message", parts) + WriteTexts("also_fails", starts);
}

std::string ReasonFor(const Result& result) {
  // A reason that only quotes an earlier failure is out of date.
  if (!result.reason.empty() && !ParseMismatch(result.reason)) return result.reason;
  if (FindHiddenLayer(result))
    return StrCat("layer '", OneLine(Printable(result.wrong_value)), "' has wrong values");
  const std::string headline = OneLine(result.message.substr(0, result.message.find('\n')));
  // The numbers go into the limits. In a reason, they would be taken for those of a later run.
  const std::optional<QuotedMismatch> mismatch = ParseMismatch(headline);
  if (mismatch && !result.deviation.outputs.empty())
    return StrCat("output '", mismatch->output, "' has wrong values");
  return headline.empty() ? ToString(FailureOf(result)) : headline;
}

}  // namespace

bool KnownFailure::Explains(const Result& result) const {
  return DescribesKind(*this, result) && ExcessOver(*this, result).empty();
}

std::vector<KnownFailure> ReadKnownFailures(const std::vector<std::string>& paths) {
  std::vector<KnownFailure> rules;
  for (const std::string& path : paths) {
    const TomlValue file = ReadTomlFile(path, {"rule", "finding"});
    const TomlValue* tables = file.Find("rule");
    if (tables == nullptr) continue;
    for (const TomlValue& table : tables->Items()) rules.push_back(ReadRule(table));
  }
  return rules;
}

void Judge(const std::vector<KnownFailure>& rules, Result& result) {
  const bool passed = result.status == Status::kPass;
  if (!passed && std::ranges::find(kExpectable, result.status) == std::end(kExpectable)) return;
  const KnownFailure* missed = nullptr;
  for (const KnownFailure& rule : rules) {
    if (!rule.cells.Matches(result.cell, result.facts)) continue;
    if (rule.Explains(result)) {
      if (rule.means_unsupported) result.status = Status::kUnsupported;
      if (IsVerdict(result.status)) result.observed = std::exchange(result.status, Status::kXfail);
      result.reason = rule.reason;
      return;
    }
    if (rule.means_unsupported) continue;
    if (missed == nullptr && (rule.strict || !passed)) missed = &rule;
    if (!passed && DescribesKind(rule, result)) missed = &rule;
  }
  if (missed == nullptr || !IsVerdict(result.status)) return;
  std::string expected = StrCat(missed->where, " expects ", StrJoin(missed->statuses, " or "));
  const char* joint = " with '";
  for (const std::string& part : missed->message_parts)
    expected += StrCat(std::exchange(joint, " and '"), OneLine(part), "'");
  if (passed) {
    result.status = Status::kXpass;
    result.reason = missed->reason;
    result.message = StrCat("it passed, but ", expected, ": ", OneLine(missed->reason));
  } else if (DescribesKind(*missed, result)) {
    result.message.insert(CauseOf(result).size(),
                          StrCat(kWorseLabel, missed->where, ": ", ExcessOver(*missed, result)));
  } else {
    result.message.insert(CauseOf(result).size(), StrCat(kOtherLabel, expected));
  }
}

uint64_t DigestOf(const std::vector<KnownFailure>& rules) {
  uint64_t digest = 0;
  for (const KnownFailure& rule : rules)
    digest = DeriveSeed(
        digest,
        StrCat(rule.cells, rule.statuses, int{rule.strict}, StrJoin(rule.message_parts, "\n"),
               rule.stated_limits, StrJoin(rule.also_fails, "\n"),
               StrJoin(rule.alternative_parts, "\n"), rule.means_unsupported ? "unsupported" : ""));
  return digest;
}

void RuleWriter::Add(const Result& result, bool fails) {
  const Status status = FailureOf(result);
  if (std::ranges::find(kExpectable, status) == std::end(kExpectable)) return;
  if (!IsVerdict(status) && !fails && result.reason.empty()) return;
  cells_[StrCat("status = \"", status, "\"\n", WriteCauses(result), WriteLimits(result),
                "reason = ", TomlQuote(ReasonFor(result)), "\n")]
      .push_back(result.cell.name);
}

std::string RuleWriter::Text() const {
  // The rules are sorted by their cells, so that the files of two runs are easy to compare.
  std::map<std::string, std::string> rules;
  for (auto [rest, cells] : cells_) {
    std::ranges::sort(cells);
    std::string& rule = rules[cells.front()] += "\n[[rule]]\ncells = [\n";
    for (const std::string& cell : cells) rule += StrCat("  ", TomlQuote(cell), ",\n");
    rule += "]\n" + rest;
  }
  std::string text = StrCat("format_version = ", kTomlFormatVersion, "\n");
  for (const auto& [first_cell, rule] : rules) text += rule;
  return text;
}

}  // namespace assay
