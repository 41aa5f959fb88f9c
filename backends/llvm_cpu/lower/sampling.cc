// Operators that sample an image at coordinates that are data.
#include <algorithm>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"
#include "assay/backends/llvm_cpu/lower/window.h"

namespace assay::llvm_cpu {
namespace {

// Interpolates between the `taps` nearest elements along each axis: 2 for linear, 4 for cubic.
Expr Sample(const std::vector<Expr>& point, int taps, const ElementFn& pixel) {
  return Sum(DType::kFloat64, Dims(point.size(), taps), [&](const Index& tap) {
    Index position;
    Expr weight = 1.0;
    for (const Expr& coordinate : point) {
      const Expr place = Floor(coordinate) + ToDouble(tap[position.size()] - (taps / 2 - 1));
      const Expr distance = place - coordinate;
      weight = weight * (taps == 2 ? TriangleWeight(distance) : CubicWeight(distance, -0.75));
      position.push_back(ToIndex(place));
    }
    return weight * ToDouble(pixel(position));
  });
}

// Zero outside the image.
Expr PixelOrZero(const Array& x, const Index& plane, const Index& position) {
  return Select(Inside(position, Part(x.dims(), 2)), x(JoinIndex(plane, position)), 0);
}

// Mirrors about the outer edges of the end elements.
Expr ReflectAtEdges(const Expr& position, int64_t size) {
  const Expr phase = FloorMod(position, 2 * size);
  return Min(phase, 2 * size - 1 - phase);
}

// Bring a coordinate of any size near the image, to where it samples the same.
Expr MirrorCoordinate(const Expr& coordinate, int64_t size, bool aligned) {
  const double low = aligned ? 0 : -0.5;
  const int64_t period = 2 * (aligned ? size - 1 : size);
  if (period <= 0) return Constant(DType::kFloat64, 0);
  const Expr phase = Abs(coordinate - low) % period;
  return Min(phase, period - phase) + low;
}

Expr LimitCoordinate(const Expr& coordinate, int64_t size) {
  // From here on, even a cubic's taps are all outside.
  constexpr int kMargin = 3;
  return Clamp(coordinate, -kMargin, size - 1 + kMargin);
}

Outputs GridSample(Op& op) {
  const Array& x = op.In(0);
  const Array& grid = op.In(1);
  const int rank = x.rank() - 2;
  Expect(grid.rank() == x.rank() && grid.dim(-1) == rank && grid.dim(0) == x.dim(0), "grid ",
         grid.dims(), " does not fit input ", x.dims());
  const std::string mode = op.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string padding = op.Choice("padding_mode", {"zeros", "border", "reflection"});
  const bool aligned = op.Flag("align_corners");
  const Dims dims = Join({x.dim(0), x.dim(1)}, Part(grid.dims(), 1, rank + 1));
  return op.Map(x.dtype(), dims, [&](const Index& i) {
    const auto pixel = [&](Index position) {
      if (padding == "zeros") return PixelOrZero(x, Part(i, 0, 2), position);
      for (int axis = 0; axis < rank && padding == "reflection"; ++axis) {
        position[axis] = (aligned ? Reflect : ReflectAtEdges)(position[axis], x.dim(axis + 2));
      }
      return x(JoinIndex(Part(i, 0, 2), position));
    };
    std::vector<Expr> point;
    Index nearest;
    for (int axis = 0; axis < rank; ++axis) {
      // The grid lists the innermost axis first.
      const Expr unit =
          ToDouble(grid(JoinIndex(JoinIndex({i[0]}, Part(i, 2)), {rank - 1 - axis}))) + 1;
      const int64_t size = x.dim(axis + 2);
      const Expr coordinate = aligned ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
      point.push_back(padding == "reflection" ? MirrorCoordinate(coordinate, size, aligned)
                                              : LimitCoordinate(coordinate, size));
      // Blending an edge pixel with itself would round, and an integer may then lose a unit.
      if (padding != "zeros" && mode.ends_with("linear"))
        point.back() = Clamp(point.back(), 0, size - 1);
      nearest.push_back(ToIndex(Round(point.back())));
    }
    return mode == "nearest" ? pixel(nearest)
                             : Sample(point, mode.ends_with("cubic") ? 4 : 2, pixel);
  });
}

// ONNX's function for it gives Range vectors for scalars, which inference refuses once they are
// known.
Outputs AffineGrid(Op& op) {
  const Array& theta = op.In(0);
  const Dims size = op.KnownInts(1);
  Expect(size.size() == 4 || size.size() == 5, "size ", size, " is not of an image or a volume");
  const int64_t rank = std::ssize(size) - 2;
  ExpectDims(theta, {size[0], rank, rank + 1});
  const Dims dims = Join(Join({size[0]}, Part(size, 2)), {rank});
  const bool aligned = op.Flag("align_corners");
  return op.Map(theta.dtype(), dims, [&](const Index& i) {
    Expr sum = ToDouble(theta({i[0], i.back(), rank}));
    // The matrix lists the innermost axis first.
    for (int64_t column = 0; column < rank; ++column) {
      const Expr twice = ToDouble(2 * i[rank - column]);
      const int64_t extent = dims[rank - column];
      const Expr unit = aligned ? twice / std::max<int64_t>(extent - 1, 1) : (twice + 1) / extent;
      sum = sum + ToDouble(theta({i[0], i.back(), column})) * (unit - 1);
    }
    return sum;
  });
}

Outputs DeformConv(Op& op) {
  const Array& x = op.In(0);
  const Array& weights = op.In(1);
  const int64_t groups = op.Int("group", 1);
  const int64_t offset_groups = op.Int("offset_group", 1);
  const int64_t filters = weights.dim(0);
  Expect(groups > 0 && filters % groups == 0 && NumElements({weights.dim(1), groups}) == x.dim(1) &&
             offset_groups > 0 && x.dim(1) % offset_groups == 0,
         "weights ", weights.dims(), " do not fit input ", x.dims(), " and its groups");
  const Window window = Window::Over(op, Part(x.dims(), 2), Part(weights.dims(), 2));
  const int64_t rank = x.rank() - 2;
  const int64_t taps = NumElements(window.kernel);
  ExpectDims(op.In(2), Join({x.dim(0), NumElements({offset_groups, taps, rank})}, window.output));
  if (op.Has(3)) ExpectDims(op.In(3), {filters});
  if (op.Has(4)) ExpectDims(op.In(4), Join({x.dim(0), offset_groups * taps}, window.output));

  const Dims sampled_dims = Join({x.dim(0), x.dim(1), taps}, window.output);
  const Array sampled = op.Map(x.compute_type(), sampled_dims, [&](const Index& i) {
    const Expr slot = i[1] / (x.dim(1) / offset_groups) * taps + i[2];
    std::vector<Expr> point = window.Source(Part(i, 3), Unflatten(i[2], window.kernel));
    for (int64_t axis = 0; axis < rank; ++axis) {
      point[axis] = ToDouble(point[axis]) +
                    ToDouble(op.In(2)(JoinIndex({i[0], slot * rank + axis}, Part(i, 3))));
    }
    const Expr value =
        Sample(point, 2, [&](const Index& at) { return PixelOrZero(x, Part(i, 0, 2), at); });
    return op.Has(4) ? value * ToDouble(op.In(4)(JoinIndex({i[0], slot}, Part(i, 3)))) : value;
  });
  const Array flat = weights.Reshaped({filters, weights.dim(1), taps});
  return op.Map(x.dtype(), Join({x.dim(0), filters}, window.output), [&](const Index& i) {
    const Expr sum = Sum(x.compute_type(), {flat.dim(1), taps}, [&](const Index& k) {
      const Expr channel = i[1] / (filters / groups) * flat.dim(1) + k[0];
      return sampled(JoinIndex({i[0], channel, k[1]}, Part(i, 2))) * flat({i[1], k[0], k[1]});
    });
    return op.Has(3) ? sum + op.In(3)({i[1]}) : sum;
  });
}

// One axis of a region of RoiAlign.
struct RoiAxis {
  Expr start;
  Expr bin;
  Expr samples;
};

RoiAxis ReadRoiAxis(const Op& op, const Expr& roi, int column, int64_t bins) {
  const bool half_pixel =
      op.opset() >= 16 && op.Choice("coordinate_transformation_mode",
                                    {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const auto edge = [&](int at) {
    return op.In(1)({roi, at}) * op.Float("spatial_scale", 1) - (half_pixel ? 0.5 : 0.0);
  };
  const Expr length = edge(column + 2) - edge(column);
  const Expr bin = (half_pixel ? length : Max(length, 1)) / bins;
  const int64_t ratio = op.Int("sampling_ratio", 0);
  return {ToDouble(edge(column)), ToDouble(bin), ratio > 0 ? ratio : ToIndex(Ceil(bin))};
}

Outputs RoiAlign(Op& op) {
  const Array& x = op.In(0);
  const Array& batches = op.In(2);
  ExpectDims(op.In(1), {batches.dim(0), 4});
  const Dims bins = {op.Int("output_height", 1), op.Int("output_width", 1)};
  const auto axes_of = [&](const Expr& roi) {
    return std::vector{ReadRoiAxis(op, roi, 1, bins[0]), ReadRoiAxis(op, roi, 0, bins[1])};
  };
  const auto is_sane = [&](const Index& i) {
    constexpr int kMostSamples = 1 << 14;
    const std::vector<RoiAxis> axes = axes_of(i[0]);
    return Inside({batches(i)}, {x.dim(0)}) &&
           Max(axes[0].samples, axes[1].samples) <= kMostSamples;
  };
  op.Check(batches.dims(), is_sane, "a batch index or the size of a region is out of range");
  const bool average = op.Choice("mode", {"avg", "max"}) == "avg";
  const auto combine = [&](const Expr& a, const Expr& b) { return average ? a + b : Max(a, b); };

  return op.Map(x.dtype(), Join({batches.dim(0), x.dim(1)}, bins), [&](const Index& i) {
    const std::vector<RoiAxis> axes = axes_of(i[0]);
    // As ONNX has it, max compares the weighted corners, not their sum.
    const auto add_sample = [&](const Index& sample, const Expr& so_far) {
      return FoldAll({2, 2}, so_far, [&](const Index& corner, const Expr& result) {
        Index position = {batches({i[0]}), i[1]};
        Expr weight = 1.0;
        for (int k = 0; k < 2; ++k) {
          const Expr within = (ToDouble(sample[k]) + 0.5) / ToDouble(axes[k].samples);
          const Expr point = axes[k].start + (ToDouble(i[k + 2]) + within) * axes[k].bin;
          const Expr clamped = Clamp(point, 0, x.dim(k + 2) - 1);
          const Expr place = Floor(clamped) + ToDouble(corner[k]);
          weight = Select(point < -1 || point > x.dim(k + 2), 0,
                          weight * TriangleWeight(place - clamped));
          position.push_back(ToIndex(place));
        }
        return combine(result, weight * ToDouble(x(position)));
      });
    };
    const Expr start = average ? 0.0 : Lowest(DType::kFloat64);
    const Expr all = Fold(axes[0].samples, start, [&](const Expr& row, const Expr& rows) {
      return Fold(axes[1].samples, rows, [&](const Expr& column, const Expr& so_far) {
        return add_sample({row, column}, so_far);
      });
    });
    const Expr count = Max(axes[0].samples, 0) * Max(axes[1].samples, 0);
    return Select(count == 0, 0, average ? all / ToDouble(count) : all);
  });
}

}  // namespace

void AddSampling(LoweringTable& table) {
  table.Add("AffineGrid", AffineGrid);
  table.Add("DeformConv", DeformConv);
  table.Add("GridSample", GridSample);
  table.Add("RoiAlign", RoiAlign);
}

}  // namespace assay::llvm_cpu
