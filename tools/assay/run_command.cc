#include <gflags/gflags.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/random.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/tools/assay/bazel_protocol.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/recorder.h"
#include "assay/tools/assay/selection.h"
#include "assay/tools/assay/settings.h"
#include "assay/tools/assay/triage_command.h"

DECLARE_uint64(seed);
DECLARE_uint32(jobs);
DECLARE_string(out);
DEFINE_string(expect, "", "A.toml,B.toml|Known failures. `assay expect` writes them from a run.");
DEFINE_bool(resume, false, "Keeps the results in --out, if any, and runs the other cells.");
DEFINE_bool(
    rerun_failed, false,
    "The same, but also runs again the failed cells, and those whose case or code has changed.");
DEFINE_uint32(retries, 0, "N|How often a failed cell is tried again. If it passes, it is flaky.");
DEFINE_bool(fail_fast, false, "Stops at the first failure.");
DEFINE_bool(triage, false, "Then triages each distinct failure, into triage/ of the output.");
DEFINE_bool(in_order, false,
            "Runs cells one at a time, in the order in which --filter names them.");
DEFINE_bool(in_process, false,
            "Runs cells in this process, one at a time and with no limits, for a debugger.");
DEFINE_bool(bazel_test, false,
            "Acts as a Bazel test: takes its shard and filter from Bazel, and reports to it.");
DEFINE_bool(verbose, false, "Prints a line for each cell on a terminal too.");

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kMostRetries = 1'000'000;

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
                    const std::vector<KnownFailure>& rules, const Builds& builds) {
  Identity identity = selection.choices;
  identity.insert(builds.identity().begin(), builds.identity().end());
  identity["backends"] = builds.WithoutFolders(identity["backends"]);
  identity["cases"] = StrCat(selection.matrix.cases().size());
  identity["seed"] = StrCat(settings.seed);
  identity["faker"] = ToString(settings.faker);
  identity["oracle"] = builds.WithoutFolders(ToString(settings.oracle));
  identity["stubs"] = StrJoin(settings.stubs, ",");
  identity["checkers"] = StrJoin(settings.checkers, ",");
  identity["passes"] = StrJoin(settings.passes, ",");
  identity["skipped passes"] = StrJoin(settings.skip_passes, ",");
  identity["expect"] = rules.empty() ? "" : StrCat(DigestOf(rules));
  uint64_t overrides = 0;
  for (const auto& [where, own, origin] : settings.overrides) {
    if (own.skip_reason.empty() && !own.rtol && !own.atol) continue;
    overrides =
        DeriveSeed(overrides, StrCat(where, own.rtol.value_or(-1), " ", own.atol.value_or(-1)));
  }
  identity["exclusions and tolerances"] = overrides == 0 ? "" : StrCat(overrides);
  std::vector<std::string> versions;
  for (const CatalogEntry& entry : selection.catalog) {
    const ComponentInfo& info = entry.listing.info;
    if (!info.version.empty()) versions.push_back(info.name + " " + info.version);
  }
  identity["versions"] = StrJoin(versions, ", ");
  identity["simulated"] = StrJoin(SimulatedBackends(selection.catalog), ",");
  return identity;
}

int Run(const Invocation& invocation) {
  IgnoreWriteSignals();
  // A debugger wants the signal for itself.
  if (!FLAGS_in_process) CatchInterrupts();

  std::optional<BazelTest> bazel;
  if (FLAGS_bazel_test) bazel.emplace();
  Request request = ReadRequest(invocation);
  if (bazel) ObeyBazel(*bazel, request);

  if (FLAGS_retries > kMostRetries)
    throw InvalidInput("--retries must be ", kMostRetries, " or less");
  const int jobs = FLAGS_in_process || FLAGS_in_order ? 1 : JobCount();
  const double triage_seconds = TriageSeconds();
  std::vector<std::string> rule_files = SplitList(FLAGS_expect);
  std::vector<KnownFailure> rules = ReadKnownFailures(rule_files);
  const std::string out = ChooseOutputFolder(request.cases);
  RunSettings settings = MakeSettings(invocation, request.suite, out);
  if (bazel) settings.rerun_target = bazel->target;
  settings.filters = request.filters;
  settings.in_order = FLAGS_in_order;
  const bool runs_every_case = !FLAGS_resume && !FLAGS_rerun_failed && request.shard.count == 1 &&
                               std::ranges::all_of(request.filters, std::ranges::empty);
  // The workers then digest what they read.
  if (!runs_every_case) request.digest_threads = JobCount();
  const auto early_jobs =
      static_cast<int>(std::clamp<size_t>(runs_every_case ? request.cases.size() : 1, 1, jobs));

  std::unique_ptr<Scheduler> scheduler =
      FLAGS_in_process ? MakeInProcessScheduler(settings)
                       : MakeWorkerScheduler(settings, {ExecutablePath(), jobs, early_jobs});
  const Selection selection = SelectCells(std::move(request), *scheduler);
  // Backends get the cores that a small matrix leaves without a worker.
  const int cores = std::min(JobCount(), tbb::info::default_concurrency());
  const int threads = settings.threads = std::max(1, cores / selection.matrix.MostTakers(jobs));
  Builds builds(selection.catalog, settings);
  RunRecord record{.command = invocation.words,
                   .directory = fs::current_path(),
                   .seed = FLAGS_seed,
                   .shard = selection.shard,
                   .jobs = jobs,
                   .identity = IdentityOf(selection, settings, rules, builds),
                   .selected = selection.matrix.selected(),
                   .matrix = selection.matrix.in_all_shards(),
                   .policy = WithPolicyFlags({}),
                   .stands_alone = bazel && bazel->shard,
                   .catalog = selection.catalog};
  const RunSettings plain = settings;
  // Any other rerun is to show the failure as it is, but an xpass takes the rules to repeat.
  for (std::string& file : rule_files) file = AbsoluteArgument(file);
  settings.rerun_flags.insert(settings.rerun_flags.begin(), "--expect=" + JoinList(rule_files));
  Recorder::Start start = FLAGS_resume ? Recorder::kResume : Recorder::kAfresh;
  if (FLAGS_rerun_failed) start = Recorder::kRerunFailed;
  Recorder recorder({out, start, FLAGS_fail_fast, FLAGS_verbose, !FLAGS_in_process},
                    selection.matrix.cases(), builds, std::move(record), std::move(settings),
                    std::move(rules));
  scheduler->Run(selection.matrix, static_cast<int>(FLAGS_retries), threads, recorder);
  const RunRecord& run = recorder.Finish();
  scheduler.reset();
  if (FLAGS_triage) TriageFailures(recorder.folder(), selection, plain, triage_seconds);
  if (bazel) bazel->Publish(out);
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
             "was refused or a backend reached no verdict.\n"),
      SelectionFlags(),
      Run};
  command.flags.insert(command.flags.end(), {"jobs", "timeout", "faker"});
  for (const std::string& flag : SettingsFlags()) command.flags.push_back(flag);
  command.flags.insert(command.flags.end(),
                       {"expect", "resume", "rerun_failed", "retries", "allow_flaky",
                        "allow_inconclusive", "deny_unsupported", "fail_fast", "triage",
                        "triage_seconds", "in_order", "in_process", "bazel_test", "verbose"});
  return command;
}

}  // namespace assay
