#include <gflags/gflags.h>

#include <cstdio>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/results/folder/diff.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/command.h"

DEFINE_double(
    slower, assay::Slowdown().factor,
    "FACTOR|A cell is much slower if compiling or running takes this many times as long.");
DEFINE_double(noise, assay::Slowdown().seconds,
              "SECONDS|A single time that grows by no more is noise; a tenth of this, for a run "
              "that takes five times as long. It does not apply to the times of --repeats.");
DEFINE_double(drift, assay::kDefaultDriftFactor,
              "FACTOR|Accuracy has drifted if an error grows or shrinks by more than this factor.");
DEFINE_uint32(diff_limit, 50, "N|How many cells to list for each kind of change; 0 for all.");

namespace assay {
namespace {

int Diff(const Request& request) {
  const std::vector<std::string>& folders = request.operands;
  if (folders.size() != 2) throw InvalidInput("name two output folders: the old run, then the new");
  if (!(FLAGS_slower > 1)) throw InvalidInput("--slower must be more than 1");
  if (!(FLAGS_noise >= 0)) throw InvalidInput("--noise must be 0 or more");
  if (!(FLAGS_drift > 1)) throw InvalidInput("--drift must be more than 1");
  const RunDiff diff = DiffRuns(folders[0], folders[1], {FLAGS_slower, FLAGS_noise}, FLAGS_drift);
  for (const std::string& folder : folders) {
    if (!ReadRun(folder).complete) std::puts(Printable(folder + " is unfinished\n").c_str());
  }
  std::fputs(ToString(diff, FLAGS_diff_limit).c_str(), stdout);
  if (diff.regressions() > 0) return kExitFailures;
  if (!ReadRun(folders[1]).complete)
    throw InvalidInput(folders[1], " is unfinished, so it may hide regressions");
  if (diff.common == 0) throw InvalidInput("the runs have no cell in common");
  return kExitOk;
}

}  // namespace

Command DiffCommand() {
  return {"diff",
          "OLD NEW",
          "Tells what changed between two runs",
          "OLD and NEW are output folders. Exits with 1 if a cell is newly failing, much worse,\n"
          "newly unsupported, no longer judged or much slower. Otherwise it exits with 2 if NEW\n"
          "is unfinished or shares no cell with OLD, and else with 0. Accuracy that drifts in\n"
          "a cell that still passes is listed, and is no regression.\n",
          {"slower", "noise", "drift", "diff_limit"},
          Diff};
}

}  // namespace assay
