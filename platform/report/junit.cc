#include "assay/report/junit.h"

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// CI systems cap the size of a report.
constexpr size_t kLongestMessage = 8192;

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text.substr(0, kLongestMessage))) {
    switch (c) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

const char* ElementFor(Status status) {
  if (status == Status::kFail) return "failure";
  return FailsTheRun(status) ? "error" : "skipped";
}

}  // namespace

std::string JunitHead(const Counts& counts, int64_t unfinished, const std::string& started) {
  const int64_t failures = counts.Of(Status::kFail);
  const int extra = unfinished > 0 ? 1 : 0;
  const std::string totals =
      StrCat(R"(name="assay" tests=")", counts.cells() + extra, R"(" failures=")", failures,
             R"(" errors=")", counts.failed() - failures + extra, R"(" skipped=")",
             counts.cells() - counts.failed() - counts.Of(Status::kPass), R"(" time=")",
             Fixed(counts.seconds, 3), '"');
  return StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
                ">\n  <testsuite ", totals, " timestamp=\"", Escape(started), "\">\n");
}

std::string JunitCase(const Result& result) {
  const Mode& mode = result.cell.mode;
  const std::string start =
      StrCat(R"(    <testcase classname=")", Escape(mode.backend.name), ".O", mode.level,
             R"(" name=")", Escape(result.cell.name), R"(" time=")", Fixed(result.seconds, 3), '"');
  if (result.status == Status::kPass) return start + "/>\n";
  const char* element = ElementFor(result.status);
  const std::string headline = result.message.substr(0, result.message.find('\n'));
  const std::string detail =
      FailsTheRun(result.status)
          ? StrCat(R"(message=")", Escape(headline), R"(" type=")", result.status, "\">",
                   Escape(result.message), "</", element, ">")
          : StrCat(R"(message=")", result.status, ": ", Escape(headline), "\"/>");
  return StrCat(start, ">\n      <", element, " ", detail, "\n    </testcase>\n");
}

std::string JunitTail(int64_t unfinished) {
  std::string tail;
  if (unfinished > 0) {
    tail = StrCat(R"(    <testcase classname="assay" name="run_is_complete" time="0">)", "\n",
                  R"(      <error type="interrupted" message="the run stopped with )",
                  Counted(unfinished, "cell"), " left\"/>\n    </testcase>\n");
  }
  return tail + "  </testsuite>\n</testsuites>\n";
}

}  // namespace assay
