// How near a tensor must be to the original's.
#ifndef ASSAY_CHECKER_SIMILAR_THRESHOLDS_H_
#define ASSAY_CHECKER_SIMILAR_THRESHOLDS_H_

#include <cstdint>
#include <string>

#include "assay/base/options.h"
#include "assay/ir/tensor.h"
#include "assay/plugin/accuracy.h"

namespace assay {

class SimilarityThresholds {
 public:
  // Throws for an option that is out of its range.
  explicit SimilarityThresholds(const Options& options);

  // The tensors are floats of one shape. The bound is the even error that the thresholds allow.
  Accuracy Measure(const Tensor& original, const Tensor& actual) const;

  // Each of these says how the tensors fall short, and is empty if they do not.
  // This looks at NaN and infinities, and at the figures that Measure() gave.
  std::string OfNumbers(const Tensor& original, const Tensor& actual,
                        const Accuracy& figures) const;
  // This looks at which elements are largest along the last axis.
  std::string OfRanking(const Tensor& original, const Tensor& actual) const;
  // This is for integers, bools and strings, which are equal or not.
  std::string OfLabels(const Tensor& original, const Tensor& actual) const;

 private:
  double cosine_;
  double decibels_;
  int64_t top_k_;
  bool is_top_k_stated_;
  double agreement_;
};

}  // namespace assay

#endif  // ASSAY_CHECKER_SIMILAR_THRESHOLDS_H_
