// Reading an image between its pixels.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_SAMPLING_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_SAMPLING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "assay/backends/reference/array.h"

namespace assay::reference {

struct Weighted {
  int64_t position;
  double weight;
};

// The pixels along one axis that make up a point.
using Blend = std::vector<Weighted>;

// The pixel at or before a coordinate. One that is far outside any image, or NaN, stays far
// outside.
int64_t PixelAt(double coordinate);

// The filters, by the distance from the point. `a` is the cubic one's coefficient.
double LinearWeight(double distance);
double CubicWeight(double distance, double a);

Blend LinearBlend(double coordinate);

// A point of one plane of x, counted over the batch and the channels, from one blend for each
// spatial axis. Pixels outside the image are zero.
double Sample(const Array& x, int64_t plane, std::span<const Blend> blends);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_SAMPLING_H_
