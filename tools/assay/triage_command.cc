#include "assay/tools/assay/triage_command.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/stopwatch.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/settings.h"
#include "assay/workflows/triage/causes.h"

DEFINE_double(
    triage_seconds, 300,
    "SECONDS|The time budget for triaging a failure; 0 for no limit. The best result so far is "
    "always kept.");

namespace assay {
namespace {

// The first data set on which the cell fails. If there is none, `last` says what became of it.
std::optional<Causes::Failure> Reproduce(const CaseSource& source, const Cell& cell,
                                         const RunSettings& settings, Lab& lab, Result& last) {
  last = {cell, source.name, Status::kSkipped};
  std::vector<SpecimenPtr> specimens;
  try {
    specimens = lab.Fetch(source, cell);
  } catch (const Error& error) {
    last.message = error.what();
  }
  for (const SpecimenPtr& specimen : specimens) {
    const double timeout = OverridesFor(cell, FactsOf(specimen->model.graph()), settings.overrides)
                               .timeout.value_or(kDefaultTimeoutSeconds);
    Trial trial =
        lab.Try(specimen, source.name, cell.mode, {.timeout_seconds = timeout, .observe = true});
    if (FailsTheRun(trial.result.status))
      return Causes::Failure{{specimen, std::move(trial)}, timeout, {cell.name}};
    if (last.status != Status::kPass) last = std::move(trial.result);
  }
  return std::nullopt;
}

std::string DescribeMiss(const Result& result) {
  return StrCat(result.status, " ", result.cell.name, result.message.empty() ? "" : ": ",
                OneLine(result.message));
}

// The highest level first, since blame there covers every pass.
std::vector<Cell> CellsOfOneCase(const Matrix& matrix) {
  std::vector<Cell> cells;
  const size_t first_case = matrix.slices().at(0).case_index;
  for (const Slice& slice : matrix.slices()) {
    if (slice.case_index != first_case) {
      throw InvalidInput("triage takes one case; pick one, as with --filter=",
                         ShellQuote(CellNamePart(matrix.cases()[first_case].name) + "__*"),
                         ", or use `assay run --triage`");
    }
    matrix.ForEachCell(slice, [&](Cell cell) { cells.push_back(std::move(cell)); });
  }
  std::ranges::stable_sort(cells, {}, [](const Cell& cell) { return -cell.mode.level; });
  return cells;
}

void TriageInto(const std::string& out, const Causes::Failure& failure, const Catalog& catalog,
                const RunSettings& settings, Lab& lab) {
  constexpr double kSecondsBetweenSaves = 1;
  const BackendVariant& backend = BackendIn(catalog, failure.exhibit.trial.result.cell.mode);
  const Provenance provenance{settings, backend.version, 1, failure.cells};
  RefuseForeignTriageFiles(out);
  const LockedFolder folder(out);
  folder.Clear({FolderPart::kOneTriage});
  std::optional<Stopwatch> since_save;
  const auto save = [&](const Triage& so_far) {
    if (since_save && since_save->seconds() < kSecondsBetweenSaves) return;
    WriteTriage(folder, "", so_far, provenance);
    if (since_save) {
      Say(StrCat("after ", Fixed(so_far.seconds, 0),
                 " s: ", Counted(std::ssize(so_far.reduced.specimen->model.graph().nodes), "node"),
                 "; blame: ", DescribeBlame(so_far)));
    }
    since_save.emplace();
  };
  const Triage triage = RunTriage(
      {failure.exhibit, backend.levels, failure.timeout_seconds, TriageSeconds(), save}, lab);
  WriteTriage(folder, "", triage, provenance);
  Say(DescribeTriage(triage, out));
  Say(StrCat(Counted(triage.trials, "trial"), " in ", Fixed(triage.seconds, 1), " s"));
}

int TriageOneCase(const Invocation& invocation) {
  CatchInterrupts();
  RequireNumber("seconds", FLAGS_triage_seconds);
  Request request = ReadRequest(invocation);
  const std::string out = ChooseOutputFolder(request.cases);
  const RunSettings settings = MakeSettings(invocation, request.suite, out);
  const Selection selection =
      SelectCells(std::move(request), *MakeWorkerScheduler(settings, {ExecutablePath()}));
  const std::vector<Cell> cells = CellsOfOneCase(selection.matrix);
  const CaseSource& source = selection.matrix.cases()[selection.matrix.slices()[0].case_index];

  Lab lab(settings, ExecutablePath());
  std::vector<Result> misses;
  try {
    for (const Cell& cell : cells) {
      const std::optional<Causes::Failure> failure =
          Reproduce(source, cell, settings, lab, misses.emplace_back());
      if (!failure) continue;
      TriageInto(out, *failure, selection.catalog, settings, lab);
      return kExitOk;
    }
  } catch (const Lab::Stopped&) {
    return kExitRefused;
  }
  if (std::ranges::count(misses, Status::kPass, &Result::status) == 0)
    throw InvalidInput("no cell reached a verdict: ", DescribeMiss(misses[0]));
  for (const Result& miss : misses) Say(DescribeMiss(miss));
  Say("the case does not fail, so there is nothing to triage");
  return kExitFailures;
}

}  // namespace

double TriageSeconds() { return RequireNumber("triage-seconds", FLAGS_triage_seconds); }

void TriageFailures(const LockedFolder& out, const Selection& selection,
                    const RunSettings& settings, double budget_seconds) {
  struct Group {
    Result example;
    std::vector<std::string> cells;
  };
  std::map<std::string, Group> groups;
  ReadResults(out.path(), [&](const Result& result) {
    if (!FailsTheRun(result.status) || result.status == Status::kXpass) return;
    Group& group = groups[StrCat(BackendOf(result.cell.mode), " ", result.status, " ",
                                 result.facts.operators, GeneralCause(CauseOf(result)))];
    const auto order = [](const Result& x) { return std::pair(-x.cell.mode.level, x.cell.name); };
    if (group.cells.empty() || order(result) < order(group.example)) group.example = result;
    group.cells.push_back(result.cell.name);
  });
  if (groups.empty()) return;

  // A line of results lacks the backend's options, so the cell comes from the matrix.
  const Matrix& matrix = selection.matrix;
  std::map<std::string, Group*> wanted;
  for (auto& [key, group] : groups) wanted[group.example.cell.name] = &group;
  Say(StrCat("\ntriaging ", Counted(std::ssize(groups), "distinct failure")));
  Causes causes({out, kTriagesFolder, settings, selection.catalog, budget_seconds});
  Lab lab(settings, ExecutablePath());
  int64_t rank = 0;
  const auto triage = [&](const CaseSource& source, const Cell& cell, Group& group) {
    Result miss;
    std::optional<Causes::Failure> failure = Reproduce(source, cell, settings, lab, miss);
    if (!failure) return Say("not triaged, since alone it gives: " + DescribeMiss(miss));
    std::ranges::sort(group.cells);
    failure->cells = std::move(group.cells);
    failure->rank = rank++;
    for (const std::string& news : causes.Add(*failure, lab).news) Say(news);
  };
  try {
    for (const Slice& slice : matrix.slices()) {
      matrix.ForEachCell(slice, [&](const Cell& cell) {
        if (const auto group = wanted.find(Printable(cell.name)); group != wanted.end())
          triage(matrix.cases()[slice.case_index], cell, *group->second);
      });
    }
  } catch (const Lab::Stopped&) {
    Say("interrupted");
  }
  const std::vector<std::string> lines = causes.Finish();
  Say(StrCat("\n", Counted(std::ssize(lines), "cause"), lines.empty() ? "" : ":"));
  for (const std::string& line : lines) Say("  " + line);
}

Command TriageCommand() {
  Command command{
      "triage",
      "CASE",
      "Finds a failure's first wrong node, smallest case and guilty passes",
      "For a wrong result, an error, a crash or a hang. It takes the first cell of the\n"
      "case that fails, from the highest level down, and writes triage.json, summary.md,\n"
      "reduced/ and reduced_test.cc. Exits with 0 if it triaged a failure, 1 if the case\n"
      "does not fail, and 2 if the request was refused or no cell reached a verdict.\n",
      {"backends", "opt", "axes", "also", "seed", "filter", "plugins", "triage_seconds", "timeout",
       "faker"},
      TriageOneCase};
  for (const std::string& flag : SettingsFlags()) command.flags.push_back(flag);
  return command;
}

}  // namespace assay
