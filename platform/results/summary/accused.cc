#include "assay/results/summary/accused.h"

#include <algorithm>
#include <cctype>

#include "assay/engine/options/job.h"

namespace assay {
namespace {

// A sentence can start with one of these without meaning the operator.
constexpr std::string_view kEnglishWords[] = {
    "And",      "Constant", "If",    "Less",  "Loop", "Max",   "Min", "Not",
    "Optional", "Or",       "Range", "Shape", "Size", "Split", "Sum", "Where"};

// The wrong node may be one inside.
constexpr std::string_view kOperatorsWithBodies[] = {"If", "Loop", "Scan", "SequenceMap"};

// Quotes, slashes and dots join an operator's name to the name of a node or a file.
bool StandsAlone(std::string_view before, std::string_view after) {
  const auto is_in_name = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '/';
  };
  if (before.ends_with('\'') && !after.starts_with('\'')) return false;
  return (before.empty() || !is_in_name(before.back())) && (after.empty() || !is_in_name(after[0]));
}

bool IsCalledAnOperator(std::string_view before, std::string_view after) {
  return before.ends_with("operator ") || before.ends_with("op ") || before.ends_with('\'') ||
         after.starts_with(" node") || after.starts_with(" -> '") || after.starts_with(" '") ||
         after.starts_with('(');
}

bool Names(std::string_view text, std::string_view qualified_op) {
  const std::string_view op = qualified_op.substr(qualified_op.rfind(':') + 1);
  if (op.empty()) return false;
  for (size_t at = text.find(op); at != text.npos; at = text.find(op, at + 1)) {
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(at + op.size());
    if (StandsAlone(before, after) &&
        (std::ranges::count(kEnglishWords, op) == 0 || IsCalledAnOperator(before, after)))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> AccusedOperators(const Result& result) {
  const Status status = result.observed.value_or(result.status);
  if (status == Status::kPass || status == Status::kXpass || status == Status::kSkipped) return {};
  // The backend got other operators than the case has.
  const auto is_change = [](const std::string& text) {
    return text.starts_with(kChangedByProperty);
  };
  if (result.cell.mode.backend.name != "reference" &&
      std::ranges::any_of(result.properties, is_change))
    return {};
  std::vector<std::string> operators = result.facts.operators;
  if (operators.size() > 1) std::erase(operators, "Constant");
  if (operators.size() == 1) return operators;
  // The layer check says this if it could not see the values between several nodes.
  if (result.message.find(", or the nodes fused with it (") != std::string::npos) return {};
  for (const Accuracy& row : result.accuracy) {
    if (!row.value.empty() && row.value == result.wrong_value && !row.op.empty())
      return std::ranges::count(kOperatorsWithBodies, row.op) > 0 ? std::vector<std::string>()
                                                                  : std::vector{row.op};
  }
  // A wrong output is named after the node that gives it, which need not be at fault.
  if (status == Status::kFail) return {};
  const std::string_view message = CauseOf(result);
  const std::string_view headline = message.substr(0, message.find('\n'));
  std::erase_if(operators, [&](const std::string& op) { return !Names(headline, op); });
  return operators;
}

}  // namespace assay
