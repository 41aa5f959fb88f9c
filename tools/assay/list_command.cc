// The commands that print something and run no cell.
#include <gflags/gflags.h>

#include <algorithm>
#include <cstdio>

#include "assay/base/text.h"
#include "assay/matrix/start_order.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/results/folder/campaign_files.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/shared_flags.h"

DEFINE_bool(
    longest_first, false,
    "Lists the cases in the order in which `run` starts them: by --timings, or else by size.");

namespace assay {
namespace {

int List(const Request& request) {
  Plan plan = ReadRequest(request);
  const Matrix matrix = SelectCells(plan).matrix;
  std::vector<Slice> slices = matrix.slices();
  if (FLAGS_longest_first) SortLongestFirst(matrix, slices);
  for (const Slice& slice : slices)
    matrix.ForEachCell(slice, [](const Cell& cell) { std::puts(cell.name.c_str()); });
  return kExitOk;
}

const std::vector<std::string>& OutputFolders(const Request& request) {
  if (request.operands.empty()) throw InvalidInput("name an output folder, such as assay-out");
  for (const std::string& folder : request.operands) {
    if (ReadRun(folder).complete) continue;
    std::fprintf(stderr, "assay: the run in %s is unfinished\n", Printable(folder).c_str());
  }
  return request.operands;
}

int PrintRules(const Request& request) {
  RuleWriter writer;
  std::vector<KnownFinding> findings;
  for (const std::string& folder : OutputFolders(request)) {
    const RunRecord run = ReadRun(folder);
    if (run.identity.contains("fuzzed by")) {
      for (KnownFinding& finding : ReadFindingsOfCampaign(folder)) {
        if (std::ranges::count(findings, finding.id, &KnownFinding::id) == 0)
          findings.push_back(std::move(finding));
      }
      continue;
    }
    const ExitPolicy policy = WithPolicyOptions(run.policy, request.options);
    ReadResults(folder, [&](const Result& result) { writer.Add(result, policy.Fails(result)); });
  }
  std::ranges::sort(findings, {}, &KnownFinding::id);
  std::fputs((writer.Text() + ToToml(findings)).c_str(), stdout);
  return kExitOk;
}

int PrintTimings(const Request& request) {
  std::fputs(TimingsToJson(ReadTimings(OutputFolders(request))).c_str(), stdout);
  return kExitOk;
}

}  // namespace

Command ListCommand() {
  return {"list",
          "CASE...",
          "Prints the name of each cell that `run` would run",
          StrCat(kCaseHelp, "\n", kProgramHelp),
          {"backends", "opt", "axes", "also", "seed", "filter", "shard", "timings", "passes",
           "plugins", "program_args", "longest_first"},
          List};
}

Command ExpectCommand() {
  return {"expect",
          "DIR...",
          "Prints a run's failures, or a campaign's findings, for `--expect`",
          "Each DIR is an output folder. A rule for wrong values has limits, so that it does\n"
          "not cover a much worse failure. Its reason comes from the failure, until you write\n"
          "a better one, and expected failures keep theirs. Inconclusive and unsupported cells\n"
          "get rules if they fail the run, or would fail it under the flags given here.\n"
          "For `fuzz`, it prints the new findings and the known ones that are not fixed.\n",
          {"allow_inconclusive", "deny_unsupported"},
          PrintRules};
}

Command TimingsCommand() {
  return {"timings",
          "DIR...",
          "Prints how long a run's cases took, for `run --timings`",
          "Each DIR is an output folder, such as one shard's.\n",
          {},
          PrintTimings};
}

}  // namespace assay
