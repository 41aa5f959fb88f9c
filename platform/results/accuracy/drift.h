// Tells whether a cell's accuracy has moved between two runs.
#ifndef ASSAY_RESULTS_ACCURACY_DRIFT_H_
#define ASSAY_RESULTS_ACCURACY_DRIFT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// A worst error has drifted if it grew or shrank by this factor, unless the user gives another.
inline constexpr double kDefaultDriftFactor = 4;

struct Drift {
  // If some values got worse and others better, the worse ones count.
  bool is_worse = false;
  // This names the output that moved most, and the first layer that moved.
  std::string text;
};

// Keeps a few bytes for each value of a cell, since a run can have a million cells.
class AccuracyBaseline {
 public:
  explicit AccuracyBaseline(const Result& result);

  // A change in the last few bits of a value is no drift.
  std::optional<Drift> DriftTo(const Result& now, double factor) const;

 private:
  struct Row {
    uint64_t key;
    float worst_error;
    float signal_to_noise;
  };

  // Returns the earlier figures of this row's value.
  std::optional<Accuracy> Find(const Accuracy& row) const;

  // They are sorted by key.
  std::vector<Row> rows_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_ACCURACY_DRIFT_H_
