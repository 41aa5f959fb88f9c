#include <gflags/gflags.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/run/failure.h"
#include "assay/sched/interrupt.h"
#include "assay/tools/assay/bazel_protocol.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/recorder.h"
#include "assay/tools/assay/selection.h"

DECLARE_uint64(seed);
DEFINE_uint32(jobs, 0, "N|How many cells run at once. Default: one for each core.");
DEFINE_double(timeout, assay::kDefaultTimeoutSeconds, "SECONDS|For each cell; 0 for no limit.");
DEFINE_uint32(memory_limit, 0, "MB|The resident memory of each worker. Default: no limit.");
DEFINE_string(out, "assay-out", "DIR|Where the results go. They replace an earlier run's.");
DEFINE_string(expect, "", "A.toml,B.toml|Known failures. `assay expect` writes them from a run.");
DEFINE_bool(resume, false, "Keeps the results in --out, if any, and runs the other cells.");
DEFINE_bool(rerun_failed, false, "The same, but also runs the failed cells again.");
DEFINE_uint32(retries, 0, "N|How often a failed cell is tried again. If it passes, it is flaky.");
DEFINE_bool(allow_flaky, false, "Flaky cells do not fail the run.");
DEFINE_bool(fail_fast, false, "Stops at the first failure.");
DEFINE_string(devices, "",
              "A,B|The devices to spread cells over, by number or name. Default: all.");
DEFINE_bool(require_hardware, false, "Refuses to run on a simulated device.");
DEFINE_string(faker, "random",
              "NAME|Supplies the inputs that a case lacks, and perhaps new weights.");
DEFINE_string(stubs, "log", "A,B|Wrap each cell, the first nearest to the host.");
DEFINE_string(checkers, "values", "A,B|Judge each cell. All must agree.");
DEFINE_double(rtol, 0, "R|The relative tolerance. Default: the case's own.");
DEFINE_double(atol, 0, "A|The absolute tolerance. Default: the case's own.");
DEFINE_string(oracle, "reference", "NAME|The backend that judges a case without stored outputs.");
DEFINE_string(passes, "",
              "A,B|Rewrite each model before the backends get it, to test those passes by value.");
DEFINE_bool(in_process, false,
            "Runs cells in this process, one at a time and with no limits, for a debugger.");
DEFINE_bool(bazel_test, false,
            "Acts as a Bazel test: takes its shard and filter from Bazel, and reports to it.");
DEFINE_bool(verbose, false, "Prints a line for each cell on a terminal too.");

namespace assay {
namespace {

namespace fs = std::filesystem;

// Far beyond any machine, and within what TBB can give threads to.
constexpr uint32_t kMostJobs = 1024;
constexpr uint32_t kMostRetries = 1'000'000;

ComponentSpec ParseOneComponent(const std::string& text) {
  const std::vector<ComponentSpec> specs = ParseSomeComponents(text);
  if (specs.size() > 1) throw InvalidInput("it takes one name, not '", text, "'");
  return specs[0];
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

std::optional<double> GivenNumber(const char* flag, double number) {
  if (!std::isfinite(number) || number < 0) throw InvalidInput("--", flag, " must be 0 or more");
  return WasGiven(flag) ? std::optional(number) : std::nullopt;
}

RunSettings MakeSettings(const Invocation& invocation, const Suite& suite, const std::string& out) {
  RunSettings settings = PluginSettings();
  settings.seed = FLAGS_seed;
  settings.faker = ParseFlag("faker", FLAGS_faker, ParseOneComponent);
  settings.oracle = ParseFlag("oracle", FLAGS_oracle, ParseOneComponent);
  settings.stubs = ParseFlag("stubs", FLAGS_stubs, ParseComponents);
  settings.checkers = ParseFlag("checkers", FLAGS_checkers, ParseSomeComponents);
  settings.passes = ParseFlag("passes", FLAGS_passes, ParseComponents);
  settings.overrides = suite.overrides;
  settings.overrides.push_back(
      {{},
       {"", GivenNumber("timeout", FLAGS_timeout), GivenNumber("rtol", FLAGS_rtol),
        GivenNumber("atol", FLAGS_atol)}});
  settings.memory_limit = FLAGS_memory_limit;
  settings.devices = FLAGS_devices;
  settings.require_hardware = FLAGS_require_hardware;
  settings.out = AbsoluteArgument(out);

  // The command spells out what the suite says, and so holds when the suite changes.
  settings.rerun_program = invocation.program;
  settings.rerun_cases = suite.cases;
  if (!settings.plugins.empty())
    settings.rerun_flags.push_back("--plugins=" + JoinPaths(settings.plugins));
  for (const char* flag : {"seed", "faker", "stubs", "checkers", "oracle", "passes", "memory_limit",
                           "devices", "require_hardware"}) {
    if (WasGiven(flag)) settings.rerun_flags.push_back(FlagAsWord(flag));
  }
  settings.rerun_flags.push_back(StrCat("--out=", settings.out, "/", kRerunFolder));
  return settings;
}

void ObeyBazel(const BazelTest& bazel, Request& request) {
  if (bazel.shard && request.shard.count > 1)
    throw InvalidInput("Bazel shards this test already; drop --shard, or the rule's shard_count");
  request.shard = bazel.shard.value_or(request.shard);
  request.filters.push_back(bazel.filter);
  if (!WasGiven("out") && !bazel.outputs_folder.empty()) FLAGS_out = bazel.outputs_folder;
  // Bazel promises one core.
  if (FLAGS_jobs == 0) FLAGS_jobs = 1;
  // A cell that hangs is then named, before Bazel stops the whole test.
  if (bazel.timeout_seconds) {
    std::vector<Override>& overrides = request.suite.overrides;
    overrides.insert(
        overrides.begin(),
        {{}, {.timeout = std::min(*bazel.timeout_seconds / 2, kDefaultTimeoutSeconds)}});
  }
}

// Limits of time and memory are left out, so that a run can go on with more of either.
Identity IdentityOf(const Selection& selection, const RunSettings& settings,
                    const std::vector<KnownFailure>& rules) {
  Identity identity = selection.choices;
  identity["cases"] = StrCat(selection.matrix.cases().size());
  uint64_t contents = 0;
  for (const CaseSource& source : selection.matrix.cases()) contents += source.digest;
  identity["contents"] = StrCat(contents);
  identity["seed"] = StrCat(settings.seed);
  identity["faker"] = ToString(settings.faker);
  identity["oracle"] = ToString(settings.oracle);
  identity["stubs"] = StrJoin(settings.stubs, ",");
  identity["checkers"] = StrJoin(settings.checkers, ",");
  identity["passes"] = StrJoin(settings.passes, ",");
  identity["expect"] = rules.empty() ? "" : StrCat(DigestOf(rules));
  uint64_t overrides = 0;
  for (const auto& [where, own] : settings.overrides) {
    if (own.skip_reason.empty() && !own.rtol && !own.atol) continue;
    overrides =
        DeriveSeed(overrides, StrCat(where, own.rtol.value_or(-1), " ", own.atol.value_or(-1)));
  }
  identity["exclusions and tolerances"] = overrides == 0 ? "" : StrCat(overrides);
  std::vector<std::string> versions;
  for (const CatalogEntry& entry : selection.catalog) {
    const Info& info = entry.listing.info;
    if (!info.version.empty()) versions.push_back(info.name + " " + info.version);
  }
  identity["versions"] = StrJoin(versions, ", ");
  identity["simulated"] = StrJoin(SimulatedBackends(selection.catalog), ",");
  return identity;
}

int Run(const Invocation& invocation) {
  // A debugger wants the signal for itself.
  if (!FLAGS_in_process) CatchInterrupts();
  // Both then come back as errors from a write.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  std::optional<BazelTest> bazel;
  if (FLAGS_bazel_test) bazel.emplace();
  Request request = ReadRequest(invocation);
  if (bazel) ObeyBazel(*bazel, request);

  if (FLAGS_jobs > kMostJobs) throw InvalidInput("--jobs must be ", kMostJobs, " or less");
  if (FLAGS_retries > kMostRetries)
    throw InvalidInput("--retries must be ", kMostRetries, " or less");
  int jobs = FLAGS_jobs > 0 ? static_cast<int>(FLAGS_jobs) : tbb::info::default_concurrency();
  if (FLAGS_in_process) jobs = 1;
  std::vector<std::string> rule_files = SplitPaths(FLAGS_expect);
  std::vector<KnownFailure> rules = ReadKnownFailures(rule_files);
  const std::string out = ChooseOutputFolder(request.cases);
  RunSettings settings = MakeSettings(invocation, request.suite, out);
  if (bazel) settings.rerun_target = bazel->target;
  settings.filters = request.filters;
  for (CaseSource& source : request.cases) source.digest = DigestOfCase(source);

  std::unique_ptr<Scheduler> scheduler =
      FLAGS_in_process ? MakeInProcessScheduler(settings)
                       : MakeWorkerScheduler(settings, {ExecutablePath(), jobs});
  const Selection selection = SelectCells(std::move(request), *scheduler);
  RunRecord record{.command = invocation.words,
                   .directory = fs::current_path(),
                   .seed = FLAGS_seed,
                   .shard = selection.shard,
                   .jobs = jobs,
                   .identity = IdentityOf(selection, settings, rules),
                   .selected = selection.matrix.selected(),
                   .matrix = selection.matrix.in_all_shards(),
                   .allow_flaky = FLAGS_allow_flaky,
                   .catalog = selection.catalog};
  // Any other rerun is to show the failure as it is, but an xpass takes the rules to repeat.
  for (std::string& file : rule_files) file = AbsoluteArgument(file);
  settings.rerun_flags.insert(settings.rerun_flags.begin(), "--expect=" + JoinPaths(rule_files));
  Recorder::Start start = FLAGS_resume ? Recorder::kResume : Recorder::kAfresh;
  if (FLAGS_rerun_failed) start = Recorder::kRerunFailed;
  Recorder recorder({out, start, FLAGS_fail_fast, FLAGS_verbose, !FLAGS_in_process},
                    selection.matrix.cases(), std::move(record), std::move(settings),
                    std::move(rules));
  scheduler->Run(selection.matrix, static_cast<int>(FLAGS_retries), recorder);
  scheduler.reset();
  const RunRecord& run = recorder.Finish();
  if (bazel) bazel->Publish(out);
  recorder.RefuseAbsentDims();
  return ExitStatusOf(run);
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
  for (const char* flag :
       {"jobs",         "timeout",    "memory_limit", "out",       "expect",  "resume",
        "rerun_failed", "retries",    "allow_flaky",  "fail_fast", "devices", "require_hardware",
        "faker",        "stubs",      "checkers",     "rtol",      "atol",    "oracle",
        "passes",       "in_process", "bazel_test",   "verbose"}) {
    command.flags.emplace_back(flag);
  }
  return command;
}

}  // namespace assay
