// The results that ONNX leaves unspecified, such as the mean of nothing.
#ifndef ASSAY_BACKENDS_REFERENCE_OPEN_RESULTS_H_
#define ASSAY_BACKENDS_REFERENCE_OPEN_RESULTS_H_

#include <span>

#include "assay/backends/reference/error_model.h"
#include "assay/backends/reference/interpreter.h"
#include "assay/base/random.h"

namespace assay::reference {

// For one run. A guess puts other numbers in the place of such results, and whatever changes with
// them is unspecified too.
class OpenResults {
 public:
  // Changes nothing.
  OpenResults() = default;
  // Each number is another guess.
  explicit OpenResults(int64_t guess) : guess_(guess), rng_(guess) {}

  void Before(const Node& node, std::span<Datum> inputs);
  void After(const FinishedNode& finished, const ErrorModel& model);

  // Whether the run has had any.
  bool met() const { return met_; }

 private:
  void Replace(Datum& datum, const Ints& places);
  long double Guess(DType dtype);

  int64_t guess_ = -1;
  Rng rng_{0};
  bool met_ = false;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_OPEN_RESULTS_H_
