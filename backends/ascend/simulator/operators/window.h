// The geometry of a sliding window, for convolutions and pools.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_WINDOW_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_WINDOW_H_

#include <cstdint>
#include <vector>

#include "assay/backends/ascend/cann/types.h"
#include "assay/ir/tensor.h"

namespace assay::ascend::sim {

struct WindowAxis {
  // The input that the window covers when it is dilated.
  int64_t Span() const { return (kernel - 1) * dilation + 1; }
  // How many places the window takes over an axis of this size. Refuses none.
  int64_t Places(int64_t size, bool ceil_mode = false) const;

  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t dilation = 1;
};

// For each element of the kernel, and then each place, the offset of what lies under it in a dense
// image of shape `image`. It is negative outside the image.
std::vector<Dims> Taps(const std::vector<WindowAxis>& window, const Dims& image,
                       const Dims& places);

// NC, NCL, NCHW or NCDHW, and ND at any other rank.
aclFormat ChannelsFirst(int rank);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_WINDOW_H_
