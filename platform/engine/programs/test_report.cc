#include "assay/engine/programs/test_report.h"

#include "assay/base/json.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// Where char is signed, GoogleTest writes each byte of a UTF-8 character as a code point.
std::string WithBytesRestored(std::string_view json) {
  constexpr std::string_view kEscape = "\\u00";
  std::string text;
  for (size_t i = 0; i < json.size(); ++i) {
    unsigned byte = 0;
    if (json[i] == '\\' && json.substr(i).starts_with(kEscape) && i + 6 <= json.size())
      std::from_chars(&json[i + 4], &json[i + 4] + 2, byte, 16);
    if (byte >= 0x80) {
      text += static_cast<char>(byte);
      i += 5;
    } else {
      text += json[i];
      if (json[i] == '\\' && i + 1 < json.size()) text += json[++i];
    }
  }
  // JSON allows no invalid UTF-8, so the bytes then stay code points.
  return Printable(text) == text ? text : std::string(json);
}

}  // namespace

std::vector<ReportedTest> ReadTestReport(std::string_view json) {
  std::vector<ReportedTest> tests;
  std::string suite;
  // A test's fields lie at testsuites, item, testsuite, item, key.
  VisitJson(WithBytesRestored(json), [&](JsonPath path, const JsonValue& value) {
    const auto* found = std::get_if<std::string_view>(&value);
    const std::string_view text = found ? *found : "";
    if (path.size() == 3 && path[2] == "name") suite = text;
    if (path.size() < 4 || path[2] != "testsuite") return;
    if (path.size() == 4) {
      tests.push_back({{.status = Status::kSkipped}});
      return;
    }
    TestOutcome& outcome = tests.back().outcome;
    const std::string& key = path[4];
    if (key == "name") outcome.name = StrCat(suite, ".", text);
    if (key == "file") tests.back().source_line = text;
    if (const double* line = std::get_if<double>(&value); line && key == "line")
      tests.back().source_line += StrCat(":", static_cast<int64_t>(*line));
    if (key == "time")
      outcome.seconds = ParseNumber<double>(text.substr(0, text.size() - 1)).value_or(0);
    if (key == "result" && text == "COMPLETED") outcome.status = Status::kPass;
    // A test that never started is called complete too, with a time at the start of the epoch.
    if (key == "timestamp" && text < "1971") outcome.status = Status::kSkipped;
    if (key == "failures" && path.back() == "failure") {
      const size_t place_end = std::min(text.find('\n'), text.size());
      outcome.status = Status::kFail;
      outcome.output +=
          StrCat(text.substr(0, place_end), ": Failure", text.substr(place_end), "\n");
    }
  });
  return tests;
}

}  // namespace assay
