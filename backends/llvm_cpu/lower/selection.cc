// Operators that sort or filter. For most, the size of the output depends on data.

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

// The slices along `axis` at the positions that were kept.
Array Take(Op& op, size_t output, const Array& x, int axis, const Kept& kept) {
  op.SetLength(output, {axis, kept.count});
  return Rearrange(op, x, With(x.dims(), axis, kept.positions.size()),
                   [&](const Index& i) { return With(i, axis, kept.positions({i[axis]})); });
}

// Without an axis, the input counts as flat.
std::pair<Array, int> InputAndAxis(const Op& op) {
  const Array& x = op.In(0);
  if (!op.node().Has("axis")) return {x.Reshaped({x.size()}), 0};
  return {x, NormalizeAxis(op.Int("axis"), x.rank())};
}

Outputs TopK(Op& op) {
  const int axis = NormalizeAxis(op.Int("axis", -1), op.In(0).rank());
  const Array x = AroundAxis(op.In(0), axis);
  const int64_t k = op.opset() < 10 ? op.Int("k") : op.KnownInt(1);
  Expect(k >= 0 && k <= x.dim(1), "k is ", k, ", for an axis of ", x.dim(1));
  const Array sorted = ArgSort(
      op, x.dim(0) * x.dim(2), x.dim(1), [&](const Expr& row, const Expr& a, const Expr& b) {
        const auto at = [&](const Expr& position) {
          return x({row / x.dim(2), position, row % x.dim(2)});
        };
        return op.Flag("largest", true) ? Precedes(at(b), at(a)) : Precedes(at(a), at(b));
      });
  const Array indices = Rearrange(op, sorted, With(x.dims(), 1, k), [&](const Index& i) {
    return Index{i[0] * x.dim(2) + i[2], i[1]};
  });
  const Array values =
      Rearrange(op, x, indices.dims(), [&](const Index& i) { return With(i, 1, indices(i)); });
  const Dims dims = With(op.In(0).dims(), axis, k);
  return {values.Reshaped(dims), indices.Reshaped(dims)};
}

Outputs NonZero(Op& op) {
  const Array& x = op.In(0);
  const Kept kept = Filter(op, x.size(), [&](const Expr& i) { return x.Flat(i) != 0; });
  op.SetLength(0, {1, kept.count});
  return op.Map(DType::kInt64, {x.rank(), x.size()}, [&](const Index& i) {
    const Index position = Unflatten(kept.positions({i[1]}), x.dims());
    Expr coordinate = 0;
    for (int axis = 0; axis < x.rank(); ++axis)
      coordinate = Select(i[0] == axis, position[axis], coordinate);
    return coordinate;
  });
}

Outputs Compress(Op& op) {
  const auto [x, axis] = InputAndAxis(op);
  const Array& condition = op.In(1);
  const int64_t size = x.dim(axis);
  ExpectDims(condition, {condition.size()});
  op.Check(
      condition.dims(), [&](const Index& i) { return !condition(i) || i[0] < size; },
      "the condition selects beyond the input");
  return Take(op, 0, x, axis,
              Filter(op, condition.size(), [&](const Expr& i) { return condition({i}); }));
}

Outputs Unique(Op& op) {
  const auto [input, axis] = InputAndAxis(op);
  const Array x = AroundAxis(input, axis);
  const int64_t n = x.dim(1);
  // Negative, zero or positive, by the first elements in which two slices differ.
  const auto compare = [&](const Expr& a, const Expr& b) {
    return FoldAll({x.dim(0), x.dim(2)}, 0, [&](const Index& k, const Expr& verdict) {
      const Expr left = x({k[0], a, k[1]});
      const Expr right = x({k[0], b, k[1]});
      return Select(verdict != 0, verdict,
                    ToIndex(Precedes(right, left)) - ToIndex(Precedes(left, right)));
    });
  };
  const Array sorted = ArgSort(op, 1, n, [&](const Expr&, const Expr& a, const Expr& b) {
                         return compare(a, b) < 0;
                       }).Reshaped({n});

  // The sort is stable, so the leader of each run of equal slices is their first occurrence.
  const auto zero = [](const Index&) { return 0; };
  const Array leader_of = op.Allocate(DType::kInt64, {n}, zero);
  const Array followers = op.Allocate(DType::kInt64, {n}, zero);
  op.For(n, [&](const Expr& i) {
    const Expr previous = sorted({i - 1});
    const Expr leader = op.Let(
        Select(i == 0 || compare(previous, sorted({i})) != 0, sorted({i}), leader_of({previous})));
    op.Store(leader_of, {sorted({i})}, leader);
    op.Store(followers, {leader}, followers({leader}) + 1);
  });
  const auto visit = [&](const Expr& i) { return op.Flag("sorted", true) ? sorted({i}) : i; };
  Kept leaders = Filter(op, n, [&](const Expr& i) { return followers({visit(i)}) > 0; });
  leaders.positions =
      op.Map(DType::kInt64, {n}, [&](const Index& i) { return visit(leaders.positions(i)); });
  const Array rank_of = op.Allocate(DType::kInt64, {n}, zero);
  op.For(leaders.count({}), [&](const Expr& i) { op.Store(rank_of, {leaders.positions({i})}, i); });

  op.SetLength(1, {0, leaders.count});
  return {Take(op, 0, input, axis, leaders), leaders.positions,
          op.Map(DType::kInt64, {n}, [&](const Index& i) { return rank_of({leader_of(i)}); }),
          Take(op, 3, followers, 0, leaders)};
}

Expr IntersectionOverUnion(const Op& op, const Expr& batch, const Expr& a, const Expr& b) {
  const auto extent = [&](const Expr& box, int axis) {
    const Expr first = op.In(0)({batch, box, axis});
    const Expr second = op.In(0)({batch, box, axis + 2});
    if (op.Flag("center_point_box")) return std::pair(first - second / 2, first + second / 2);
    return std::pair(Min(first, second), Max(first, second));
  };
  Expr shared = 1;
  Expr area_a = 1;
  Expr area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [low_a, high_a] = extent(a, axis);
    const auto [low_b, high_b] = extent(b, axis);
    shared = shared * Max(Min(high_a, high_b) - Max(low_a, low_b), 0);
    area_a = area_a * (high_a - low_a);
    area_b = area_b * (high_b - low_b);
  }
  return shared / (area_a + area_b - shared);
}

Outputs NonMaxSuppression(Op& op) {
  const int64_t classes = op.In(1).dim(1);
  const int64_t boxes = op.In(1).dim(2);
  ExpectDims(op.In(0), {op.In(1).dim(0), boxes, 4});
  const Array scores = op.In(1).Reshaped({op.In(1).dim(0) * classes, boxes});
  const Array sorted =
      ArgSort(op, scores.dim(0), boxes, [&](const Expr& row, const Expr& a, const Expr& b) {
        return Precedes(scores({row, b}), scores({row, a}));
      });
  const auto zero = [](const Index&) { return 0; };
  const Array selected = op.Allocate(DType::kInt64, {scores.size(), 3}, zero);
  const Array count = op.Allocate(DType::kInt64, {}, zero);
  op.For(scores.dim(0), [&](const Expr& row) {
    const Expr first = op.Let(count({}));
    op.For(boxes, [&](const Expr& place) {
      const Index entry = {row / classes, row % classes, sorted({row, place})};
      const Expr taken = count({}) - first;
      const Expr good_enough = op.Has(4) ? scores({row, entry[2]}) > op.In(4).Flat(0) : Bool(true);
      op.If(good_enough && taken < op.ScalarOr(2, 0), [&] {
        const Expr suppressed = Fold(taken, Bool(false), [&](const Expr& k, const Expr& any) {
          return any || IntersectionOverUnion(op, entry[0], entry[2], selected({first + k, 2})) >
                            op.ScalarOr(3, 0);
        });
        op.If(!suppressed, [&] {
          for (int k = 0; k < 3; ++k) op.Store(selected, {count({}), k}, entry[k]);
          op.Store(count, {}, count({}) + 1);
        });
      });
    });
  });
  op.SetLength(0, {0, count});
  return selected;
}

}  // namespace

void AddSelection(LoweringTable& table) {
  table.Add("Compress", Compress);
  table.Add("NonMaxSuppression", NonMaxSuppression);
  table.Add("NonZero", NonZero);
  table.Add("TopK", TopK);
  table.Add("Unique", Unique);
}

}  // namespace assay::llvm_cpu
