// Operators that read an image at points or regions that are data.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/sampling.h"
#include "assay/backends/reference/kernels/window.h"

namespace assay::reference {
namespace {

struct GridOptions {
  std::string_view mode;
  std::string_view padding;
  bool align_corners;
};

// Brings a coordinate into the image, unless the padding is zeros.
double ApplyPadding(const GridOptions& options, double x, double size) {
  if (options.padding == "zeros") return x;
  if (options.padding == "reflection") {
    const double low = options.align_corners ? 0 : -0.5;
    const double span = options.align_corners ? size - 1 : size;
    x = span == 0 ? 0 : low + std::fabs(std::remainder(x - low, 2 * span));
  }
  return std::max(std::min(x, size - 1), 0.0);
}

Blend GridBlend(const GridOptions& options, double normalized, double size) {
  const double x =
      options.align_corners ? (normalized + 1) / 2 * (size - 1) : ((normalized + 1) * size - 1) / 2;
  if (options.mode == "nearest") {
    return {{PixelAt(std::nearbyint(ApplyPadding(options, x, size))), 1}};
  }
  if (options.mode.ends_with("linear")) return LinearBlend(ApplyPadding(options, x, size));
  Blend blend;
  for (const double step : {-1, 0, 1, 2}) {
    const double pixel = std::floor(x) + step;
    blend.push_back({PixelAt(ApplyPadding(options, pixel, size)), CubicWeight(pixel - x, -0.75)});
  }
  return blend;
}

Results GridSample(const Call& call) {
  const GridOptions options{
      call.Choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"}),
      call.Choice("padding_mode", {"zeros", "border", "reflection"}), call.Flag("align_corners")};
  if (call[0].dtype() == DType::kString || IsComplex(call[0].dtype())) {
    throw Unsupported("GridSample of ", call[0].dtype());
  }
  // A double cannot hold every integer, so to pick those it samples their places, counted from 1.
  const bool picks = options.mode == "nearest" && IsInteger(call[0].dtype());
  const Array x = (picks ? Array::OfInts(call[0].dims(), Iota(call[0].size(), 1)) : call[0])
                      .As(DType::kFloat64);
  const Array& grid = call[1];
  const Dims image = SpatialDims(x);
  const int64_t rank = std::ssize(image);
  RequireRank(grid, x.rank(), "the grid");
  const Dims points = SubDims(grid.dims(), 1, rank + 1);
  RequireDims(grid, Joined(Joined({x.dim(0)}, points), {rank}), "the grid");
  const int64_t channels = x.dim(1);
  const int64_t count = NumElements(points);
  Array y(x.dtype(), Joined({x.dim(0), channels}, points));
  std::vector<Blend> blends(rank);
  for (int64_t point = 0; point < grid.size() / rank; ++point) {
    // The grid lists the last axis first.
    for (int64_t axis = 0; axis < rank; ++axis) {
      blends[axis] = GridBlend(options, grid.reals()[(point + 1) * rank - 1 - axis],
                               static_cast<double>(image[axis]));
    }
    for (int64_t c = 0; c < channels; ++c) {
      const int64_t plane = point / count * channels + c;
      y.mutable_reals()[plane * count + point % count] = Sample(x, plane, blends);
    }
  }
  if (!picks) return y.As(call[0].dtype());
  Array picked(call[0].dtype(), y.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    if (y.reals()[i] > 0) picked.Copy(i, call[0], static_cast<int64_t>(y.reals()[i]) - 1);
  }
  return picked;
}

// Fills [regions, channels, height, width] with pool(plane, corners, row, column), where `corners`
// is the region's x1, y1, x2, y2.
template <typename Pool>
Array PoolRegions(const Array& x, const Array& rois, const Array& batches, const Dims& pooled,
                  const Pool& pool) {
  RequireRank(x, 4, "X");
  RequireDims(rois, {batches.size(), 4}, "rois");
  Array y(x.dtype(), Joined({batches.size(), x.dim(1)}, pooled));
  for (int64_t i = 0; i < y.size(); ++i) {
    const Ints at = Coordinates(i, y.dims());
    const int64_t batch = Position(batches.ints()[at[0]], x.dim(0), "batch index");
    y.mutable_reals()[i] = pool(batch * x.dim(1) + at[1], &rois.reals()[at[0] * 4], at[2], at[3]);
  }
  return y;
}

// The samples along one axis of one bin of a region. One that is more than a pixel outside the
// image is zero, and a nearer one moves to the edge.
std::vector<Blend> BinSamples(const Call& call, int axis, double first, double last, int64_t bin) {
  const bool half_pixel = call.Choice("coordinate_transformation_mode",
                                      {"output_half_pixel", "half_pixel"}) == "half_pixel";
  const double scale = call.Float("spatial_scale");
  const double start = first * scale - (half_pixel ? 0.5 : 0);
  const double length = half_pixel ? (last - first) * scale : std::max((last - first) * scale, 1.0);
  const double bin_size =
      length / static_cast<double>(call.Int(axis == 2 ? "output_height" : "output_width"));
  const int64_t ratio = call.Int("sampling_ratio");
  // In float32, the type of the scale, a whole number of pixels does not become one more.
  const double count =
      ratio > 0 ? static_cast<double>(ratio) : std::ceil(static_cast<float>(bin_size));
  Require(count < 0x1p16, "a bin needs ", count, " samples");
  const auto size = static_cast<double>(call[0].dim(axis));
  std::vector<Blend> samples;
  for (int i = 0; i < count; ++i) {
    const double x = start + (static_cast<double>(bin) + (i + 0.5) / count) * bin_size;
    const double inside = std::max(std::min(x, size - 1), 0.0);
    samples.push_back(x < -1 || x > size ? Blend{{-1, 0}} : LinearBlend(inside));
  }
  return samples;
}

// In max mode, ONNX's example takes the largest of a sample's four weighted pixels, not their sum.
double LargestTerm(const Array& x, int64_t plane, const Blend& rows, const Blend& columns) {
  double largest = -HUGE_VAL;
  for (const Weighted& row : rows) {
    for (const Weighted& column : columns) {
      const Blend term[] = {{row}, {column}};
      largest = kMax(largest, Sample(x, plane, term));
    }
  }
  return largest;
}

Results RoiAlign(const Call& call) {
  const Array& x = call[0];
  const bool average = call.Choice("mode", {"avg", "max"}) == "avg";
  const auto pool = [&](int64_t plane, const double* corners, int64_t row, int64_t column) {
    const std::vector<Blend> rows = BinSamples(call, 2, corners[1], corners[3], row);
    const std::vector<Blend> columns = BinSamples(call, 3, corners[0], corners[2], column);
    if (rows.empty() || columns.empty()) return 0.0;
    double total = average ? 0 : -HUGE_VAL;
    for (const Blend& down : rows) {
      for (const Blend& across : columns) {
        const Blend point[] = {down, across};
        total = average ? total + Sample(x, plane, point)
                        : kMax(total, LargestTerm(x, plane, down, across));
      }
    }
    return average ? total / static_cast<double>(rows.size() * columns.size()) : total;
  };
  return PoolRegions(x, call[1], call[2], {call.Int("output_height"), call.Int("output_width")},
                     pool);
}

// As in Fast R-CNN: corners are rounded to pixels, bins outwards, and an empty bin is zero.
Results MaxRoiPool(const Call& call) {
  const Array& x = call[0];
  const Ints pooled = call.IntList("pooled_shape", 2, 1);
  const double scale = call.Float("spatial_scale");
  RequireDims(call[1], {call[1].dim(0), 5}, "rois");
  const auto pixels = [&](int axis, double first, double last, int64_t bin) {
    const double start = std::round(first * scale);
    const double length = std::max(std::round(last * scale) - start + 1, 1.0);
    const auto edge = [&](int64_t i) { return length * static_cast<double>(i) / pooled[axis - 2]; };
    const int64_t begin = std::clamp<int64_t>(PixelAt(start + edge(bin)), 0, x.dim(axis));
    const int64_t end = PixelAt(start + std::ceil(edge(bin + 1)));
    return Iota(std::clamp(end, begin, x.dim(axis)) - begin, begin);
  };
  const auto pool = [&](int64_t plane, const double* corners, int64_t row, int64_t column) {
    const Ints rows = pixels(2, corners[1], corners[3], row);
    const Ints columns = pixels(3, corners[0], corners[2], column);
    double largest = rows.empty() || columns.empty() ? 0 : -HUGE_VAL;
    for (const int64_t i : rows) {
      for (const int64_t j : columns) {
        largest = kMax(largest, x.reals()[(plane * x.dim(2) + i) * x.dim(3) + j]);
      }
    }
    return largest;
  };
  return PoolRegions(x, TakeAlong(call[1], 1, {1, 2, 3, 4}), Pick(call[1], 1, 0).As(DType::kInt64),
                     pooled, pool);
}

constexpr Kernel kRegionKernels[] = {
    {"GridSample", GridSample},
    {"MaxRoiPool", MaxRoiPool},
    {"RoiAlign", RoiAlign},
};

}  // namespace

std::span<const Kernel> RegionKernels() { return kRegionKernels; }

}  // namespace assay::reference
