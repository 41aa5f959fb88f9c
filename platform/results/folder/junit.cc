#include "assay/results/folder/junit.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/base/xml.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

constexpr size_t kLongestMessage = 8192;
// GitLab reads no file of 30 MB or more.
constexpr int64_t kMostJunitBytes = 29'000'000;

std::string Escape(std::string_view text) { return EscapeXml(text.substr(0, kLongestMessage)); }

// Returns "" for a pass. `fails` says whether the cell fails the run.
std::string_view ElementFor(Status status, bool fails) {
  if (!fails && status == Status::kFlaky) return "system-out";
  if (!fails) return status == Status::kPass ? "" : "skipped";
  const bool unplanned =
      status == Status::kError || status == Status::kCrash || status == Status::kTimeout;
  return unplanned ? "error" : "failure";
}

// Returns a test case for what is wrong with the run as a whole, or "" if nothing is.
std::string RunError(const RunRecord& run) {
  const auto test_case = [](const char* name, const char* type, const std::string& message) {
    return StrCat(R"(    <testcase classname="assay" name=")", name, R"(" time="0">)", "\n",
                  R"(      <error type=")", type, R"(" message=")", Escape(message),
                  "\"/>\n    </testcase>\n");
  };
  if (!run.complete) {
    const int64_t left = run.selected.cells - run.totals.all.cells();
    return test_case("run_is_complete", "interrupted",
                     StrCat("the run stopped with ", Counted(left, "cell"), " left"));
  }
  const std::string untested = run.DescribeUntested();
  return untested.empty() ? "" : test_case("everything_was_tested", "untested", untested);
}

std::string Head(const RunRecord& run) {
  const int run_errors = RunError(run).empty() ? 0 : 1;
  std::map<std::string_view, int64_t> elements = {{"error", run_errors}};
  const Counts& counts = run.totals.all;
  for (const auto& [status, count] : counts.by_status) {
    const int64_t failing = counts.Failing(run.policy, status);
    elements[ElementFor(status, true)] += failing;
    elements[ElementFor(status, false)] += count - failing;
  }
  const std::string totals =
      StrCat(R"(name="assay" tests=")", counts.cells() + run_errors, R"(" failures=")",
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

// A program's test has the class and the name that GoogleTest's own report would give it.
std::string NamesOf(const Result& result) {
  const auto attributes = [](std::string_view group, std::string_view name) {
    return StrCat(R"(classname=")", Escape(group), R"(" name=")", Escape(name), '"');
  };
  const std::string_view name = result.cell.name;
  if (result.program.empty()) {
    // Many CI systems show no properties, but all show the class.
    const Mode& mode = result.cell.mode;
    return attributes(
        StrCat(mode.backend.name, result.simulated ? "_simulated.O" : ".O", mode.level), name);
  }
  const std::string_view place = result.source_line;
  const size_t dot = name.rfind('.');
  const size_t colon = place.rfind(':');
  return StrCat(attributes(name.substr(0, dot), name.substr(dot + 1)), R"( file=")",
                Escape(place.substr(0, colon)), R"(" line=")", Escape(place.substr(colon + 1)),
                '"');
}

std::string PropertiesOf(const Result& result) {
  std::string text;
  for (const std::string_view property : result.properties) {
    const size_t equals = property.find('=');
    text += StrCat(R"(        <property name=")", Escape(property.substr(0, equals)),
                   R"(" value=")", Escape(property.substr(equals + 1)), "\"/>\n");
  }
  return text.empty() ? "" : StrCat("      <properties>\n", text, "      </properties>\n");
}

std::string TestCase(const Result& result, const RunRecord& run, size_t longest_message) {
  const std::string start =
      StrCat("    <testcase ", NamesOf(result), R"( time=")", Fixed(result.seconds, 3), '"');
  const std::string properties = PropertiesOf(result);
  const std::string_view element = ElementFor(result.status, run.policy.Fails(result));
  if (element.empty())
    return start + (properties.empty() ? "/>\n" : StrCat(">\n", properties, "    </testcase>\n"));
  const std::string message = Shortened(result.message, longest_message);
  const std::string headline = message.substr(0, message.find('\n'));
  std::string detail;
  if (element == "skipped") {
    const std::string reason = OneLine(OwnReason(result));
    detail = StrCat(R"( message=")", result.status, ": ",
                    Escape(reason.empty() ? headline : reason), "\"/>");
  } else if (element == "system-out") {
    detail = StrCat(">", result.status, ": ", Escape(message), "</", element, ">");
  } else {
    detail = StrCat(R"( message=")", Escape(headline), R"(" type=")", result.status, "\">",
                    Escape(message), "</", element, ">");
  }
  return StrCat(start, ">\n", properties, "      <", element, detail, "\n    </testcase>\n");
}

// Returns a test case for the cells that have none, or "" if all have one.
std::string CellsLeftOut(int64_t cells, int64_t failing) {
  if (cells == 0) return "";
  return StrCat(R"(    <testcase classname="assay" name="cells_left_out" time="0">)", "\n      <",
                failing > 0 ? "failure" : "skipped", R"( message="to stay small, this file lacks )",
                Counted(cells, "cell"), ", of which ", failing, " failed; see ", kResultsFile,
                "\"/>\n    </testcase>\n");
}

}  // namespace

void WriteJunit(const std::string& folder, const RunRecord& run,
                const std::function<void(const Result&)>& also) {
  // Many failures get shorter messages, and the other cells leave room for those still to come.
  constexpr int64_t kBytesOfMessages = 8'000'000;
  constexpr int64_t kShortestMessage = 100;
  constexpr int64_t kBytesOfMarkup = 400;
  int64_t failures_to_come = run.failed();
  const int64_t longest_message = std::clamp<int64_t>(kBytesOfMessages / (failures_to_come + 1),
                                                      kShortestMessage, kLongestMessage);
  FileWriter file(StrCat(folder, "/", kJunitFile));
  std::string text = Head(run);
  int64_t bytes = std::ssize(text);
  int64_t cells = 0;
  int64_t left_out = 0;
  int64_t failures_left_out = 0;
  ReadResults(folder, [&](const Result& result) {
    ++cells;
    also(result);
    const bool fails = run.policy.Fails(result);
    failures_to_come -= fails;
    const std::string test_case = TestCase(result, run, longest_message);
    const int64_t reserve = fails ? 0 : failures_to_come * (2 * longest_message + kBytesOfMarkup);
    if (bytes + std::ssize(test_case) + reserve > kMostJunitBytes) {
      ++left_out;
      failures_left_out += fails;
      return;
    }
    bytes += std::ssize(test_case);
    text += test_case;
    if (text.size() >= kBytesAtOnce) file.Write(std::exchange(text, ""));
  });
  if (cells != run.totals.all.cells())
    throw Unavailable(folder, "/", kResultsFile, " was changed during the run");
  file.Write(text + CellsLeftOut(left_out, failures_left_out) + RunError(run) +
             "  </testsuite>\n</testsuites>\n");
  file.Commit();
}

}  // namespace assay
