#include "assay/report/junit.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/base/xml.h"
#include "assay/report/folder_reader.h"

namespace assay {
namespace {

// CI systems cap the size of a report.
constexpr size_t kLongestMessage = 8192;

std::string Escape(std::string_view text) { return EscapeXml(text.substr(0, kLongestMessage)); }

// Empty for a pass.
std::string_view ElementFor(Status status, const RunRecord& run) {
  if (!FailsTheRun(status)) return status == Status::kPass ? "" : "skipped";
  if (!run.Fails(status)) return "system-out";
  const bool unplanned =
      status == Status::kError || status == Status::kCrash || status == Status::kTimeout;
  return unplanned ? "error" : "failure";
}

std::string Head(const RunRecord& run) {
  std::map<std::string_view, int64_t> elements = {{"error", run.complete ? 0 : 1}};
  const Counts& counts = run.totals.all;
  for (const auto& [status, count] : counts.by_status) elements[ElementFor(status, run)] += count;
  const std::string totals =
      StrCat(R"(name="assay" tests=")", counts.cells() + (run.complete ? 0 : 1), R"(" failures=")",
             elements["failure"], R"(" errors=")", elements["error"], R"(" skipped=")",
             elements["skipped"], R"(" time=")", Fixed(counts.seconds, 3), '"');
  std::string properties;
  for (const CatalogEntry& entry : run.catalog) {
    for (const Device& device : entry.devices) {
      properties += StrCat(R"(      <property name=")", device.simulated ? "simulated_" : "",
                           R"(device" value=")", Escape(entry.listing.info.name), ": ",
                           Escape(device.name), "\"/>\n");
    }
  }
  return StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
                ">\n  <testsuite ", totals, " timestamp=\"", Escape(run.started),
                "\">\n    <properties>\n", properties, "    </properties>\n");
}

std::string TestCase(const Result& result, const RunRecord& run) {
  const Mode& mode = result.cell.mode;
  // Many CI systems show no properties, but all show the class.
  const std::string start =
      StrCat(R"(    <testcase classname=")", Escape(mode.backend.name),
             result.simulated ? "_simulated.O" : ".O", mode.level, R"(" name=")",
             Escape(result.cell.name), R"(" time=")", Fixed(result.seconds, 3), '"');
  const std::string_view element = ElementFor(result.status, run);
  if (element.empty()) return start + "/>\n";
  const std::string headline = result.message.substr(0, result.message.find('\n'));
  std::string detail;
  if (element == "skipped") {
    detail = StrCat(R"( message=")", result.status, ": ",
                    Escape(result.reason.empty() ? headline : OneLine(result.reason)), "\"/>");
  } else if (element == "system-out") {
    detail = StrCat(">", result.status, ": ", Escape(result.message), "</", element, ">");
  } else {
    detail = StrCat(R"( message=")", Escape(headline), R"(" type=")", result.status, "\">",
                    Escape(result.message), "</", element, ">");
  }
  return StrCat(start, ">\n      <", element, detail, "\n    </testcase>\n");
}

}  // namespace

void WriteJunit(const std::string& folder, const RunRecord& run,
                const std::function<void(const Result&)>& also) {
  FileWriter file(StrCat(folder, "/", kJunitFile));
  std::string text = Head(run);
  int64_t cells = 0;
  ReadResults(folder, [&](const Result& result) {
    ++cells;
    also(result);
    text += TestCase(result, run);
    if (text.size() >= kBytesAtOnce) file.Write(std::exchange(text, ""));
  });
  if (cells != run.totals.all.cells())
    throw Unavailable(folder, "/", kResultsFile, " was changed during the run");
  if (!run.complete) {
    text += StrCat(R"(    <testcase classname="assay" name="run_is_complete" time="0">)", "\n",
                   R"(      <error type="interrupted" message="the run stopped with )",
                   Counted(run.selected.cells - cells, "cell"), " left\"/>\n    </testcase>\n");
  }
  file.Write(text + "  </testsuite>\n</testsuites>\n");
  file.Commit();
}

}  // namespace assay
