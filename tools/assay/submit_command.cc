#include <gflags/gflags.h>

#include <algorithm>
#include <filesystem>

#include "assay/base/process/interrupt.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/results/folder/output_folder.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/merge_command.h"
#include "assay/tools/assay/selection.h"
#include "assay/tools/assay/settings.h"
#include "assay/workflows/slurm/queue.h"
#include "assay/workflows/slurm/submission.h"

DECLARE_string(out);
DECLARE_string(expect);
DECLARE_string(timings);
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

// Slurm's own upper limit for an array.
constexpr int kMostShards = 4'000'001;

// Those of `run` that make sense for every task.
std::vector<std::string> TaskFlags() {
  std::vector<std::string> flags = RunCommand().flags;
  for (const char* flag : {"shard", "out", "in_process", "bazel_test"}) std::erase(flags, flag);
  return flags;
}

bool Resumes() { return FLAGS_resume || FLAGS_rerun_failed; }

Submission MakeSubmission(const Invocation& invocation) {
  if (FLAGS_shards < 1 || FLAGS_shards > kMostShards)
    throw InvalidInput("--shards must be from 1 to ", kMostShards);
  if (FLAGS_at_once < 0) throw InvalidInput("--at-once must be 0 or more");
  if (FLAGS_submissions < 1) throw InvalidInput("--submissions must be 1 or more");
  if (!(FLAGS_poll > 0 && FLAGS_poll <= 3600))
    throw InvalidInput("--poll must be above 0, and 3600 or less");
  if (FLAGS_out.empty()) throw InvalidInput("--out needs a folder");
  // A node's PATH may differ.
  Submission submission{
      .command = {invocation.program.starts_with('/') ? invocation.program : ExecutablePath(),
                  "run"},
      .operands = invocation.operands,
      .jobs_from_slurm = !WasGiven("jobs"),
      .out = AbsoluteArgument(FLAGS_out),
      .resumes = Resumes(),
      .fail_fast = FLAGS_fail_fast,
      .shards = FLAGS_shards,
      .at_once = FLAGS_at_once,
      .tries = FLAGS_submissions,
      .poll_seconds = FLAGS_poll,
      .file_delay_seconds = RequireNumber("file-delay", FLAGS_file_delay),
      .sbatch_options = ParseFlag("sbatch", FLAGS_sbatch, ParseSbatchOptions)};
  for (const std::string& flag : TaskFlags()) {
    if (WasGiven(flag) && flag != "resume" && flag != "timings" && flag != "plugins")
      submission.command.push_back(FlagAsWord(flag));
  }
  submission.command.emplace_back("--resume");
  if (FLAGS_timings.empty()) return submission;

  // Every task must deal the cells alike, though the timings may be of the run that this replaces.
  const std::string copy = StrCat(submission.folder(), "/", kTimingsCopyFile);
  if (Resumes() && std::filesystem::exists(copy)) FLAGS_timings = copy;
  submission.timings = TimingsToJson(ReadTimings({FLAGS_timings}));
  submission.command.push_back("--timings=" + copy);
  return submission;
}

// So that a mistake shows now, and not after a wait in the queue.
void CheckRequest(const Invocation& invocation) {
  Request request = ReadRequest(invocation);
  ReadKnownFailures(SplitList(FLAGS_expect));
  if (HoldsACase(FLAGS_out, request.cases))
    throw InvalidInput("--out: a new run in ", FLAGS_out,
                       " would remove the case that it is to run");
  try {
    SelectCells(std::move(request), *MakeWorkerScheduler(PluginSettings(), {ExecutablePath()}));
  } catch (const Error& error) {
    // The nodes may have a device that this machine lacks.
    if (error.kind() == ErrorKind::kInvalidInput) throw;
    Say(StrCat("left to the nodes to check: ", error.what()));
  }
}

int Submit(const Invocation& invocation) {
  Submission submission = MakeSubmission(invocation);
  CheckRequest(invocation);
  // With the suite's, and since a task may not get ASSAY_PLUGIN_PATH.
  if (const RunSettings settings = PluginSettings(); !settings.plugins.empty())
    submission.command.push_back("--plugins=" + JoinList(settings.plugins));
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
  const RunRecord run = MergeAndReport(outcome.shards, invocation);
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
