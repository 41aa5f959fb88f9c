// Derives the range of each element of a graph's outputs from the terms that make it up.
#ifndef ASSAY_BACKENDS_REFERENCE_BOUNDS_DERIVE_H_
#define ASSAY_BACKENDS_REFERENCE_BOUNDS_DERIVE_H_

#include <optional>
#include <span>
#include <vector>

#include "assay/backends/reference/precision.h"
#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay::reference {

// All three have the output's type and shape. An element that must be NaN has NaN at both ends, and
// one that may be anything, NaN included, runs from minus to plus infinity.
struct Bounds {
  Tensor exact;
  Tensor low;
  Tensor high;
};

struct DerivedBounds {
  // There is one for each output.
  std::vector<Bounds> outputs;
  // Ranges that pass through many nodes grow wider than any backend's errors do.
  bool are_tight;
};

// Returns nothing if some node has no formula on these inputs. `answers` are the backend's outputs,
// which choose among several right indices.
std::optional<DerivedBounds> DeriveBounds(const Graph& graph, std::span<const Value> inputs,
                                          const InexactInputs& inexact,
                                          std::span<const Value> answers,
                                          const Arithmetic& arithmetic, Host& host);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_BOUNDS_DERIVE_H_
