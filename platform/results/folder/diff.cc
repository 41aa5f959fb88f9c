#include "assay/results/folder/diff.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/suite/failure_limits.h"
#include "assay/results/accuracy/figures.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

constexpr const char* kTitles[] = {"newly failing",    "much worse",  "newly unsupported",
                                   "no longer judged", "much slower", "less accurate",
                                   "more accurate",    "fixed",       "otherwise changed",
                                   "appeared",         "vanished"};

struct Earlier : CellInRun {
  bool failed;
  bool simulated;
  Timing timing;
  // This says how an xfail or flaky cell failed. For other cells, it is the status.
  Status observed;
  // Only a cell that had wrong outputs has limits.
  std::unique_ptr<FailureLimits> limits;
  AccuracyBaseline accuracy;
  bool seen_again = false;
};

CellInRun CellOf(const Result& result) {
  constexpr size_t kLongestHeadline = 400;
  const std::string_view cause = CauseOf(result);
  const std::vector<Accuracy> figures = SummaryOf(result.accuracy);
  return {result.cell.name,
          result.status,
          Shortened(cause.substr(0, cause.find('\n')), kLongestHeadline),
          result.compile_seconds,
          result.run_seconds,
          figures.empty() ? -1 : figures[0].worst_error};
}

Status Observed(const Result& result) { return result.observed.value_or(result.status); }

// Wrong outputs are the least severe, then a reported error, and then a crash or a hang.
int Severity(Status status) {
  using enum Status;
  if (status == kCrash || status == kTimeout) return 3;
  return status == kError ? 2 : status == kFail ? 1 : 0;
}

std::optional<Change> StatusChange(Status before, bool failed, Status now, bool fails) {
  using enum Status;
  // Only flags or rules can differ, and a flaky cell is a bug even if it used to be allowed.
  if (before == now)
    return now == kFlaky && fails && !failed ? std::optional(Change::kNewlyFailing) : std::nullopt;
  // A refusal in place of these is the backend's fix, and loses no judgement of its outputs.
  const bool gave_no_outputs = before == kError || before == kCrash || before == kTimeout;
  if (now == kUnsupported && before != kSkipped && !gave_no_outputs)
    return Change::kNewlyUnsupported;
  if (IsVerdict(before) && (now == kInconclusive || now == kSkipped))
    return Change::kNoLongerJudged;
  // An xpass had the right values.
  if (before == kXpass) return fails ? Change::kNewlyFailing : Change::kOther;
  // A known bug that stopped showing is fixed, though its stale rule fails the run.
  if (now == kXpass && before != kPass && before != kSkipped) return Change::kFixed;
  if (now == kPass && (failed || before == kXfail)) return Change::kFixed;
  // A cell that failed the old run only for want of a verdict has now shown a bug.
  return fails && !(failed && IsVerdict(before)) ? Change::kNewlyFailing : Change::kOther;
}

// Other work on the machine only ever adds time. So it can fake this only by slowing every repeat.
bool RepeatsAreSlower(const Timing& before, const Timing& now, const Slowdown& slowdown) {
  constexpr double kLeastGrowthSeconds = 10e-6;
  return now.fastest_seconds >= before.median_seconds * slowdown.factor &&
         now.fastest_seconds > before.median_seconds + kLeastGrowthSeconds;
}

// A cell's whole time is no guide: whichever of a case's cells comes first pays for the oracle.
std::string SlowerPhases(const Earlier& before, const Result& now, const Slowdown& slowdown) {
  if (before.status != Status::kPass || before.simulated != now.simulated) return "";
  std::vector<std::string> phases;
  const auto compare = [&](const char* phase, double a, double b, double noise) {
    if (b >= a * slowdown.factor && b > a + noise)
      phases.push_back(StrCat(phase, " ", Fixed(a, 3), " s -> ", Fixed(b, 3), " s"));
  };
  compare("compile", before.compile_seconds, now.compile_seconds, slowdown.seconds);
  if (before.timing.repeats == 0 || now.timing.repeats == 0) {
    // A small model never grows by much, so a larger factor makes up for that. A cold run includes
    // warming up, which a slowdown does not lengthen.
    constexpr double kFarLarger = 5;
    constexpr double kShareOfNoise = 0.1;
    const bool is_far_slower = now.run_seconds >= kFarLarger * before.run_seconds;
    compare("run", before.run_seconds, now.run_seconds,
            slowdown.seconds * (is_far_slower ? kShareOfNoise : 1));
  } else if (RepeatsAreSlower(before.timing, now.timing, slowdown)) {
    phases.push_back(StrCat("median run ", Fixed(1000 * before.timing.median_seconds, 3), " ms -> ",
                            Fixed(1000 * now.timing.median_seconds, 3), " ms"));
  }
  return StrJoin(phases, ", ");
}

std::string StatusAndCause(const Result& result) {
  const std::string_view cause = CauseOf(result);
  return StrCat(result.status, cause.empty() ? "" : ": ", cause.substr(0, cause.find('\n')));
}

// Says how a cell that went wrong in both runs got much worse. It is empty if it did not.
std::string Worsening(const Earlier& before, const Result& now) {
  if (Severity(before.observed) > 0 && Severity(Observed(now)) > Severity(before.observed))
    return StatusAndCause(now);
  if (!before.limits || Observed(now) != Status::kFail) return "";
  const std::string excess = before.limits->Excess(now);
  return excess.empty() ? "" : StrCat(now.status, ": ", OneLine(excess));
}

// Counts the run's totals, and returns the backends that ran on a simulator.
std::set<std::string> ReadAndCheck(const std::string& folder, RunRecord& run,
                                   const std::function<void(const Result&)>& visit) {
  std::set<std::string> simulated;
  std::unordered_set<uint64_t> seen;
  CellDigest found;
  run.totals = {};
  ReadResults(folder, [&](const Result& result) {
    if (!seen.insert(CellHash(result.cell.name)).second)
      throw InvalidInput(folder, " is damaged: it has two results for ", result.cell.name);
    found.Add(result.cell.name);
    run.totals.Add(result);
    if (result.simulated) simulated.insert(result.cell.mode.backend.name);
    visit(result);
  });
  if (run.complete && found != run.selected) {
    throw InvalidInput(folder, " is damaged: its ", Counted(found.cells, "result"), " and its ",
                       Counted(run.selected.cells, "cell"), " do not match");
  }
  return simulated;
}

// Returns the run's backend as its cells' names have it, if it has just one.
std::string OnlyBackend(const std::string& folder) {
  std::set<std::string> names;
  ReadResults(folder, [&](const Result& result) {
    const std::string name = CellName("", {result.cell.mode.backend});
    if (result.program.empty()) names.insert(name.substr(0, name.rfind("_O") + 2));
  });
  return names.size() == 1 ? *names.begin() : "";
}

}  // namespace

const char* TitleOf(Change change) { return kTitles[static_cast<int>(change)]; }

int64_t RunDiff::regressions() const {
  int64_t count = 0;
  for (int kind = 0; IsRegression(static_cast<Change>(kind)); ++kind)
    count += std::ssize(cells[kind]);
  return count;
}

RunDiff DiffRuns(const std::string& old_folder, const std::string& new_folder,
                 const Slowdown& slowdown, double drift_factor) {
  RunDiff diff{.runs = {ReadRun(old_folder), ReadRun(new_folder)}};
  RunRecord& old_run = diff.runs[0];
  RunRecord& new_run = diff.runs[1];
  std::unordered_map<std::string, Earlier> earlier;
  // Two runs of one backend each are compared whatever those are called. Finding the names takes a
  // further reading of all results, which runs of the same cells do not need.
  const bool same_cells = old_run.selected.cells > 0 && old_run.selected == new_run.selected;
  const std::string old_backend = same_cells ? "" : OnlyBackend(old_folder);
  const std::string new_backend = old_backend.empty() ? "" : OnlyBackend(new_folder);
  const auto new_name_of = [&](std::string cell) {
    const size_t at = new_backend.empty() ? cell.npos : cell.rfind(old_backend);
    return at == cell.npos ? cell : cell.replace(at, old_backend.size(), new_backend);
  };
  diff.simulated[0] = ReadAndCheck(old_folder, old_run, [&](const Result& result) {
    earlier.emplace(new_name_of(result.cell.name),
                    Earlier{CellOf(result), old_run.policy.Fails(result), result.simulated,
                            result.timing, Observed(result),
                            Observed(result) == Status::kFail
                                ? std::make_unique<FailureLimits>(LimitsCovering(result))
                                : nullptr,
                            AccuracyBaseline(result)});
  });

  const auto list = [&](Change change, const std::string& cell, const std::string& text,
                        const CellInRun& before, const CellInRun& now) {
    diff.cells[static_cast<int>(change)].push_back(
        {OneLine(Printable(cell)) + "  " + Printable(text), text, before, now});
  };
  diff.simulated[1] = ReadAndCheck(new_folder, new_run, [&](const Result& now) {
    const bool fails = new_run.policy.Fails(now);
    const auto found = earlier.find(now.cell.name);
    const auto add = [&](Change change, const std::string& text) {
      list(change, now.cell.name, text, found == earlier.end() ? CellInRun() : found->second,
           CellOf(now));
    };
    if (found == earlier.end())
      return add(fails ? Change::kNewlyFailing : Change::kAppeared,
                 "absent -> " + StatusAndCause(now));
    Earlier& before = found->second;
    before.seen_again = true;
    ++diff.common;
    const auto change = StatusChange(before.status, before.failed, now.status, fails);
    const std::string worse = change == Change::kNewlyFailing ? "" : Worsening(before, now);
    if (!worse.empty()) {
      add(Change::kWorse, StrCat(before.status, " -> ", worse));
    } else if (change) {
      add(*change, StrCat(before.status, " -> ", StatusAndCause(now)));
    } else if (const std::string phases = SlowerPhases(before, now, slowdown); !phases.empty()) {
      add(Change::kSlower, phases);
    }
    if (before.status != Status::kPass || now.status != Status::kPass) return;
    if (const std::optional<Drift> drift = before.accuracy.DriftTo(now, drift_factor))
      add(drift->is_worse ? Change::kLessAccurate : Change::kMoreAccurate, drift->text);
  });
  for (const auto& [cell, before] : earlier) {
    if (!before.seen_again)
      list(Change::kVanished, cell, StrCat(before.status, " -> absent"), before, {});
  }
  for (std::vector<ChangedCell>& cells : diff.cells)
    std::ranges::sort(cells, {}, &ChangedCell::line);
  return diff;
}

std::string ToString(const RunDiff& diff, size_t most_cells) {
  std::string text;
  for (size_t kind = 0; kind < diff.cells.size(); ++kind) {
    const std::vector<ChangedCell>& lines = diff.cells[kind];
    if (lines.empty()) continue;
    const size_t shown = most_cells == 0 ? lines.size() : std::min(most_cells, lines.size());
    text += StrCat(kTitles[kind], ": ", lines.size(), "\n");
    for (size_t i = 0; i < shown; ++i) text += "  " + lines[i].line + "\n";
    if (shown < lines.size()) text += StrCat("  and ", lines.size() - shown, " more\n");
    text += "\n";
  }
  for (const size_t run : {0, 1}) {
    for (const std::string& backend : diff.simulated[run]) {
      text += StrCat("in the ", run == 0 ? "old" : "new", " run, ", Printable(backend),
                     " ran on a SIMULATOR, not on hardware\n");
    }
  }
  return StrCat(text, Counted(diff.regressions(), "regression"), "; the runs have ",
                Counted(diff.common, "cell"), " in common\n");
}

}  // namespace assay
