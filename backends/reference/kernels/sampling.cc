#include "assay/backends/reference/kernels/sampling.h"

#include <algorithm>
#include <cmath>

namespace assay::reference {

int64_t PixelAt(double coordinate) {
  constexpr double kFar = 0x1p60;
  if (std::isnan(coordinate)) coordinate = kFar;
  return static_cast<int64_t>(std::floor(std::clamp(coordinate, -kFar, kFar)));
}

double LinearWeight(double distance) { return std::max(1 - std::fabs(distance), 0.0); }

double CubicWeight(double distance, double a) {
  const double d = std::fabs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

Blend LinearBlend(double coordinate) {
  const double fraction = coordinate - std::floor(coordinate);
  return {{PixelAt(coordinate), 1 - fraction}, {PixelAt(coordinate) + 1, fraction}};
}

double Sample(const Array& x, int64_t plane, std::span<const Blend> blends) {
  if (blends.empty()) return x.reals()[plane];
  const int64_t size = x.dims()[x.rank() - blends.size()];
  double sum = 0;
  for (const auto& [position, weight] : blends[0]) {
    if (position < 0 || position >= size) continue;
    sum += weight * Sample(x, plane * size + position, blends.subspan(1));
  }
  return sum;
}

}  // namespace assay::reference
