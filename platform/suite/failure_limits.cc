#include "assay/suite/failure_limits.h"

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

// A small count varies most. Still, a few wrong elements must not come to cover all of them.
double WithHeadroom(double count, double elements) {
  if (count == 0) return 0;
  return std::min({4 * count + 4, std::max(2 * count, std::floor(elements / 2)), elements});
}

std::string TwoDigits(double number) {
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%.2g", number);
  return digits;
}

std::string Whole(double number) { return Fixed(number, 0); }

// Whether the text has one of these words, in any case and perhaps in the plural.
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
  const std::string& reason = rule.Get("reason").Text();
  FailureLimits limits{.quoted = ParseMismatch(reason)};
  if (limits.quoted) {
    if (!std::isfinite(limits.quoted->actual)) limits.max_non_finite.reset();
    return limits;
  }
  const TomlValue* message = rule.Find("message");
  const std::string text = reason + " " + (message ? message->Text() : "");
  if (Mentions(text, {"nan", "inf", "infinite", "infinity", "infinities", "finite", "nonfinite",
                      "overflow", "garbage", "uninitialised", "uninitialized", "unwritten"}))
    limits.max_non_finite.reset();
  limits.wrong_shape =
      Mentions(text, {"shape", "rank", "dim", "dimension", "keepdims", "size", "length", "type",
                      "dtype", "declared", "sequence of", "actual none", "expected none",
                      "output actual", "outputs actual"});
  return limits;
}

std::string ExcessOverQuote(const QuotedMismatch& known, const QuotedMismatch& now) {
  if (now.output != known.output) return StrCat("is about the output '", known.output, "'");
  if (now.wrong_elements > WithHeadroom(known.wrong_elements, known.elements))
    return StrCat("was written for far fewer wrong elements than ", Whole(now.wrong_elements));
  // The worst element may be another one, of another size, so both kinds of error must have grown.
  const double error = std::fabs(now.actual - now.expected);
  const double allowed = kErrorHeadroom * std::fabs(known.actual - known.expected);
  if (error > allowed && (known.expected == 0 ||
                          error / std::fabs(now.expected) > allowed / std::fabs(known.expected)))
    return StrCat("was written for a far smaller error than ", TwoDigits(error));
  return "";
}

}  // namespace

std::string FailureLimits::Excess(const Result& result) const {
  const Deviation& found = result.deviation;
  if (!found.measured) return "";
  if (found.wrong_shape && !wrong_shape)
    return "does not cover a wrong shape or type without wrong_shape = true";
  if (max_non_finite && static_cast<double>(found.non_finite) > *max_non_finite) {
    return StrCat("has max_non_finite = ", Whole(*max_non_finite),
                  ", but this run has NaN or infinity in ", Counted(found.non_finite, "element"));
  }
  for (const std::string& output : found.outputs) {
    if (outputs && std::ranges::count(*outputs, output) == 0)
      return StrCat("does not have '", output, "' among its outputs");
  }
  if (max_error && found.error > *max_error) {
    return StrCat("has max_error = ", *max_error, ", but this run's error is ",
                  TwoDigits(found.error));
  }
  if (max_wrong_elements && static_cast<double>(found.wrong_elements) > *max_wrong_elements) {
    return StrCat("has max_wrong_elements = ", Whole(*max_wrong_elements), ", but this run has ",
                  found.wrong_elements);
  }
  const std::optional<QuotedMismatch> now = quoted ? ParseMismatch(result.message) : std::nullopt;
  return now ? ExcessOverQuote(*quoted, *now) : "";
}

FailureLimits ReadLimits(const TomlValue& rule) {
  if (StatedLimits(rule).empty()) return SuggestedLimits(rule);
  FailureLimits limits;
  if (const TomlValue* outputs = rule.Find("outputs")) limits.outputs = outputs->Texts();
  if (const TomlValue* shape = rule.Find("wrong_shape")) limits.wrong_shape = shape->Bool();
  for (const auto& [key, limit] : {std::pair("max_error", &limits.max_error),
                                   {"max_wrong_elements", &limits.max_wrong_elements},
                                   {"max_non_finite", &limits.max_non_finite}}) {
    const TomlValue* value = rule.Find(key);
    if (value == nullptr) continue;
    const bool unlimited = value->kind == TomlValue::kNumber && value->text == "inf";
    *limit = unlimited ? std::nullopt : std::optional(value->Number());
  }
  return limits;
}

std::string StatedLimits(const TomlValue& rule) {
  std::string text;
  for (const char* key : kLimitKeys) {
    const TomlValue* value = rule.Find(key);
    if (value == nullptr) continue;
    text += StrCat(" ", key);
    for (const TomlValue& item : value->Items()) text += " " + item.text;
  }
  return text;
}

std::string WriteLimits(const Deviation& deviation) {
  if (!deviation.measured) return "";
  const auto count_line = [&](const char* key, int64_t count) {
    const double limit =
        WithHeadroom(static_cast<double>(count), static_cast<double>(deviation.elements));
    return StrCat(key, " = ", Whole(limit), "\n");
  };
  std::vector<std::string> names;
  for (const std::string& output : deviation.outputs) names.push_back(TomlQuote(output));
  std::string lines = StrCat("outputs = [", StrJoin(names, ", "), "]\n");
  if (deviation.wrong_shape) lines += "wrong_shape = true\n";
  if (deviation.non_finite > 0) lines += count_line("max_non_finite", deviation.non_finite);
  lines += count_line("max_wrong_elements", deviation.wrong_elements);
  if (deviation.error > 0)
    lines += StrCat("max_error = ", TwoDigits(kErrorHeadroom * deviation.error), "\n");
  return lines;
}

std::optional<QuotedMismatch> ParseMismatch(std::string_view message) {
  // Such as: output 'y': 2 of 4 elements are wrong, the worst at [1]: expected 4, actual -4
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
