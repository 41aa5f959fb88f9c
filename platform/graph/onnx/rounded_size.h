// Output sizes that depend on how a product or a quotient is rounded, which ONNX does not say.
// For example, 10 * 0.7f is 7 in float32 and just under 7 in float64. Both sizes are right.
#ifndef ASSAY_ONNX_ROUNDED_SIZE_H_
#define ASSAY_ONNX_ROUNDED_SIZE_H_

#include <cstdint>

#include "assay/ir/graph.h"

namespace assay {

// In a node's metadata, "usual" or "other" says which size the model expects of it.
inline constexpr char kRoundedSizeMetadataKey[] = "assay.rounded_size";

struct RoundedSize {
  int64_t usual;
  // The same as `usual`, unless rounding matters.
  int64_t other;

  // The one that the node's metadata asks for, or else the usual one.
  int64_t For(const Node& node) const;
};

// Each of these throws InvalidInput if the size is no number or far too large.

// For Resize and Upsample with scales. The usual size is that of the float32 product, as in ONNX
// Runtime.
RoundedSize ScaledSize(int64_t size, double scale);

// For Resize with keep_aspect_ratio_policy, where another axis goes from `from` to `to`. The usual
// size is the exact one, with a half rounded up.
RoundedSize ProportionalSize(int64_t size, double to, double from);

// For Range of floats. The usual length is that of the float64 quotient, as in ONNX's inference.
RoundedSize RangeSize(DType dtype, double start, double limit, double delta);

}  // namespace assay

#endif  // ASSAY_ONNX_ROUNDED_SIZE_H_
