#include <gflags/gflags.h>

#include <cstdio>

#include "assay/base/error.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/text.h"
#include "assay/results/folder/diff.h"
#include "assay/results/folder/diff_page.h"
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
DEFINE_string(diff_page, "", "FILE|Where to write the page. Default: diff.html in NEW.");

namespace assay {
namespace {

// The default place may be read-only, or hold a user's file. Neither changes the verdict.
void WritePage(const RunDiff& diff, const std::vector<std::string>& folders) {
  const FolderWriter writer(folders[1]);
  const std::string path = FLAGS_diff_page.empty() ? writer.PathOf(kDiffPageFile) : FLAGS_diff_page;
  if (!FLAGS_diff_page.empty()) {
    WriteDiffPage(path, diff, folders);
  } else {
    try {
      if (FileList(folders[1]).UserChanges(kDiffPageFile))
        throw Unavailable(path, " is not from Assay");
      writer.Announce(kDiffPageFile);
      WriteDiffPage(path, diff, folders);
      writer.Record(kDiffPageFile);
    } catch (const Error& error) {
      std::fprintf(stderr, "assay: no page, since %s; give --page\n",
                   Printable(error.what()).c_str());
      return;
    }
  }
  std::printf("page: %s\n", Printable(path).c_str());
}

int Diff(const Request& request) {
  const std::vector<std::string>& folders = request.operands;
  if (folders.size() != 2) throw InvalidInput("name two output folders: the old run, then the new");
  if (!(FLAGS_slower > 1)) throw InvalidInput("--slower must be more than 1");
  if (!(FLAGS_noise >= 0)) throw InvalidInput("--noise must be 0 or more");
  if (!(FLAGS_drift > 1)) throw InvalidInput("--drift must be more than 1");
  const RunDiff diff = DiffRuns(folders[0], folders[1], {FLAGS_slower, FLAGS_noise}, FLAGS_drift);
  for (const size_t side : {0, 1}) {
    if (!diff.runs[side].complete) std::puts(Printable(folders[side] + " is unfinished\n").c_str());
  }
  std::fputs(ToString(diff, FLAGS_diff_limit).c_str(), stdout);
  WritePage(diff, folders);
  if (diff.regressions() > 0) return kExitFailures;
  if (!diff.runs[1].complete)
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
          "a cell that still passes is listed, and is no regression. It also writes a page with\n"
          "the two runs side by side.\n",
          {"slower", "noise", "drift", "diff_limit", "diff_page"},
          Diff};
}

}  // namespace assay
