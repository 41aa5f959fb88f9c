// Finds out what depends on the results that ONNX leaves unspecified, such as the mean of nothing.
#ifndef ASSAY_BACKENDS_REFERENCE_OPEN_RESULTS_H_
#define ASSAY_BACKENDS_REFERENCE_OPEN_RESULTS_H_

#include <span>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/random.h"
#include "assay/operator/record.h"

namespace assay::reference {

// An object serves one run. A guess puts other numbers in the place of such results, and whatever
// changes with them is unspecified too.
class OpenResults {
 public:
  // This one only notices such results, and changes nothing.
  OpenResults() = default;
  // Each number is another guess.
  explicit OpenResults(int64_t guess) : guess_(guess), rng_(guess) {}

  void Before(const Node& node, const operators::Unspecified& unspecified, std::span<Datum> inputs);
  void After(const FinishedNode& finished, const operators::ErrorBound& bound);

  // Returns whether the run has had an unspecified result.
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
