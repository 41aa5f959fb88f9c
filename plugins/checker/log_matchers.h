// Public: GoogleMock matchers for the records() of a log stub.
#ifndef ASSAY_CHECKER_LOG_MATCHERS_H_
#define ASSAY_CHECKER_LOG_MATCHERS_H_

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "assay/host/host.h"

namespace assay {

using LogMatcher = ::testing::Matcher<const std::vector<LogRecord>&>;

// Some record's message has the text, at the level if one is given.
LogMatcher HasLog(const std::string& text, std::optional<LogLevel> level = {});
LogMatcher HasLogEndingWith(const std::string& suffix, std::optional<LogLevel> level = {});
LogMatcher HasLogCount(int count, const std::string& text, std::optional<LogLevel> level = {});
// Each in a later record than the one before. Others may come between.
LogMatcher HasLogsInOrder(std::initializer_list<const char*> wanted);

}  // namespace assay

#endif  // ASSAY_CHECKER_LOG_MATCHERS_H_
