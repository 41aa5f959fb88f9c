#include "assay/tools/assay/merge_command.h"

#include <gflags/gflags.h>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/results/folder/merge.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/terminal.h"
#include "assay/tools/assay/exit_status.h"

DECLARE_string(out);

namespace assay {
namespace {

int Merge(const Request& request) {
  return ExitStatusOf(MergeAndReport(request.operands, request));
}

}  // namespace

RunRecord MergeAndReport(const std::vector<std::string>& shards, const Request& request) {
  if (FLAGS_out.empty()) throw InvalidInput("--out needs a folder");
  RunRecord run = MergeShards(
      {shards, FLAGS_out, request.words, request.executable,
       [&](ExitPolicy policy) { return WithPolicyOptions(policy, request.options); }, Say});
  std::vector<std::string> totals;
  for (const auto& [status, count] : run.totals.all.by_status)
    totals.push_back(StrCat(count, " ", status));
  Say(StrCat(DescribeIdleRules(run), DescribeUnjudgedFailures(run), "merged ",
             Counted(std::ssize(shards), "shard"), ", ", Counted(run.selected.cells, "cell"), ": ",
             StrJoin(totals, ", "), run.totals.all.simulated ? ", with simulated devices" : "",
             "\nreport: ", FLAGS_out, "/", kHtmlFile));
  return run;
}

Command MergeCommand() {
  return {"merge",
          "DIR...",
          "Joins the output folders of a matrix's shards into one",
          "It refuses shards that are missing, doubled, unfinished, damaged or of another\n"
          "matrix or build, names them, and exits with 2. Otherwise it exits as one run would\n"
          "have. A flag that is given here replaces the one that the shards ran with.\n",
          {"out", "allow_flaky", "allow_inconclusive", "deny_unsupported"},
          Merge};
}

}  // namespace assay
