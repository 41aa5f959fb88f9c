// The one error bound that belongs to a group of nodes, and so to no operator's record.
#ifndef ASSAY_BACKENDS_REFERENCE_SPELLED_VARIANCES_H_
#define ASSAY_BACKENDS_REFERENCE_SPELLED_VARIANCES_H_

#include <map>
#include <span>
#include <string>

#include "assay/backends/reference/array.h"
#include "assay/operator/error_bound.h"

namespace assay::reference {

// Follows a variance that a graph spells out, as the mean of (x - mean(x))^2. A compiler may fuse
// it into a normalisation, which ONNX defines by E[x^2] - E[x]^2.
class SpelledVariances {
 public:
  // Call this for each node in turn. It adds to the node's bound what the fused form loses there.
  void Follow(const Node& node, std::span<const Datum> outputs, operators::ErrorBound& bound);

 private:
  enum Stage { kMean, kDeviation, kSquare, kVariance };
  struct Part {
    Stage stage;
    double squared_mean;
  };

  // The key is the name of a value.
  std::map<std::string, Part> parts_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_SPELLED_VARIANCES_H_
