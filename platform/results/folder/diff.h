// What changed between two runs.
#ifndef ASSAY_RESULTS_FOLDER_DIFF_H_
#define ASSAY_RESULTS_FOLDER_DIFF_H_

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "assay/results/accuracy/drift.h"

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

struct RunDiff {
  // Each Change has a sorted list, with a line for each cell.
  std::array<std::vector<std::string>, 11> lines;
  // This many cells are in both runs.
  int64_t common = 0;
  // These backends ran on a simulator, in the old run and in the new one.
  std::array<std::set<std::string>, 2> simulated;

  const std::vector<std::string>& Of(Change change) const {
    return lines[static_cast<int>(change)];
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
