// How far a correct implementation of each operator may be from the exact result.
#ifndef ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_
#define ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "assay/backends/reference/array.h"
#include "assay/backends/reference/call.h"

namespace assay::reference {

struct ErrorModel {
  enum Kind {
    kExact,        // It moves, selects or compares.
    kRounded,      // One IEEE operation, which rounds once and correctly.
    kApproximate,  // As if its inputs and its results were each a little off.
  };

  Kind kind = kApproximate;
  // How many terms go into one result.
  double terms = 1;
  // What share of their errors may add up in step, as when the terms are all alike.
  double in_step = 1.0 / 32;
  // Whether ONNX defines it with a step or a constant in float32, whatever its own type.
  bool has_float32_step = false;
  // The rest count units of roundoff of the type that it works in. This one is relative.
  double relative = 0;
  // Where the usual formulas cancel, near a result of zero.
  double absolute = 0;
  // Likewise, but as a share of the largest result.
  double of_largest = 0;
  // Likewise, and for a result of zero too.
  double even_at_zero = 0;
  // If more than 1, it is this root of a sum of such powers, and those may underflow.
  double root = 1;
  // Whether a variance, computed as ONNX defines it, keeps no digit and may come out negative.
  bool loses_variance = false;
  bool never_negative = false;
  // The inputs from this one on decide shapes, and are taken as they are.
  size_t data_inputs = SIZE_MAX;
};

bool IsAmong(const Node& node, std::initializer_list<std::string_view> ops);
bool IsInterpolation(const Node& node);
bool IsFloatArray(std::span<const Datum> inputs, size_t input);

ErrorModel ErrorModelOf(const Node& node, Role role, std::span<const Datum> inputs);

// Follows a variance that a graph spells out, as the mean of (x - mean(x))^2. A compiler may fuse
// it into a normalisation, which ONNX defines by E[x^2] - E[x]^2.
class SpelledVariances {
 public:
  // For each node in turn. Adds to its model what the fused form loses there.
  void Follow(const Node& node, std::span<const Datum> outputs, ErrorModel& model);

 private:
  enum Stage { kMean, kDeviation, kSquare, kVariance };
  struct Part {
    Stage stage;
    double squared_mean;
  };

  // By value.
  std::map<std::string, Part> parts_;
};

// Of its finite elements.
double LargestSize(const Array& array);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_
