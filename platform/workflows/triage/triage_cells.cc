#include "assay/workflows/triage/triage_cells.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/terminal.h"
#include "assay/workflows/triage/causes.h"
#include "assay/workflows/triage/large_model.h"

namespace assay {
namespace {

// Runs the cell as `assay run` does. The result has its case only if there is something to triage.
DetailedResult Reproduce(const CaseSource& source, const Cell& cell, Session& session) {
  DetailedResult run = session.Run(
      {.source = source, .cells = {cell}, .options = {.returns = JobOptions::kDataOfFailures}})[0];
  if (run.case_at_fault || !FailsTheRun(run.result.status)) run.data = nullptr;
  return run;
}

std::string DescribeMiss(const Result& result) {
  return StrCat(result.status, " ", result.cell.name, result.message.empty() ? "" : ": ",
                OneLine(result.message));
}

std::string DescribeRounding(const Result& result) {
  return StrCat("no bug in ", result.cell.name,
                ": rounding explains the difference. It exceeds the stated tolerance, but not the "
                "bounds that Assay derives when none is stated.");
}

// The highest level comes first, since blame there covers every pass.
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

void TriageInto(const std::string& out, const DetailedResult& failure, const Catalog& catalog,
                double budget_seconds, Session& session) {
  constexpr double kSecondsBetweenSaves = 1;
  const Cell& cell = failure.result.cell;
  const BackendVariant& backend = BackendIn(catalog, cell.mode);
  const Provenance provenance{session.settings(), backend, 1, {cell.name}};
  RefuseForeignTriageFiles(out);
  const LockedFolder folder(out);
  folder.Clear({FolderPart::kOneTriage});
  std::optional<Stopwatch> since_save;
  CasePtr saved;
  const auto save = [&](const Triage& so_far) {
    if (since_save && since_save->seconds() < kSecondsBetweenSaves) return;
    if (std::exchange(saved, so_far.reduced.data) == so_far.reduced.data &&
        HasLargeWeights(saved->model))
      return;
    WriteTriage(folder, "", so_far, provenance);
    if (since_save) {
      Say(StrCat("after ", Fixed(so_far.seconds, 0),
                 " s: ", Counted(std::ssize(so_far.reduced.data->model.graph().nodes), "node"),
                 "; blame: ", DescribeBlame(so_far)));
    }
    since_save.emplace();
  };
  const Triage triage =
      RunTriage({failure, backend.levels, budget_seconds, session.jobs(), save}, session);
  WriteTriage(folder, "", triage, provenance);
  Say(DescribeTriage(triage, CauseOfTriage(triage), out));
  Say(StrCat(Counted(triage.trials, "trial"), " in ", Fixed(triage.seconds, 1), " s"));
}

// The cells of a group are of one case, and fail alike. So only its example is triaged.
struct FailureGroup {
  Result example;
  std::vector<std::string> cells;
};

// The key is the name of the group's example.
std::map<std::string, FailureGroup> GroupFailures(const std::string& out) {
  std::map<std::string, FailureGroup> by_cause;
  int64_t tests_without_a_case = 0;
  ReadResults(out, [&](const Result& result) {
    if (!FailsTheRun(result.status) || result.status == Status::kXpass) return;
    if (!result.program.empty() && result.saved_options.empty()) {
      ++tests_without_a_case;
      return;
    }
    const std::string symptom = result.program.empty() ? GeneralCause(CauseOf(result)) : "";
    const std::string* passes = ValueOn(result.cell.mode, kPassAxis);
    FailureGroup& group =
        by_cause[StrCat(BackendOf(result.cell.mode), " ", passes ? *passes : "", " ", result.status,
                        " ", result.case_name, " ", result.facts.operators, symptom)];
    const auto order = [](const Result& x) { return std::pair(-x.cell.mode.level, x.cell.name); };
    if (group.cells.empty() || order(result) < order(group.example)) group.example = result;
    group.cells.push_back(result.cell.name);
  });
  if (tests_without_a_case > 0) {
    Say(StrCat(
        "\nnot triaged: ", Counted(tests_without_a_case, "test"),
        " without a saved case; only a failed MatchesReference() or PassesChecker() saves one"));
  }
  std::map<std::string, FailureGroup> by_example;
  for (auto& [cause, group] : by_cause) {
    std::ranges::sort(group.cells);
    by_example[group.example.cell.name] = group;
  }
  return by_example;
}

// `failure` has all but its example.
void TriageCell(const CellOfCase& example, Causes::Failure failure, Session& session,
                Causes& causes) {
  failure.example = Reproduce(example.source, example.cell, session);
  const DetailedResult& run = failure.example;
  if (!run.data) return Say("not triaged, since alone it gives: " + DescribeMiss(run.result));
  if (RoundingExplains(run, session)) return Say(DescribeRounding(run.result));
  for (const std::string& news : causes.Add(failure).news) Say(news);
}

// A test has saved its case, with the options under which `assay run` repeats the failure.
void TriageSavedCase(const Result& result, Causes::Failure failure, const RunSettings& settings,
                     int jobs, Causes& causes) {
  Request request{.program = settings.rerun.program,
                  .executable = settings.executable,
                  .operands = {StrCat(settings.out, "/", result.folder)}};
  if (!settings.spec.plugins.empty())
    request.options.values["plugins"] = JoinList(settings.spec.plugins);
  if (!settings.spec.devices.empty()) request.options.values["devices"] = settings.spec.devices;
  for (const std::string& option : result.saved_options)
    request.options.values[option.substr(0, option.find('='))] =
        option.substr(option.find('=') + 1);
  try {
    Plan plan = ReadRequest(request);
    plan.settings.out = settings.out;
    Session session(plan.settings, {.jobs = jobs});
    const Selection selection = SelectCells(plan, session);
    failure.session = &session;
    failure.catalog = &selection.catalog;
    Cell cell = CellsOfOneCase(selection.matrix).at(0);
    cell.name = result.cell.name;
    TriageCell({selection.matrix.cases().at(0), cell}, std::move(failure), session, causes);
  } catch (const Error& error) {
    // A backend or a pass may exist only inside the test's program.
    Say(StrCat("not triaged: ", result.cell.name, ": ", error.what()));
  }
}

}  // namespace

bool TriageOneCase(const Request& request) {
  Plan plan = ReadRequest(request);
  plan.RefusePrograms();
  const double budget_seconds = plan.Number("seconds", kDefaultTriageSeconds);
  const std::string out = ChooseOutputFolder(plan);
  Session session(plan.settings, plan.session_options());
  const Selection selection = SelectCells(plan, session);
  const CaseSource& source = selection.matrix.cases()[selection.matrix.slices().at(0).case_index];
  std::vector<Result> misses;
  bool only_rounds = false;
  for (const Cell& cell : CellsOfOneCase(selection.matrix)) {
    const DetailedResult run = Reproduce(source, cell, session);
    if (run.data && RoundingExplains(run, session)) {
      Say(DescribeRounding(run.result));
      only_rounds = true;
      continue;
    }
    if (run.data) {
      TriageInto(out, run, selection.catalog, budget_seconds, session);
      return true;
    }
    misses.push_back(run.result);
  }
  if (!only_rounds && std::ranges::count(misses, Status::kPass, &Result::status) == 0)
    throw InvalidInput("no cell reached a verdict: ", DescribeMiss(misses[0]));
  for (const Result& miss : misses) Say(DescribeMiss(miss));
  Say(StrCat("the case ", only_rounds ? "shows no bug" : "does not fail",
             ", so there is nothing to triage"));
  return false;
}

void TriageFailures(const LockedFolder& out, const Selection& selection, Session& session,
                    double budget_seconds) {
  const std::map<std::string, FailureGroup> groups = GroupFailures(out.path());
  // A line of results lacks the backend's options, so the cell comes from the matrix.
  std::vector<CellOfCase> examples;
  const Matrix& matrix = selection.matrix;
  for (const Slice& slice : groups.empty() ? std::vector<Slice>() : matrix.slices()) {
    matrix.ForEachCell(slice, [&](const Cell& cell) {
      if (groups.contains(Printable(cell.name)))
        examples.push_back({matrix.cases()[slice.case_index], cell});
    });
  }
  if (examples.empty()) return;

  Say(StrCat("\ntriaging ", Counted(std::ssize(groups), "distinct failure")));
  const int threads = std::max<int>(1, session.jobs() / static_cast<int>(examples.size()));
  Causes causes({out, kTriagesFolder, session, selection.catalog, budget_seconds, threads});
  try {
    ParallelFor(examples.size(), session.jobs(), [&](size_t rank) {
      const FailureGroup& group = groups.at(Printable(examples[rank].cell.name));
      const Causes::Failure failure{.cells = group.cells, .rank = static_cast<int64_t>(rank)};
      if (examples[rank].source.program) {
        TriageSavedCase(group.example, failure, session.settings(), threads, causes);
      } else {
        TriageCell(examples[rank], failure, session, causes);
      }
    });
  } catch (const Session::Cancelled&) {
    Say("interrupted");
  }
  const std::vector<std::string> lines = causes.Finish();
  Say(StrCat("\n", Counted(std::ssize(lines), "cause"), lines.empty() ? "" : ":"));
  for (const std::string& line : lines) Say("  " + line);
}

}  // namespace assay
