// What changed between two runs.
#ifndef ASSAY_RESULTS_FOLDER_DIFF_H_
#define ASSAY_RESULTS_FOLDER_DIFF_H_

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "assay/results/accuracy/drift.h"
#include "assay/results/formats/formats.h"

namespace assay {

// The first five are regressions.
enum class Change {
  kNewlyFailing,
  kWorse,
  kNewlyUnsupported,
  kNoLongerJudged,
  kSlower,
  kLessAccurate,
  kMoreAccurate,
  kFixed,
  kOther,
  kAppeared,
  kVanished
};

// A time is much slower if it grew by this factor and also by this many seconds.
struct Slowdown {
  double factor = 3;
  double seconds = 0.25;
};

const char* TitleOf(Change change);
inline bool IsRegression(Change change) { return change <= Change::kSlower; }

// This is what one of the two runs had for a cell. Its name is empty if it lacked the cell.
struct CellInRun {
  std::string name;
  Status status = Status::kSkipped;
  std::string headline;
  double compile_seconds = 0;
  double run_seconds = 0;
  // This is the worst error of its outputs, or negative if that is not known.
  double error = -1;
};

struct ChangedCell {
  std::string line;
  // This is the line without the cell's name.
  std::string change;
  CellInRun before;
  CellInRun now;
};

struct RunDiff {
  // Each Change has a list that is sorted by line.
  std::array<std::vector<ChangedCell>, 11> cells;
  // These are the old run and the new one, with totals that are counted from their results.
  std::array<RunRecord, 2> runs;
  // This many cells are in both runs.
  int64_t common = 0;
  // These backends ran on a simulator, in the old run and in the new one.
  std::array<std::set<std::string>, 2> simulated;

  const std::vector<ChangedCell>& Of(Change change) const {
    return cells[static_cast<int>(change)];
  }
  int64_t regressions() const;
};

// Throws if either folder is damaged.
RunDiff DiffRuns(const std::string& old_folder, const std::string& new_folder,
                 const Slowdown& slowdown, double drift_factor = kDefaultDriftFactor);

// Lists at most `most_cells` for each kind of change, or all if that is 0.
std::string ToString(const RunDiff& diff, size_t most_cells);

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_DIFF_H_
