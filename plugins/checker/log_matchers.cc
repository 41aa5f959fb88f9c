#include "assay/checker/log_matchers.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/gtest/make_matcher.h"

namespace assay {
namespace {

using Records = std::vector<LogRecord>;

bool Has(const LogRecord& record, const std::string& text) {
  return record.message.find(text) != std::string::npos;
}

// Without a count, any but none will do.
LogMatcher CountMatcher(const std::string& what, std::optional<int> count,
                        std::optional<LogLevel> level,
                        const std::function<bool(const LogRecord&)>& fits) {
  const std::string claim = StrCat("has ", count ? Counted(*count, "record") : "a record", " ",
                                   what, level ? StrCat(" at level ", *level) : "");
  return MakeMatcher<const Records&>(claim, [=](const Records& records) -> Objection {
    const auto at_any_level = std::ranges::count_if(records, fits);
    const auto found = std::ranges::count_if(records, [&](const LogRecord& record) {
      return fits(record) && record.level == level.value_or(record.level);
    });
    if (count ? found == *count : found > 0) return std::nullopt;
    return StrCat(
        "which has ", found,
        at_any_level > found ? StrCat(", and ", at_any_level - found, " at another level") : "");
  });
}

}  // namespace

LogMatcher HasLog(const std::string& text, std::optional<LogLevel> level) {
  return CountMatcher(StrCat("with \"", text, '"'), std::nullopt, level,
                      [=](const LogRecord& record) { return Has(record, text); });
}

LogMatcher HasLogEndingWith(const std::string& suffix, std::optional<LogLevel> level) {
  return CountMatcher(StrCat("ending with \"", suffix, '"'), std::nullopt, level,
                      [=](const LogRecord& record) { return record.message.ends_with(suffix); });
}

LogMatcher HasLogCount(int count, const std::string& text, std::optional<LogLevel> level) {
  return CountMatcher(StrCat("with \"", text, '"'), count, level,
                      [=](const LogRecord& record) { return Has(record, text); });
}

LogMatcher HasLogsInOrder(std::initializer_list<const char*> wanted) {
  const std::vector<std::string> texts(wanted.begin(), wanted.end());
  return MakeMatcher<const Records&>(
      StrCat("has, in order, \"", StrJoin(texts, "\", \""), '"'),
      [=](const Records& records) -> Objection {
        size_t found = 0;
        for (const LogRecord& record : records)
          found += found < texts.size() && Has(record, texts[found]) ? 1 : 0;
        if (found == texts.size()) return std::nullopt;
        return StrCat("which has no \"", texts[found],
                      found > 0 ? StrCat("\" after \"", texts[found - 1]) : "", '"');
      });
}

}  // namespace assay
