#include <gflags/gflags.h>

#include <filesystem>

#include "assay/base/process/interrupt.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/results/folder/output_folder.h"
#include "assay/results/terminal.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/merge_command.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/slurm/queue.h"
#include "assay/workflows/slurm/submission.h"

DECLARE_string(out);
DECLARE_bool(fail_fast);
DECLARE_bool(resume);
DECLARE_bool(rerun_failed);
DEFINE_int32(shards, 8, "N|How many tasks the job array has.");
DEFINE_int32(at_once, 0, "N|How many tasks may run at once. Default: all.");
DEFINE_int32(submissions, 3, "N|How often a shard may be submitted.");
DEFINE_double(poll, 5, "SECONDS|How often Slurm is asked about the tasks.");
DEFINE_double(file_delay, 120,
              "SECONDS|How long the files of a task that has ended may take to show, as on NFS.");
DEFINE_string(sbatch, "", "OPTIONS|For sbatch, such as '--partition=gpu --time=60'.");

namespace assay {
namespace {

// This is Slurm's own limit for an array.
constexpr int kMostShards = 4'000'001;

// Returns the flags of `run` that make sense for every task.
std::vector<std::string> TaskFlags() {
  std::vector<std::string> flags = RunCommand(nullptr).flags;
  for (const char* flag : {"shard", "out", "in_process", "bazel_test"}) std::erase(flags, flag);
  return flags;
}

bool Resumes() { return FLAGS_resume || FLAGS_rerun_failed; }

Submission MakeSubmission(Request& request) {
  if (FLAGS_shards < 1 || FLAGS_shards > kMostShards)
    throw InvalidInput("--shards must be from 1 to ", kMostShards);
  if (FLAGS_at_once < 0) throw InvalidInput("--at-once must be 0 or more");
  if (FLAGS_submissions < 1) throw InvalidInput("--submissions must be 1 or more");
  if (!(FLAGS_poll > 0 && FLAGS_poll <= 3600))
    throw InvalidInput("--poll must be above 0, and 3600 or less");
  if (FLAGS_out.empty()) throw InvalidInput("--out needs a folder");
  const Plan plan{request};
  // A node's PATH may differ.
  Submission submission{
      .command = {request.program.starts_with('/') ? request.program : ExecutablePath(), "run"},
      .operands = request.operands,
      .jobs_from_slurm = !request.options.Has("jobs"),
      .out = AbsoluteArgument(FLAGS_out),
      .resumes = Resumes(),
      .fail_fast = FLAGS_fail_fast,
      .shards = FLAGS_shards,
      .at_once = FLAGS_at_once,
      .tries = FLAGS_submissions,
      .poll_seconds = FLAGS_poll,
      .file_delay_seconds = plan.Number("file_delay", FLAGS_file_delay),
      .sbatch_options = plan.Parse("sbatch", "", ParseSbatchOptions)};
  for (const std::string& flag : TaskFlags()) {
    if (request.options.Has(flag) && flag != "resume" && flag != "timings" && flag != "plugins")
      submission.command.push_back(FlagOf(flag) + "=" + plan.Text(flag));
  }
  submission.command.emplace_back("--resume");
  if (plan.Text("timings").empty()) return submission;

  // All tasks need the same timings, which may be in the output folder that this run replaces.
  const std::string copy = StrCat(submission.folder(), "/", kTimingsCopyFile);
  std::string& timings = request.options.values["timings"];
  if (Resumes() && std::filesystem::exists(copy)) timings = copy;
  submission.timings = TimingsToJson(ReadTimings({timings}));
  submission.command.push_back("--timings=" + copy);
  return submission;
}

// A mistake then shows now, and not after a wait in the queue.
void CheckRequest(Plan& plan) {
  plan.ReadRules();
  if (HoldsACase(FLAGS_out, plan.cases))
    throw InvalidInput("--out: a new run in ", FLAGS_out,
                       " would remove the case that it is to run");
  try {
    SelectCells(plan);
  } catch (const Error& error) {
    // The nodes may have a device that this machine lacks.
    if (error.kind() == ErrorKind::kInvalidInput) throw;
    Say(StrCat("left to the nodes to check: ", error.what()));
  }
}

int Submit(const Request& asked) {
  Request request = asked;
  Submission submission = MakeSubmission(request);
  Plan plan = ReadRequest(request);
  CheckRequest(plan);
  // These include the suite's, and those of ASSAY_PLUGIN_PATH, which a task may not get.
  if (const NameList& plugins = plan.settings.spec.plugins; !plugins.empty())
    submission.command.push_back("--plugins=" + JoinList(plugins));
  RequireFreeFolder(submission.folder());
  if (!std::filesystem::exists(submission.folder()) &&
      (FLAGS_rerun_failed || (FLAGS_resume && IsOutputFolder(FLAGS_out))))
    throw InvalidInput("there is no earlier submission in ", FLAGS_out, " to go on with");
  CatchInterrupts();
  MarkReportsAsStale(FLAGS_out);
  const SlurmOutcome outcome =
      RunOnSlurm(submission, LockedFolder(RefuseForeignFiles(FLAGS_out)), Say);
  if (!outcome.stopped.empty()) {
    Say(StrCat("stopped at a failure\nreport: ", outcome.stopped, "/", kHtmlFile));
    return kExitFailures;
  }
  const RunRecord run = MergeAndReport(outcome.shards, request);
  const LockedFolder folder(FLAGS_out);
  MarkAsMerged(submission);
  return ExitStatusOf(run);
}

}  // namespace

Command SubmitCommand() {
  Command command{
      "submit",
      "CASE...",
      "Runs a matrix as a Slurm job array, and merges the results",
      "It follows the tasks, and submits again those that are lost, which go on where\n"
      "they stopped. Ctrl-C cancels them. The nodes must see this program, the cases and\n"
      "the output folder at the same paths. The flags after --sbatch, and the exit\n"
      "status, are those of `assay run`.\n",
      {"shards", "at_once", "submissions", "poll", "file_delay", "sbatch", "out"},
      Submit};
  for (const std::string& flag : TaskFlags()) command.flags.push_back(flag);
  return command;
}

}  // namespace assay
