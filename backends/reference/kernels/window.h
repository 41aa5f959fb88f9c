// The geometry of a window that slides over an image of any rank.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_WINDOW_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_WINDOW_H_

#include <cstdint>

#include "assay/backends/reference/call.h"

namespace assay::reference {

// Each list has one number for each spatial axis. A tap is one element of the kernel.
struct Window {
  // What Sources() has in place of an offset.
  static constexpr int64_t kPadding = -1;
  static constexpr int64_t kBeyondPadding = -2;  // Only with ceil_mode.

  // Each reads strides, dilations, pads and auto_pad. This one, for Conv and the pools, is given
  // the image and works out the positions.
  static Window Over(const Call& call, const Dims& image, const Dims& kernel);
  // For ConvTranspose and MaxUnpool: it is given the positions and works out the image.
  static Window From(const Call& call, const Dims& positions, const Dims& kernel);

  // For each position of the window, the offset in the image that lies under this tap.
  Ints Sources(int64_t tap) const;

  Dims image;
  Dims kernel;
  Dims positions;
  Ints strides;
  Ints dilations;
  Ints pads_before;
  Ints pads_after;
};

// The sizes after the batch and the channels. Throws if there are none.
Dims SpatialDims(const Array& x);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_WINDOW_H_
