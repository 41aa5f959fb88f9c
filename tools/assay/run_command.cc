#include <gflags/gflags.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/report/output_folder.h"
#include "assay/report/terminal.h"
#include "assay/run/failure.h"
#include "assay/sched/interrupt.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/selection.h"

DEFINE_uint32(jobs, 0, "N|How many cells run at once. Default: one for each core.");
DEFINE_uint64(seed, 0, "N|With a case's name, decides all that is faked for it.");
DEFINE_double(timeout, 300, "SECONDS|For each cell; 0 for no limit.");
DEFINE_string(out, "assay-out", "DIR|Where the results go. They replace an earlier run's.");
DEFINE_string(faker, "random",
              "NAME|Supplies the inputs that a case lacks, and perhaps new weights.");
DEFINE_string(stubs, "log", "A,B|Wrap each cell, the first nearest to the host.");
DEFINE_string(checkers, "values", "A,B|Judge each cell. All must agree.");
DEFINE_string(oracle, "reference", "NAME|The backend that judges a case without stored outputs.");
DEFINE_string(passes, "",
              "A,B|Rewrite each model before the backends get it, to test those passes by value.");
DEFINE_bool(in_process, false,
            "Runs cells in this process, one at a time and with no timeout, for a debugger.");
DEFINE_bool(verbose, false, "Prints a line for each cell on a terminal too.");

namespace assay {
namespace {

namespace fs = std::filesystem;

// A run of no more cells than this lists them all.
constexpr int64_t kFewCells = 20;
// Far beyond any machine, and within what TBB can give threads to.
constexpr uint32_t kMostJobs = 1024;

ComponentSpec ParseOneComponent(const std::string& text) {
  const std::vector<ComponentSpec> specs = ParseSomeComponents(text);
  if (specs.size() > 1) throw InvalidInput("it takes one name, not '", text, "'");
  return specs[0];
}

bool HoldsACase(const fs::path& out, const std::vector<CaseSource>& cases) {
  std::error_code error;
  const std::string failures = fs::canonical(out / kFailuresFolder, error).string() + "/";
  return !error && std::ranges::any_of(cases, [&](const CaseSource& source) {
    return fs::weakly_canonical(source.model_path, error).string().starts_with(failures);
  });
}

// Never one whose failures this run is about to read.
std::string ChooseOutputFolder(const std::vector<CaseSource>& cases) {
  if (FLAGS_out.empty()) throw InvalidInput("--out needs a folder");
  fs::path out = FLAGS_out;
  while (HoldsACase(out, cases)) {
    if (WasGiven("out"))
      throw InvalidInput("--out: a new run in ", FLAGS_out,
                         " would remove the case that it is to run");
    out /= kRerunFolder;
  }
  return out;
}

RunSettings MakeSettings(const Invocation& invocation, const std::string& out) {
  RunSettings settings = PluginSettings();
  settings.seed = FLAGS_seed;
  settings.faker = ParseFlag("faker", FLAGS_faker, ParseOneComponent);
  settings.oracle = ParseFlag("oracle", FLAGS_oracle, ParseOneComponent);
  settings.stubs = ParseFlag("stubs", FLAGS_stubs, ParseComponents);
  settings.checkers = ParseFlag("checkers", FLAGS_checkers, ParseSomeComponents);
  settings.passes = ParseFlag("passes", FLAGS_passes, ParseComponents);
  settings.out = AbsoluteArgument(out);

  settings.rerun_program = invocation.program;
  for (const std::string& operand : invocation.operands)
    settings.rerun_cases.push_back(AbsoluteArgument(operand));
  if (!settings.plugins.empty())
    settings.rerun_flags.push_back("--plugins=" + StrJoin(settings.plugins, ","));
  for (const char* flag : {"seed", "timeout", "faker", "stubs", "checkers", "oracle", "passes"}) {
    if (WasGiven(flag)) settings.rerun_flags.push_back(FlagAsWord(flag));
  }
  settings.rerun_flags.push_back(StrCat("--out=", settings.out, "/", kRerunFolder));
  return settings;
}

int ExitStatusOf(const RunRecord& run) {
  const Counts& counts = run.totals.all;
  if (counts.failed() > 0) return kExitFailures;
  if (counts.Of(Status::kPass) == 0 && run.selected.cells > 0)
    throw Unavailable("no cell reached a verdict");
  return kExitOk;
}

int Run(const Invocation& invocation) {
  if (!(FLAGS_timeout >= 0)) throw InvalidInput("--timeout must be 0 or more");
  if (FLAGS_jobs > kMostJobs) throw InvalidInput("--jobs must be ", kMostJobs, " or less");
  int jobs = FLAGS_jobs > 0 ? static_cast<int>(FLAGS_jobs) : tbb::info::default_concurrency();
  if (FLAGS_in_process) jobs = 1;
  std::vector<CaseSource> cases = SelectCases(invocation);
  const std::string out = ChooseOutputFolder(cases);
  RunSettings settings = MakeSettings(invocation, out);

  // A debugger wants the signal for itself.
  if (!FLAGS_in_process) CatchInterrupts();
  std::signal(SIGPIPE, SIG_IGN);
  std::unique_ptr<Scheduler> scheduler =
      FLAGS_in_process
          ? MakeInProcessScheduler(std::move(settings))
          : MakeWorkerScheduler(std::move(settings), {ExecutablePath(), jobs, FLAGS_timeout});
  const Selection selection = SelectCells(std::move(cases), *scheduler);
  const int64_t cells = selection.matrix.selected().cells;

  Identity identity;
  for (const char* flag :
       {"backends", "opt", "filter", "seed", "faker", "stubs", "checkers", "oracle", "passes"})
    gflags::GetCommandLineOption(flag, &identity[flag]);
  OutputFolder folder(out, {.command = invocation.words,
                            .directory = fs::current_path(),
                            .seed = FLAGS_seed,
                            .shard = selection.shard,
                            .jobs = jobs,
                            .identity = identity,
                            .selected = selection.matrix.selected(),
                            .matrix = selection.matrix.in_all_shards(),
                            .catalog = selection.catalog});
  Terminal terminal({.cells = cells,
                     .every_cell = FLAGS_verbose || cells <= kFewCells,
                     .live = !FLAGS_in_process});
  scheduler->Run(selection.matrix, [&](const Result& result) {
    folder.Add(result);
    terminal.Add(result);
  });
  scheduler.reset();
  folder.Finish(ExecutablePath());
  terminal.Finish(out);
  return ExitStatusOf(folder.run());
}

}  // namespace

Command RunCommand() {
  Command command{
      "run",
      "CASE...",
      "Runs cases on backends, in parallel, and checks the results",
      StrCat(kCaseHelp, "\n",
             "Missing inputs are faked. Stored outputs judge a cell; without them, the oracle\n"
             "does. Exits with 0 if nothing failed, 1 if something did, and 2 if the request\n"
             "was refused or no cell reached a verdict.\n"),
      SelectionFlags(),
      Run};
  for (const char* flag : {"jobs", "seed", "timeout", "out", "faker", "stubs", "checkers", "oracle",
                           "passes", "in_process", "verbose"}) {
    command.flags.emplace_back(flag);
  }
  return command;
}

}  // namespace assay
