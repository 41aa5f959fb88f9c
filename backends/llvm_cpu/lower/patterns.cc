#include "assay/backends/llvm_cpu/lower/patterns.h"

#include <algorithm>
#include <bit>

#include "assay/backends/llvm_cpu/lower/window.h"

namespace assay::llvm_cpu {

Array Rearrange(Op& op, const Array& x, const Dims& dims,
                const std::function<Index(const Index&)>& source) {
  const Array stored = x.Stored();
  return op.Map(stored.dtype(), dims, [&](const Index& i) { return stored(source(i)); })
      .As(x.dtype());
}

Array Permute(Op& op, const Array& x, const Dims& order) {
  const Dims axes = NormalizeAxes(order, x.rank());
  Expect(std::ssize(axes) == x.rank(), order, " does not permute shape ", x.dims());
  Dims dims;
  for (const int64_t axis : axes) dims.push_back(x.dim(axis));
  return Rearrange(op, x, dims, [&](const Index& i) {
    Index source(i.size());
    for (size_t axis = 0; axis < i.size(); ++axis) source[axes[axis]] = i[axis];
    return source;
  });
}

Array Embed(Op& op, const Array& x, const Dims& dims, const Dims& origin,
            const Expr& stored_filler) {
  if (dims == x.dims() && origin == Dims(dims.size(), 0)) return x;
  const Array stored = x.Stored();
  const auto element = [&](Index i) {
    for (size_t axis = 0; axis < i.size(); ++axis) i[axis] = i[axis] - origin[axis];
    return Select(Inside(i, x.dims()), stored(i), stored_filler);
  };
  return op.Map(stored.dtype(), dims, element).As(x.dtype());
}

Array Reduce(Op& op, DType dtype, const Dims& dims, const Dims& axes,
             const std::function<Expr(const Lane&)>& reduce) {
  Dims reduced = NormalizeAxes(axes, std::ssize(dims));
  std::ranges::sort(reduced);
  Dims kept = dims;
  Dims extents;
  for (const int64_t axis : reduced) extents.push_back(std::exchange(kept[axis], 1));
  return op.Map(dtype, kept, [&](const Index& i) {
    return reduce({extents, [&](const Index& within) {
                     Index position = i;
                     for (size_t k = 0; k < reduced.size(); ++k) position[reduced[k]] = within[k];
                     return position;
                   }});
  });
}

Expr SumOf(const Lane& lane, const ElementFn& term) {
  const DType type = term(lane.at(Counters(lane.extents))).type();
  return Sum(IsFloat(type) ? DType::kFloat64 : type, lane.extents,
             [&](const Index& k) { return term(lane.at(k)); });
}

Expr MeanOf(const Lane& lane, const ElementFn& term) {
  return SumOf(lane, [&](const Index& i) { return ToDouble(term(i)); }) / NumElements(lane.extents);
}

Expr MaxOf(const Lane& lane, const Array& x) {
  return FoldAll(lane.extents, Lowest(x.compute_type()),
                 [&](const Index& k, const Expr& most) { return Max(most, x(lane.at(k))); });
}

Array MatMul(Op& op, DType dtype, Array a, Array b, const Finish& finish) {
  const bool a_is_vector = a.rank() == 1;
  const bool b_is_vector = b.rank() == 1;
  if (a_is_vector) a = a.Reshaped({1, a.size()});
  if (b_is_vector) b = b.Reshaped({b.size(), 1});
  Expect(a.dim(-1) == b.dim(-2), "cannot multiply shapes ", a.dims(), " and ", b.dims());
  Dims dims = BroadcastDims(Part(a.dims(), 0, a.rank() - 2), Part(b.dims(), 0, b.rank() - 2));
  const Array product = op.Map(dtype, Join(dims, {a.dim(-2), b.dim(-1)}), [&](const Index& i) {
    const Expr sum = SumOfProducts(
        a.compute_type(), {a.dim(-1)},
        [&](const Index& k) { return a.Broadcast(With(i, -1, k[0])); },
        [&](const Index& k) { return b.Broadcast(With(i, -2, k[0])); });
    return finish(sum, i);
  });
  if (!a_is_vector) dims.push_back(a.dim(-2));
  if (!b_is_vector) dims.push_back(b.dim(-1));
  return product.Reshaped(dims);
}

Array Convolve(Op& op, DType dtype, const Array& x, const Array& weights, const Finish& finish) {
  const int64_t groups = op.Int("group", 1);
  const int64_t filters = weights.dim(0);
  const int64_t channels = weights.dim(1);
  Expect(groups > 0 && filters % groups == 0 && x.dim(1) % groups == 0 &&
             x.dim(1) / groups == channels,
         "weights ", weights.dims(), " do not fit input ", x.dims(), " in ", groups, " groups");
  Window window = Window::Over(op, Part(x.dims(), 2), Part(weights.dims(), 2));
  // Padding first keeps the bounds checks out of the inner loops.
  const Array padded =
      Embed(op, x, Join(Part(x.dims(), 0, 2), window.Padded()), Join({0, 0}, window.pads_begin), 0);
  std::ranges::fill(window.pads_begin, 0);
  const Dims dims = Join({x.dim(0), groups, filters / groups}, window.output);
  const Array result = op.Map(dtype, dims, [&](const Index& i) {
    const Expr filter = i[1] * dims[2] + i[2];
    // The channels come last, as they will in memory.
    const auto tap = [](const Index& k) { return Part(k, 0, k.size() - 1); };
    const auto pixel = [&](const Index& k) {
      return padded(
          JoinIndex({i[0], i[1] * channels + k.back()}, window.Source(Part(i, 3), tap(k))));
    };
    const Expr sum = SumOfProducts(
        x.compute_type(), Join(window.kernel, {channels}), pixel,
        [&](const Index& k) { return weights(JoinIndex({filter, k.back()}, tap(k))); });
    return finish(sum, JoinIndex({i[0], filter}, Part(i, 3)));
  });
  return result.Reshaped(Join({x.dim(0), filters}, window.output));
}

Expr Precedes(const Expr& a, const Expr& b) { return a < b || (IsNan(b) && !IsNan(a)); }

// A merge sort in which each element finds its place by a binary search of the other run.
Array ArgSort(Op& op, int64_t rows, int64_t length, const Order& precedes) {
  const auto passes =
      static_cast<int64_t>(std::bit_width<uint64_t>(std::max<int64_t>(length, 1) - 1));
  const Array order =
      op.Allocate(DType::kInt64, {2, rows, length}, [](const Index& i) { return i[2]; });
  op.ForAll({rows, passes, length}, [&](const Index& loop) {
    const Expr &row = loop[0], &pass = loop[1], &place = loop[2];
    const auto at = [&](const Expr& position) { return order({pass % 2, row, position}); };
    const Expr width = 1 << pass;
    const Expr element = at(place);
    const Expr other_run = (place & -width) ^ width;
    const Expr other_length = Clamp(length - other_run, 0, width);
    const Expr passed = Fold(pass + 1, 0, [&](const Expr& step, const Expr& count) {
      const Expr probe = count + (width >> step);
      const Expr other = at(other_run + probe - 1);
      const Expr is_before =
          Select(other_run < place, !precedes(row, element, other), precedes(row, other, element));
      return Select(probe <= other_length && is_before, probe, count);
    });
    op.Store(order, {(pass + 1) % 2, row, (place & (width ^ -1)) + passed}, element);
  });
  return Rearrange(op, order, {rows, length},
                   [&](const Index& i) { return Index{passes % 2, i[0], i[1]}; });
}

Kept Filter(Op& op, int64_t length, const std::function<Expr(const Expr&)>& keep) {
  const auto zero = [](const Index&) { return 0; };
  Kept kept{op.Allocate(DType::kInt64, {length}, zero), op.Allocate(DType::kInt64, {}, zero)};
  op.For(length, [&](const Expr& i) {
    op.If(keep(i), [&] {
      op.Store(kept.positions, {kept.count({})}, i);
      op.Store(kept.count, {}, kept.count({}) + 1);
    });
  });
  return kept;
}

Expr TriangleWeight(const Expr& distance) { return Max(1 - Abs(distance), 0); }

Expr CubicWeight(const Expr& distance, double a) {
  const Expr d = Abs(distance);
  return Select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                Select(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
}

Expr Reflect(const Expr& position, int64_t size) {
  if (size <= 1) return 0;
  const Expr phase = FloorMod(position, 2 * (size - 1));
  return Min(phase, 2 * (size - 1) - phase);
}

}  // namespace assay::llvm_cpu
