#include <gflags/gflags.h>

#include "assay/base/process/interrupt.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/run/run.h"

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

int Run(const Request& request, FailureTriager triage) {
  IgnoreWriteSignals();
  // A debugger wants the signal for itself.
  if (!FLAGS_in_process) CatchInterrupts();
  return ExitStatusOf(RunMatrix(request, triage));
}

}  // namespace

Command RunCommand(FailureTriager triage) {
  return {"run",
          "CASE...",
          "Runs cases on backends, in parallel, and checks the results",
          StrCat(kCaseHelp, "\n", kProgramHelp, "\n",
                 "Missing inputs are faked. Stored outputs judge a cell; without them, the oracle\n"
                 "does. Exits with 0 if nothing failed, 1 if something did, and 2 if the request\n"
                 "was refused or a backend reached no verdict.\n"),
          WithCellFlags(
              "run", {"backends", "opt", "axes", "also", "filter", "shard", "timings", "jobs"},
              {"memory_budget", "out", "expect", "resume", "rerun_failed", "retries", "allow_flaky",
               "allow_inconclusive", "deny_unsupported", "fail_fast", "triage", "triage_seconds",
               "in_order", "in_process", "bazel_test", "verbose"}),
          [triage](const Request& request) { return Run(request, triage); }};
}

}  // namespace assay
