#include "assay/matrix/suite/expectations.h"

#include <algorithm>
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
  std::vector<std::string> keys = {"status", "message", "strict", "reason"};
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
  if (const TomlValue* strict = table.Find("strict")) rule.strict = strict->Bool();
  return rule;
}

Status FailureOf(const Result& result) {
  return result.status == Status::kXfail ? result.observed.value_or(Status::kFail) : result.status;
}

// What Judge() adds to a message quotes a rule, and must not be taken for the failure's own words.
std::string OwnMessage(const Result& result) {
  const std::string_view cause = CauseOf(result);
  return Printable(cause.substr(0, std::min(cause.find(kWorseLabel), cause.find(kOtherLabel))));
}

// Whether the rule has the result's status and message, however wrong its outputs are.
bool DescribesKind(const KnownFailure& rule, const Result& result) {
  if (std::ranges::find(rule.statuses, FailureOf(result)) == rule.statuses.end()) return false;
  const std::string message = OwnMessage(result);
  return std::ranges::all_of(rule.message_parts, [&](const std::string& part) {
    return message.find(part) != std::string::npos;
  });
}

// The line that holds a rule to a failure's cause, unless wrong outputs do that.
std::string WriteMessage(const Result& result) {
  const Status status = FailureOf(result);
  const bool right_outputs = result.deviation.measured && result.deviation.outputs.empty() &&
                             !ParseMismatch(result.message);
  if (status != Status::kCrash && status != Status::kError && !right_outputs) return "";
  std::vector<std::string> parts = StablePartsOfCause(OwnMessage(result));
  if (parts.empty()) return "";
  for (std::string& part : parts) part = TomlQuote(part);
  return StrCat("message = ", parts.size() == 1 ? parts[0] : "[" + StrJoin(parts, ", ") + "]",
                "\n");
}

std::string ReasonFor(const Result& result) {
  // A reason that only quotes an earlier failure is out of date.
  if (!result.reason.empty() && !ParseMismatch(result.reason)) return result.reason;
  const std::string headline = OneLine(result.message.substr(0, result.message.find('\n')));
  // The numbers go into the limits. In a reason, they would be taken for those of a later run.
  const std::optional<QuotedMismatch> mismatch = ParseMismatch(headline);
  if (mismatch && !result.deviation.outputs.empty())
    return StrCat("output '", mismatch->output, "' has wrong values");
  return headline.empty() ? ToString(FailureOf(result)) : headline;
}

}  // namespace

bool KnownFailure::Explains(const Result& result) const {
  return DescribesKind(*this, result) && limits.Excess(result).empty();
}

std::vector<KnownFailure> ReadKnownFailures(const std::vector<std::string>& paths) {
  std::vector<KnownFailure> rules;
  for (const std::string& path : paths) {
    const TomlValue file = ReadTomlFile(path, {"rule"});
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
      if (IsVerdict(result.status)) result.observed = std::exchange(result.status, Status::kXfail);
      result.reason = rule.reason;
      return;
    }
    if (missed == nullptr && (rule.strict || !passed)) missed = &rule;
    if (!passed && DescribesKind(rule, result)) missed = &rule;
  }
  if (missed == nullptr || !IsVerdict(result.status)) return;
  const std::string expected =
      StrCat(missed->where, " expects ", StrJoin(missed->statuses, " or "),
             missed->message_parts.empty()
                 ? ""
                 : StrCat(" with '", StrJoin(missed->message_parts, "' and '"), "'"));
  if (passed) {
    result.status = Status::kXpass;
    result.reason = missed->reason;
    result.message = StrCat("it passed, but ", expected, ": ", OneLine(missed->reason));
  } else if (DescribesKind(*missed, result)) {
    result.message.insert(CauseOf(result).size(),
                          StrCat(kWorseLabel, missed->where, ": ", missed->limits.Excess(result)));
  } else {
    result.message.insert(CauseOf(result).size(), StrCat(kOtherLabel, expected));
  }
}

uint64_t DigestOf(const std::vector<KnownFailure>& rules) {
  uint64_t digest = 0;
  for (const KnownFailure& rule : rules)
    digest = DeriveSeed(digest, StrCat(rule.cells, rule.statuses, int{rule.strict},
                                       StrJoin(rule.message_parts, "\n"), rule.stated_limits));
  return digest;
}

void RuleWriter::Add(const Result& result, bool fails) {
  const Status status = FailureOf(result);
  if (std::ranges::find(kExpectable, status) == std::end(kExpectable)) return;
  if (!IsVerdict(status) && !fails && result.reason.empty()) return;
  cells_[StrCat("status = \"", status, "\"\n", WriteMessage(result), WriteLimits(result.deviation),
                "reason = ", TomlQuote(ReasonFor(result)), "\n")]
      .push_back(result.cell.name);
}

std::string RuleWriter::Text() const {
  // In the order of the cells, so that the files of two runs are easy to compare.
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
