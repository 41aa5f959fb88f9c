// A MatMulNBits with a large constant weight, as a plain product. Its function body would keep
// several copies of the weights at eight bytes each.
#ifndef ASSAY_BACKENDS_REFERENCE_PACKED_WEIGHTS_H_
#define ASSAY_BACKENDS_REFERENCE_PACKED_WEIGHTS_H_

#include <optional>
#include <span>

#include "assay/backends/reference/array.h"
#include "assay/ir/graph.h"

namespace assay::reference {

// The node's inputs must be valid for its function body. Returns the weights as a deferred matrix
// of K rows, or nothing unless the node is such a MatMulNBits, with whole zero points and no
// `g_idx`. The weights are exact if the scales have 16 bits, and are otherwise rounded to float32.
std::optional<Array> UnpackLargeWeights(const Node& node, std::span<const Datum> inputs);

// This takes the node's inputs, with those weights in the place of B.
Graph BodyOnUnpackedWeights(const Node& node);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_PACKED_WEIGHTS_H_
