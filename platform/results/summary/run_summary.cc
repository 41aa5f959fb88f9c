#include "assay/results/summary/run_summary.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/matrix/test_cells.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/entry_names.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/summary/accused.h"
#include "assay/results/summary/finding_list.h"
#include "assay/results/summary/markdown.h"
#include "assay/results/summary/top_line.h"

namespace assay {
namespace {

// These keep the summary far below GitHub's 65,536 characters for a comment.
constexpr size_t kMostItems = 10;
constexpr size_t kMostModes = 20;
constexpr size_t kLongestSpan = 160;

std::string ShortSpan(std::string_view text) { return CodeSpan(Shortened(text, kLongestSpan)); }

std::string Section(const char* title, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  std::string text = StrCat("\n**", title, "**\n\n");
  for (size_t i = 0; i < std::min(items.size(), kMostItems); ++i) text += "- " + items[i] + "\n";
  if (items.size() > kMostItems) text += StrCat("- and ", items.size() - kMostItems, " more\n");
  return text;
}

std::string TableOfModes(const RunRecord& run) {
  std::string text =
      "\n| backend | level | passed | failed | known failures | not judged |\n"
      "|---|---|--:|--:|--:|--:|\n";
  size_t rows = 0;
  for (const auto& [mode, counts] : run.totals.by_mode) {
    if (++rows > kMostModes)
      return StrCat(text, "\nand ", run.totals.by_mode.size() - kMostModes, " more\n");
    int64_t failed = 0;
    int64_t unjudged = 0;
    for (const auto& [status, count] : counts.by_status) {
      if (IsVerdict(status)) failed += counts.Failing(run.policy, status);
      if (!IsVerdict(status)) unjudged += count;
    }
    // A bar ends a table's cell even inside a code span.
    std::string backend = mode.first;
    std::ranges::replace(backend, '|', '/');
    const int64_t known = counts.Of(Status::kXfail);
    text += StrCat("| ", ShortSpan(backend), counts.simulated ? " (simulated)" : "", " | ",
                   mode.first == kNoBackend ? "-" : StrCat("O", mode.second), " | ",
                   counts.cells() - failed - unjudged - known, " | ", failed, " | ", known, " | ",
                   unjudged, " |\n");
  }
  return rows == 0 ? "" : text;
}

struct AlikeFailures {
  int64_t count = 0;
  std::string first_cell;
};

std::vector<std::string> LinesOfFailures(const std::map<std::string, AlikeFailures>& by_cause) {
  std::multimap<int64_t, std::string, std::greater<>> ranked;
  for (const auto& [cause, alike] : by_cause) {
    ranked.emplace(alike.count,
                   StrCat(cause, ": ", ShortSpan(alike.first_cell),
                          alike.count > 1 ? StrCat(" and ", alike.count - 1, " more") : ""));
  }
  std::vector<std::string> lines;
  for (const auto& [count, line] : ranked) lines.push_back(line);
  return lines;
}

}  // namespace

std::string SummaryOfRun(const std::string& folder) {
  RunRecord run = ReadRun(folder);
  run.totals = {};
  std::set<std::string> simulated;
  std::map<std::string, AlikeFailures> failures;
  ReadResults(folder, [&](const Result& result) {
    run.totals.Add(result);
    if (result.simulated) simulated.insert(result.cell.mode.backend.name);
    if (!run.policy.Fails(result)) return;
    const std::string operators = StrJoin(AccusedOperators(result), ", ");
    AlikeFailures& alike = failures[StrCat(
        result.status, " ", operators.empty() ? "" : "in " + ShortSpan(operators) + ", ",
        ShortSpan(GeneralCause(CauseOf(result))))];
    if (alike.count++ == 0 || result.cell.name < alike.first_cell)
      alike.first_cell = result.cell.name;
  });
  run.complete = run.complete && run.totals.all.cells() == run.selected.cells;
  const std::vector<ListedFinding> listed = ListFindings(folder, run);
  TopLine line = TopLineOf(run, simulated, listed);
  if (!std::filesystem::exists(StrCat(folder, "/", kHtmlFile)) &&
      std::filesystem::exists(StrCat(folder, "/", kStaleHtmlFile)))
    line = {
        "open",
        "No results",
        "",
        {{"stopped", "The latest command was refused.", "What follows is from the run before."}}};

  const char* mark = line.tone == "pass" ? "✅" : line.tone == "fail" ? "❌" : "⚠️";
  std::string text = StrCat("### ", mark, " Assay: ", line.stress, line.rest, "\n");
  for (const auto& [kind, title, words, subject] : line.notices) {
    text += StrCat("\n> **", title, "**", words.empty() ? "" : " " + words,
                   subject.empty() ? "" : " " + ShortSpan(subject), "\n");
  }
  std::map<std::string, std::vector<std::string>> findings;
  for (const ListedFinding& finding : listed) {
    // A run that was killed has not brought the counts up to date.
    const auto cells = ParseNumber<int64_t>(run.complete ? finding.Text("occurrences") : "");
    findings[finding.state].push_back(StrCat(
        ShortSpan(finding.Title()),
        cells ? StrCat(": ", ShortSpan(finding.Text("status")), " in ", Counted(*cells, "cell"))
              : ""));
  }
  text += TableOfModes(run) + Section("New findings", findings["new"]) +
          Section("Fixed findings", findings["fixed"]);
  if (findings["new"].empty() || !run.identity.contains("fuzzed by"))
    text += Section("Failures", LinesOfFailures(failures));
  if (!findings["known"].empty())
    text +=
        StrCat("\nKnown and not fixed: ", Counted(std::ssize(findings["known"]), "finding"), ".\n");
  return Printable(text);
}

}  // namespace assay
