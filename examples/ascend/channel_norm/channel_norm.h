// A tiled operator in NC1HWC0, as an Ascend team would write one. It divides each pixel of a
// float32 image by the root mean square of its channels.
#ifndef ASSAY_EXAMPLES_ASCEND_CHANNEL_NORM_CHANNEL_NORM_H_
#define ASSAY_EXAMPLES_ASCEND_CHANNEL_NORM_CHANNEL_NORM_H_

#include <cstdint>

#include "assay/op/op_def.h"

namespace example {

// The pixels of all images are numbered in one row. Block i takes `block_length` of them, from
// pixel i * block_stride.
struct ChannelNormTiling {
  int64_t pixels;
  int64_t channels;
  int64_t block_stride;
  int64_t block_length;
  double epsilon;
};

assay::OpDef ChannelNorm();

}  // namespace example

#endif  // ASSAY_EXAMPLES_ASCEND_CHANNEL_NORM_CHANNEL_NORM_H_
