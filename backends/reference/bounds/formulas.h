// The formulas that take the ranges of a node's inputs to the ranges of its results, before those
// are rounded to their type. Each throws InvalidInput where it does not apply.
#ifndef ASSAY_BACKENDS_REFERENCE_BOUNDS_FORMULAS_H_
#define ASSAY_BACKENDS_REFERENCE_BOUNDS_FORMULAS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/backends/reference/bounds/range.h"
#include "assay/backends/reference/call.h"
#include "assay/backends/reference/precision.h"

namespace assay::reference {

// There is one for each input or output of a node. It is absent if the node leaves that out.
using Ranges = std::vector<std::optional<Range>>;

// What a formula knows of one node.
struct NodeRanges {
  // It has its schema's default attributes.
  const Node& node;
  const operators::ErrorBound& bound;
  const Arithmetic& arithmetic;
  const Ranges& inputs;
  // The oracle gives these outputs for the exact inputs.
  const Data& exact;
  // The graph has other nodes that compute, with which a compiler may merge this one.
  bool may_be_merged;
  // A node computes with the first output, perhaps after others have moved it.
  bool feeds_arithmetic;
  // Returns the backend's own answer for an output, or null if the graph does not show it.
  std::function<const Tensor*(size_t output)> answer;
  std::function<bool(size_t output)> is_read;

  const Range& operator[](size_t input) const { return inputs.at(input).value(); }
  bool Has(size_t input) const { return input < inputs.size() && inputs[input]; }
  const Array& result() const { return exact.at(0).array(); }

  DType held_type() const { return HeldIn(result().dtype(), arithmetic); }
  DType working_type() const { return WorkingType(result().dtype(), bound, arithmetic); }
  double working_roundoff() const { return Roundoff(working_type()); }
  // This is the roundoff of a result that is held in 16 bits, and otherwise 0.
  double narrow_roundoff() const { return Bits(held_type()) == 16 ? Roundoff(held_type()) : 0; }
  // Libraries make no promise for results below this size.
  double tiny() const {
    return SmallestNormal(held_type() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32);
  }
};

// Runs a node's kernel, and rounds none of its steps.
Data RunUnrounded(const Node& node, const Data& inputs);
Data RunAsOracle(const Node& node, const Data& inputs, bool in_function_body);
// Throws if the kernel leaves a choice to the backend that changes a result.
void RequireOneResult(const Node& node, const Data& inputs);

// Returns the bound's axes, counted from 0.
Ints AxesOfRows(const NodeRanges& node);

Ranges ElementWiseRanges(const NodeRanges& node);
Ranges MonotoneRanges(const NodeRanges& node);
Ranges QuantizationRanges(const NodeRanges& node);
Ranges SumRanges(const NodeRanges& node);
Ranges ProductRanges(const NodeRanges& node);
Ranges SoftmaxRanges(const NodeRanges& node);
Ranges NormalizationRanges(const NodeRanges& node);
Ranges StoredNormalizationRanges(const NodeRanges& node);
Ranges ExtremeIndexRanges(const NodeRanges& node);
Ranges TopKRanges(const NodeRanges& node);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_BOUNDS_FORMULAS_H_
