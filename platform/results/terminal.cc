#include "assay/results/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/matrix/test_cells.h"
#include "assay/results/cause/cause.h"

namespace assay {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";
// After this long without news of a slow cell, another one may take its place.
constexpr double kSecondsOfAnActivity = 0.5;
constexpr double kSecondsBetweenActivityLines = 30;
constexpr char kBold[] = "1";
constexpr char kDim[] = "2";
constexpr char kRed[] = "1;31";
constexpr char kGreen[] = "32";
constexpr char kYellow[] = "33";

std::string_view Variable(const char* name) {
  const char* text = std::getenv(name);
  return text ? text : "";
}

bool OnTerminal() { return isatty(STDOUT_FILENO) && Variable("TERM") != "dumb"; }

int Columns() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// The results are on disk, so a reader that has gone away is no reason to stop.
void Print(const std::string& text) { std::ignore = WriteAll(STDOUT_FILENO, text); }

std::string Repeat(std::string_view text, int64_t times) {
  std::string repeated;
  for (int64_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

std::string Spaces(size_t width, const std::string& text) {
  return Repeat(" ", width - std::ssize(text));
}

std::string Duration(double seconds) {
  if (seconds < 60) return Fixed(seconds, seconds < 1 ? 2 : 1) + " s";
  const auto whole = static_cast<int64_t>(seconds);
  return StrCat(whole / 60, " min ", whole % 60, " s");
}

// Returns the rule's reason, and how the cell failed in this run.
std::string DescribeKnownFailure(const Result& result) {
  const std::string reason = OwnReason(result);
  const std::string headline = result.message.substr(0, result.message.find('\n'));
  if (reason.empty() || headline.empty()) return reason + headline;
  return StrCat(reason, " (this run: ", headline, ")");
}

const char* ColourOf(Status status, bool fails) {
  if (status == Status::kPass) return kGreen;
  return fails ? kRed : kYellow;
}

}  // namespace

void Say(const std::string& line) {
  std::puts(Printable(line).c_str());
  std::fflush(stdout);
}

std::string DescribeUnjudgedFailures(const RunRecord& run) {
  std::string lines;
  if (const int64_t count = run.totals.all.Failing(run.policy, Status::kInconclusive)) {
    lines += StrCat("the run fails for ", Counted(count, "inconclusive cell"),
                    "; store the cases' inputs and outputs, write rules with `assay expect`, or "
                    "give --allow-inconclusive\n");
  }
  if (const int64_t count = run.totals.all.Failing(run.policy, Status::kUnsupported)) {
    lines +=
        StrCat("the run fails for ", Counted(count, "unsupported cell"),
               ", because of --deny-unsupported; `assay expect` writes rules for such cells\n");
  }
  return lines;
}

std::string DescribeIdleRules(const RunRecord& run) {
  if (!run.complete || run.selected != run.matrix) return "";
  constexpr size_t kMostNamed = 5;
  const bool filtered = run.identity.contains("filter") && !run.identity.at("filter").empty();
  std::string lines;
  std::vector<std::string> unmatched;
  for (const RuleUse& rule : run.rules) {
    if (rule.matched == 0) unmatched.push_back(rule.where);
    if (rule.matched == 0 || rule.fired > 0) continue;
    lines += StrCat(
        rule.where,
        filtered ? ": this rule did not fire on the " : ": this rule no longer fires on its ",
        Counted(rule.matched, "cell"), filtered ? " that the filter kept: " : ": ",
        OneLine(rule.reason), "\n");
  }
  if (unmatched.empty() || filtered) return lines;
  const int64_t count = std::ssize(unmatched);
  if (unmatched.size() > kMostNamed) {
    unmatched.resize(kMostNamed);
    unmatched.emplace_back("and others, in run.json");
  }
  return StrCat(lines, "no cell of this run is selected by ", Counted(count, "rule"), ": ",
                StrJoin(unmatched, ", "), "\n");
}

Terminal::Terminal(const Setup& setup)
    : setup_(setup),
      colour_(OnTerminal() && Variable("NO_COLOR").empty()),
      bar_shown_(OnTerminal() && setup.live),
      totals_(setup.earlier) {
  for (const CatalogEntry& entry : setup.catalog) {
    std::vector<std::string> names;
    for (const Device& device : entry.devices) {
      if (device.simulated) names.push_back(device.name);
    }
    if (names.empty()) continue;
    if (names.size() > 2) names = {StrCat(names[0], " and ", names.size() - 1, " more")};
    Print(Paint(kYellow, Printable(StrCat(
                             entry.listing.info.name,
                             " runs on a SIMULATOR, not on hardware: ", StrJoin(names, ", ")))) +
          "\n");
  }
  if (!bar_shown_) return;
  ticker_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (bar_shown_) {
      Print(kEraseLine + Bar());
      stopping_.wait_for(lock, std::chrono::milliseconds(100));
    }
    Print(kEraseLine);
  });
}

Terminal::~Terminal() { StopBar(); }

void Terminal::StopBar() {
  if (!ticker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    bar_shown_ = false;
  }
  stopping_.notify_one();
  ticker_.join();
}

std::string Terminal::Paint(const char* colour, const std::string& text) const {
  return colour_ ? StrCat("\x1b[", colour, "m", text, "\x1b[0m") : text;
}

std::string Terminal::Bar() const {
  const Counts& counts = totals_.all;
  const std::string total = setup_.cells > 0 ? StrCat("/", setup_.cells) : " cells";
  const std::string done = StrCat(counts.cells());
  const std::string progress = StrCat(" ", Spaces(total.size() - 1, done), done, total, "  ");
  const std::string passed = StrCat(counts.Of(Status::kPass), " passed");
  const int64_t failures = counts.Failing(setup_.policy);
  const std::string failed = StrCat(failures, " failed");
  const std::string time = "  " + Duration(stopwatch_.seconds());
  // A line that wrapped could not be erased.
  const int64_t room = Columns() - 1 - std::ssize(progress + passed + ", " + failed + time);
  if (room < 0) return StrCat(done, total).substr(0, Columns() - 1);
  std::string activity;
  if (!activity_.empty() && since_activity_.seconds() < kSecondsOfAnActivity) {
    activity = StrCat("  ", activity_, " (", active_cell_, ")");
    // Each byte takes at most one column. The ellipsis takes one too.
    activity = room < 2 ? "" : Shortened(activity, room - 1);
  }
  const int64_t width =
      setup_.cells > 0 ? std::clamp<int64_t>(room - std::ssize(activity), 0, 36) : 0;
  const int64_t filled = width * counts.cells() / std::max<int64_t>(setup_.cells, 1);
  return StrCat(Paint(failures > 0 ? kRed : kGreen, Repeat("━", filled)),
                Paint(kDim, Repeat("─", width - filled)), progress, passed, ", ",
                failures > 0 ? Paint(kRed, failed) : failed, Paint(kDim, time + activity));
}

std::string Terminal::Line(const Result& result) const {
  const std::string status = ToString(result.status);
  const bool fails = setup_.policy.Fails(result);
  const bool failed = fails || FailsTheRun(result.status);
  std::string line = StrCat(Paint(ColourOf(result.status, fails), status), Spaces(8, status + " "),
                            " ", failed ? Paint(kBold, result.cell.name) : result.cell.name);
  if (result.simulated) line += Paint(kYellow, " (simulated)");
  const std::string message =
      Printable(failed || result.reason.empty() ? result.message : DescribeKnownFailure(result));
  if (message.empty()) return line + "\n";
  if (!failed || message.find('\n') == std::string::npos)
    return StrCat(line, ": ", OneLine(message), "\n");
  for (const std::string& part : Split(message, '\n')) line += "\n        " + part;
  return line + "\n";
}

void Terminal::Add(const Result& result) {
  const bool is_listed =
      !setup_.counts_only && (!ticker_.joinable() || setup_.every_cell ||
                              FailsTheRun(result.status) || setup_.policy.Fails(result));
  const std::string line = is_listed ? Line(result) : "";
  const std::lock_guard lock(mutex_);
  totals_.Add(result);
  if (is_listed) Print(bar_shown_ ? kEraseLine + line + Bar() : line);
}

void Terminal::Note(const std::string& line) {
  const std::lock_guard lock(mutex_);
  const std::string text = Paint(kDim, Printable(line)) + "\n";
  Print(bar_shown_ ? kEraseLine + text + Bar() : text);
}

void Terminal::ShowActivity(const std::string& cell, const std::string& activity) {
  const std::lock_guard lock(mutex_);
  const double seconds = since_activity_.seconds();
  if (bar_shown_ ? cell != active_cell_ && seconds < kSecondsOfAnActivity
                 : seconds < kSecondsBetweenActivityLines)
    return;
  active_cell_ = cell;
  activity_ = OneLine(Printable(activity));
  since_activity_ = {};
  if (!bar_shown_) Print(StrCat("running ", cell, ": ", activity_, "\n"));
}

std::string Terminal::Table() const {
  const auto name_of = [](const std::string& backend, const Counts& counts) {
    return Printable(backend) + (counts.simulated ? " (simulated)" : "");
  };
  size_t name_width = std::string_view("backend").size();
  for (const auto& [mode, counts] : totals_.by_mode)
    name_width = std::max(name_width, name_of(mode.first, counts).size());
  const auto right = [](const std::string& text, size_t width) {
    return "  " + Spaces(width, text);
  };
  const auto column = [&](Status status) {
    return std::max(ToString(status).size(), StrCat(totals_.all.Of(status)).size());
  };
  std::vector<Status> shown;
  for (const Status status : kAllStatuses) {
    if (status == Status::kPass || status == Status::kFail || totals_.all.Of(status) > 0)
      shown.push_back(status);
  }
  constexpr size_t kTimeWidth = 11;

  std::string head = StrCat("backend", Spaces(name_width, "backend"), "  level");
  for (const Status status : shown) head += StrCat(right(ToString(status), column(status)), status);
  std::string table = Paint(kBold, StrCat(head, right("time", kTimeWidth), "time")) + "\n";
  for (const auto& [mode, counts] : totals_.by_mode) {
    const std::string level = mode.first == kNoBackend ? "-" : StrCat("O", mode.second);
    const std::string name = name_of(mode.first, counts);
    table += StrCat(name, Spaces(name_width, name), "  ", level, Spaces(5, level));
    for (const Status status : shown) {
      const std::string count = StrCat(counts.Of(status));
      const bool fails = counts.Failing(setup_.policy, status) > 0;
      table += right(count, column(status)) +
               Paint(counts.Of(status) > 0 ? ColourOf(status, fails) : kDim, count);
    }
    table += StrCat(right(Duration(counts.seconds), kTimeWidth), Duration(counts.seconds), "\n");
  }
  return table;
}

void Terminal::Finish(const RunRecord& run, const std::string& report, const std::string& remarks) {
  StopBar();
  const Counts& counts = totals_.all;
  const int64_t passed = counts.Of(Status::kPass);
  int64_t bugs = 0;
  std::string others;
  for (const auto& [status, count] : counts.by_status) {
    const int64_t failing = counts.Failing(setup_.policy, status);
    if (IsVerdict(status) && failing > 0) {
      bugs += failing;
    } else if (failing > 0) {
      others += ", " + Paint(kRed, StrCat(count, " ", status, " (", failing, " not allowed)"));
    } else if (status != Status::kPass) {
      others += StrCat(", ", count, " ", status);
    }
  }
  std::string summary = StrCat(passed, " passed, ", bugs, " failed");
  const bool red = counts.Failing(setup_.policy) > 0 || !run.DescribeUntested().empty();
  if (red || passed > 0) summary = Paint(red ? kRed : kGreen, summary);
  summary += others;
  if (counts.cells() < setup_.cells)
    summary += StrCat(", ", setup_.cells - counts.cells(), " not run");
  const std::string notes = remarks + DescribeUnjudgedFailures(run);
  Print(StrCat("\n", counts.cells() > 0 ? Table() + "\n" : "",
               notes.empty() ? "" : Paint(kYellow, Printable(notes)) + "\n", summary, " in ",
               Duration(stopwatch_.seconds()),
               counts.simulated ? Paint(kYellow, ", with simulated devices") : "",
               "; report: ", Printable(report), "\n"));
}

}  // namespace assay
