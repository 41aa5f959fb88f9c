#include "assay/matrix/suite/failure_limits.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <utility>

#include "assay/base/text.h"

namespace assay {
namespace {

// Another seed or processor changes an error by less than this factor.
constexpr double kErrorHeadroom = 10;

// The mean error of fewer elements varies as much as the error of a single one.
constexpr int64_t kManyElements = 32;

// Below this error, a limit can still lie between it and the error of a zero, which is 1.
constexpr double kNearlyUseless = 0.9;

// Rounding alone can leave an error of up to this size in the outputs of a deep, narrow graph.
constexpr double kSlightError = 0.25;

constexpr std::pair<const char*, bool OutputLimits::*> kFlagLimits[] = {
    {"wrong_shape", &OutputLimits::wrong_shape}, {"constant", &OutputLimits::constant}};
constexpr std::pair<const char*, std::optional<double> OutputLimits::*> kNumberLimits[] = {
    {"max_non_finite", &OutputLimits::max_non_finite},
    {"max_wrong_elements", &OutputLimits::max_wrong_elements},
    {"max_error", &OutputLimits::max_error},
    {"max_mean_error", &OutputLimits::max_mean_error}};

// A small count varies most. Still, a few wrong elements must not come to cover all of them.
double CountWithHeadroom(double count, double elements) {
  if (count == 0) return 0;
  return std::min({4 * count + 4, std::max(2 * count, std::floor(elements / 2)), elements});
}

// The headroom ends half way to the error of a useless answer. An error that is over the share
// `near` of that one cannot be told from it, and keeps all of its headroom.
double ErrorWithHeadroom(double error, double useless = 1, double near = 1.0 / 3) {
  const double limit = kErrorHeadroom * error;
  return error > near * useless ? limit : std::min(limit, (error + useless) / 2);
}

// It has more digits where two would not show that the number exceeds the limit.
std::string TwoDigits(double number, double limit = -1) {
  char text[32];
  for (int digits = 2; digits <= 17; ++digits) {
    std::snprintf(text, sizeof(text), "%.*g", digits, number);
    if (ParseNumber<double>(text) > limit) break;
  }
  return text;
}

std::string Whole(double number) { return Fixed(number, 0); }

OutputLimits LimitsWithHeadroom(const OutputDeviation& output) {
  const auto count_limit = [&](int64_t count) -> std::optional<double> {
    const auto elements = static_cast<double>(output.elements);
    const double limit = CountWithHeadroom(static_cast<double>(count), elements);
    // An output's size may depend on the inputs, so "all" is not written as a number.
    return count > 0 && limit >= elements ? std::nullopt : std::optional(limit);
  };
  const auto rounded = [](double limit) { return ParseNumber<double>(TwoDigits(limit)); };
  OutputLimits limits{.max_wrong_elements = count_limit(output.wrong_elements),
                      .max_non_finite = count_limit(output.non_finite),
                      .wrong_shape = output.wrong_shape,
                      .constant = output.constant};
  const bool many = output.elements >= kManyElements;
  double mean = 1;
  for (const double useless : {1.0, output.zeros_error, many ? output.shuffled_error : 1}) {
    mean = std::min(mean, many ? ErrorWithHeadroom(output.mean_error, useless, 0.6)
                               : ErrorWithHeadroom(output.mean_error, useless));
  }
  if (mean > 0 && mean < 1) limits.max_mean_error = rounded(mean);
  if (output.error == 0 && !output.wrong_shape) return limits;
  // The largest error of a few elements varies with the inputs, and their count keeps out a useless
  // answer. Where the mean cannot keep that out, the largest error has to.
  const bool few =
      output.wrong_elements < kManyElements && 4 * output.wrong_elements <= output.elements;
  limits.max_error =
      rounded(mean >= output.zeros_error ? ErrorWithHeadroom(output.error, 1, kNearlyUseless)
              : few                      ? kErrorHeadroom * output.error
                                         : ErrorWithHeadroom(output.error));
  return limits;
}

// Returns whether the text has one of these words, in any letter case and perhaps in the plural.
bool Mentions(std::string text, std::initializer_list<std::string_view> words) {
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalpha(byte) ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  text = " " + text + " ";
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.find(StrCat(" ", word, " ")) != std::string::npos ||
           text.find(StrCat(" ", word, "s ")) != std::string::npos;
  });
}

FailureLimits SuggestedLimits(const TomlValue& rule) {
  std::string text = rule.Get("reason").Text();
  OutputLimits limits{.constant = true};
  if (const std::optional<QuotedMismatch> quoted = ParseMismatch(text)) {
    if (!std::isfinite(quoted->actual)) limits.max_non_finite.reset();
    return {.other_outputs = limits, .quoted = quoted};
  }
  if (const TomlValue* message = rule.Find("message")) text += " " + StrJoin(message->Texts(), " ");
  if (Mentions(text, {"nan", "inf", "infinite", "infinity", "infinities", "finite", "nonfinite",
                      "overflow", "garbage", "uninitialised", "uninitialized", "unwritten"}))
    limits.max_non_finite.reset();
  limits.wrong_shape =
      Mentions(text, {"shape", "rank", "dim", "dimension", "keepdims", "size", "length", "type",
                      "dtype", "declared", "sequence of", "actual none", "expected none",
                      "output actual", "outputs actual"});
  return {.other_outputs = limits};
}

// The table's keys replace the limits that are given.
OutputLimits ReadOutputLimits(const TomlValue& table, OutputLimits limits) {
  for (const auto& [key, flag] : kFlagLimits) {
    if (const TomlValue* value = table.Find(key)) limits.*flag = value->Bool();
  }
  for (const auto& [key, limit] : kNumberLimits) {
    const TomlValue* value = table.Find(key);
    if (value == nullptr) continue;
    const bool unlimited = value->kind == TomlValue::kNumber && value->text == "inf";
    limits.*limit = unlimited ? std::nullopt : std::optional(value->Number());
  }
  return limits;
}

// Writes an inline table, without the keys that have their defaults.
std::string WriteOutputLimits(const OutputLimits& limits) {
  std::vector<std::string> keys;
  for (const auto& [key, flag] : kFlagLimits) {
    if (limits.*flag) keys.push_back(StrCat(key, " = true"));
  }
  for (const auto& [key, member] : kNumberLimits) {
    const std::optional<double> limit = limits.*member;
    if (limit == OutputLimits().*member) continue;
    const bool whole = limit && *limit == std::floor(*limit) && *limit < 1e15;
    keys.push_back(StrCat(key, " = ", !limit ? "inf" : whole ? Whole(*limit) : TwoDigits(*limit)));
  }
  return keys.empty() ? "{}" : StrCat("{ ", StrJoin(keys, ", "), " }");
}

std::string TomlKey(const std::string& name) {
  const bool bare = !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return c < 128 && (std::isalnum(c) || c == '_' || c == '-');
  });
  return bare ? name : TomlQuote(name);
}

std::string KeysAndValues(const TomlValue& value) {
  std::string text = StrCat(" ", value.key, " ", value.text);
  for (const TomlValue& item : value.items) text += KeysAndValues(item);
  return text;
}

std::string ExcessOfOutput(const OutputLimits& limits, const OutputDeviation& found) {
  const auto over = [](auto number, std::optional<double> limit) {
    return limit && static_cast<double>(number) > *limit;
  };
  if (found.wrong_shape && !limits.wrong_shape)
    return "has a wrong shape or type (wrong_shape = false)";
  if (over(found.non_finite, limits.max_non_finite)) {
    return StrCat("has NaN or infinity in ", Counted(found.non_finite, "element"),
                  " (max_non_finite = ", Whole(*limits.max_non_finite), ")");
  }
  // An output that is all NaN has been allowed by now.
  if (found.constant && found.non_finite == 0 && !limits.constant)
    return "has one value throughout, or none (constant = false)";
  if (over(found.error, limits.max_error)) {
    return StrCat("has an error of ", TwoDigits(found.error, *limits.max_error),
                  " (max_error = ", *limits.max_error, ")");
  }
  if (over(found.wrong_elements, limits.max_wrong_elements)) {
    return StrCat("has ", Counted(found.wrong_elements, "wrong element"),
                  " (max_wrong_elements = ", Whole(*limits.max_wrong_elements), ")");
  }
  if (over(found.mean_error, limits.max_mean_error)) {
    return StrCat("has a mean error of ", TwoDigits(found.mean_error, *limits.max_mean_error),
                  " (max_mean_error = ", *limits.max_mean_error, ")");
  }
  return "";
}

std::string ExcessOverQuote(const QuotedMismatch& known, const QuotedMismatch& now,
                            const Deviation& found) {
  if (now.output != known.output) return "was not the wrong one";
  if (now.wrong_elements > CountWithHeadroom(known.wrong_elements, known.elements)) {
    return StrCat("has ", Whole(now.wrong_elements), " wrong elements, up from ",
                  Whole(known.wrong_elements));
  }
  if (!std::isfinite(known.actual)) return "";
  if (!std::isfinite(now.actual)) return "has NaN or infinity";
  const bool constant = std::ranges::any_of(found.outputs, [&](const OutputDeviation& output) {
    return output.name == now.output && output.constant;
  });
  if (constant && now.actual == 0 && known.actual != 0) return "is all zeros";
  // The worst element may be another one, of another size, so both kinds of error must have grown.
  const double error = std::fabs(now.actual - now.expected);
  const double known_error = std::fabs(known.actual - known.expected);
  const double size = std::fabs(known.expected);
  const bool worse = size == 0 ? error > kErrorHeadroom * known_error
                               : std::min(error / size, error / std::fabs(now.expected)) >
                                     ErrorWithHeadroom(known_error / size, 1, kNearlyUseless);
  return worse ? StrCat("is off by ", TwoDigits(error), ", up from ", TwoDigits(known_error)) : "";
}

// Which outputs are off, and in how many elements, is mostly rounding's luck here. So all outputs
// get one limit, on the size of their error.
double ErrorLimitBehind(const Accuracy& layer, const Result& result) {
  double error = std::min(layer.worst_error, kSlightError / kErrorHeadroom);
  for (const OutputDeviation& output : result.deviation.outputs)
    error = std::max(error, output.error);
  for (const Accuracy& row : result.accuracy) {
    if (!row.is_layer && row.worst_error < kSlightError) error = std::max(error, row.worst_error);
  }
  return *ParseNumber<double>(TwoDigits(ErrorWithHeadroom(error)));
}

}  // namespace

const Accuracy* FindHiddenLayer(const Result& result) {
  const auto is_slight = [](const OutputDeviation& output) {
    return !output.wrong_shape && !output.constant && output.non_finite == 0 &&
           output.error < kSlightError;
  };
  if (result.wrong_value.empty() || !result.deviation.measured || ParseMismatch(result.message) ||
      !std::ranges::all_of(result.deviation.outputs, is_slight))
    return nullptr;
  const Accuracy* layer = nullptr;
  for (const Accuracy& row : result.accuracy) {
    if (row.value != result.wrong_value) continue;
    if (!row.is_layer) return nullptr;
    layer = &row;
  }
  return layer;
}

std::string FailureLimits::Excess(const Result& result) const {
  for (const OutputDeviation& found : result.deviation.outputs) {
    const auto named = outputs.find(found.name);
    const std::optional<OutputLimits> limits =
        named == outputs.end() ? other_outputs : named->second;
    const std::string excess = limits ? ExcessOfOutput(*limits, found) : "is wrong too";
    if (!excess.empty()) return StrCat("output '", found.name, "' ", excess);
  }
  const std::optional<QuotedMismatch> now = quoted ? ParseMismatch(result.message) : std::nullopt;
  const std::string excess = now ? ExcessOverQuote(*quoted, *now, result.deviation) : "";
  return excess.empty() ? "" : StrCat("output '", now->output, "' ", excess);
}

FailureLimits ReadLimits(const TomlValue& rule) {
  if (StatedLimits(rule).empty()) return SuggestedLimits(rule);
  const OutputLimits common = ReadOutputLimits(rule, {});
  const TomlValue* outputs = rule.Find("outputs");
  if (outputs == nullptr) return {.other_outputs = common};
  FailureLimits limits;
  if (outputs->kind != TomlValue::kTable && outputs->Texts().empty())
    limits.quoted = ParseMismatch(rule.Get("reason").Text());
  if (outputs->kind != TomlValue::kTable) {
    for (const std::string& name : outputs->Texts()) limits.outputs[name] = common;
    return limits;
  }
  for (const TomlValue& output : outputs->items) {
    output.RequireTableOf({std::begin(kLimitKeys) + 1, std::end(kLimitKeys)});
    limits.outputs[output.key] = ReadOutputLimits(output, common);
  }
  return limits;
}

std::string StatedLimits(const TomlValue& rule) {
  std::string text;
  for (const char* key : kLimitKeys) {
    if (const TomlValue* value = rule.Find(key)) text += KeysAndValues(*value);
  }
  return text;
}

FailureLimits LimitsCovering(const Result& result) {
  if (const Accuracy* layer = FindHiddenLayer(result))
    return {.other_outputs = OutputLimits{.max_error = ErrorLimitBehind(*layer, result)}};
  FailureLimits limits;
  for (const OutputDeviation& output : result.deviation.outputs)
    limits.outputs[output.name] = LimitsWithHeadroom(output);
  if (limits.outputs.empty()) limits.quoted = ParseMismatch(result.message);
  if (result.deviation.measured) return limits;
  // The message tells of one output only, so nothing is known of the others.
  limits.other_outputs = {.max_non_finite = std::nullopt, .wrong_shape = true, .constant = true};
  if (limits.quoted)
    limits.outputs[limits.quoted->output] = {.max_non_finite = std::nullopt, .constant = true};
  return limits;
}

std::string WriteLimits(const Result& result) {
  if (const Accuracy* layer = FindHiddenLayer(result))
    return StrCat("max_error = ", TwoDigits(ErrorLimitBehind(*layer, result)), "\n");
  const Deviation& deviation = result.deviation;
  if (deviation.measured && deviation.outputs.empty()) return "outputs = []\n";
  std::string lines;
  for (const OutputDeviation& output : deviation.outputs) {
    lines += StrCat("outputs.", TomlKey(output.name), " = ",
                    WriteOutputLimits(LimitsWithHeadroom(output)), "\n");
  }
  return lines;
}

std::optional<QuotedMismatch> ParseMismatch(std::string_view message) {
  // A line reads: output 'y': 2 of 4 elements are wrong, the worst at [1]: expected 4, actual -4
  std::string_view rest = message.substr(0, message.find('\n'));
  bool found = true;
  const auto take_until = [&](std::string_view mark) {
    const size_t at = rest.find(mark);
    found &= at != std::string_view::npos;
    return found ? std::exchange(rest, rest.substr(at + mark.size())).substr(0, at) : "";
  };
  take_until("output '");
  const std::string_view output = take_until("': ");
  if (rest.starts_with("item ")) take_until(": ");
  const std::optional<double> wrong = ParseNumber<double>(take_until(" of "));
  const std::optional<double> elements = ParseNumber<double>(take_until(" elements "));
  take_until(": expected ");
  const std::optional<double> expected = ParseNumber<double>(take_until(", actual "));
  const std::optional<double> actual = ParseNumber<double>(rest.substr(0, rest.find(' ')));
  if (!found || !wrong || !elements) return std::nullopt;
  return QuotedMismatch{std::string(output), *wrong, *elements, expected.value_or(0),
                        actual.value_or(0)};
}

}  // namespace assay
