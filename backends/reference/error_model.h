// How far a correct implementation of each operator may be from the exact result.
#ifndef ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_
#define ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_

#include <span>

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
  // The rest count units of roundoff of the type that it works in. This one is relative.
  double relative = 0;
  // Where the usual formulas cancel, near a result of zero.
  double absolute = 0;
  // Whether the absolute part scales with the largest result, and not with 1.
  bool absolute_is_scaled = false;
  bool never_negative = false;
  // The inputs from this one on decide shapes, and are taken as they are.
  size_t data_inputs = SIZE_MAX;
};

ErrorModel ErrorModelOf(const Node& node, Role role, std::span<const Datum> inputs);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ERROR_MODEL_H_
