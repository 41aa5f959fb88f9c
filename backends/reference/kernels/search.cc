// Operators that find or order elements.
#include <algorithm>
#include <functional>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

using Order = std::function<bool(int64_t, int64_t)>;

// 0 to count - 1 in that order, and ties in their own.
Ints Sorted(int64_t count, const Order& precedes) {
  Ints indices = Iota(count);
  std::ranges::stable_sort(indices, std::cref(precedes));
  return indices;
}

// Compares elements by their offsets.
Order ElementOrder(const Array& x) {
  if (x.dtype() == DType::kString) {
    return [texts = x.strings()](int64_t a, int64_t b) { return texts[a] < texts[b]; };
  }
  return WithNumberType(x.dtype(), [&]<typename T>(T) -> Order {
    return [numbers = x.as<T>()](int64_t a, int64_t b) { return Precedes(numbers[a], numbers[b]); };
  });
}

// A NaN is the extreme in both directions, as in NumPy.
template <bool kLargest>
Results ArgExtreme(const Call& call) {
  const Rows rows(call[0], {Axis(call.Int("axis"), call[0].rank())});
  Require(rows.length() > 0 || rows.count() == 0, "the axis is empty");
  const bool last = call.Flag("select_last_index");
  return WithNumberType(rows.dtype(), [&]<typename T>(T) {
    const auto beats = [](T a, T b) {
      return !IsNan(b) && (IsNan(a) || (kLargest ? a > b : a < b));
    };
    return rows.Reduce<T>(DType::kInt64, call.Flag("keepdims"), [&](std::span<const T> row) {
      int64_t best = 0;
      for (int64_t i = 1; i < std::ssize(row); ++i) {
        if (last ? !beats(row[best], row[i]) : beats(row[i], row[best])) best = i;
      }
      return best;
    });
  });
}

// Always sorted, which is also a valid answer where the order is left open.
Results TopK(const Call& call) {
  const int axis = Axis(call.Int("axis"), call[0].rank());
  const int last = call[0].rank() - 1;
  const Array x = MoveAxis(call[0], axis, last);
  const int64_t length = x.dim(last);
  const int64_t k = call.opset() < 10 ? call.Int("k") : call[1].OnlyInt();
  Require(k >= 0 && k <= length, "k is ", k, " but the axis has ", length, " elements");
  const bool largest = call.Int("largest", 1) != 0;
  const Order precedes = ElementOrder(x);
  Ints indices;
  Ints offsets;
  for (int64_t row = 0; row < x.size(); row += length) {
    const Ints order = Sorted(length, [&](int64_t a, int64_t b) {
      return largest ? precedes(row + b, row + a) : precedes(row + a, row + b);
    });
    for (int64_t i = 0; i < k; ++i) {
      indices.push_back(order[i]);
      offsets.push_back(row + order[i]);
    }
  }
  const Dims dims = WithDim(x.dims(), last, k);
  return {MoveAxis(Take(x, dims, offsets), last, axis),
          MoveAxis(Array::OfInts(dims, indices), last, axis)};
}

Results Unique(const Call& call) {
  const Array x = call.HasAttribute("axis") ? call[0] : call[0].Reshaped({call[0].size()});
  const int axis = Axis(call.Int("axis", 0), x.rank());
  // Elements that their type cannot tell apart are the same.
  const Array slices = MoveAxis(x.Rounded(), axis, 0);
  const int64_t count = slices.dim(0);
  const int64_t size = NumElements(SubDims(slices.dims(), 1));
  const Order element_precedes = ElementOrder(slices);
  const Order precedes = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < size; ++i) {
      if (element_precedes(a * size + i, b * size + i)) return true;
      if (element_precedes(b * size + i, a * size + i)) return false;
    }
    return false;
  };

  std::vector<Ints> groups;
  for (const int64_t i : Sorted(count, precedes)) {
    if (groups.empty() || precedes(groups.back()[0], i)) groups.emplace_back();
    groups.back().push_back(i);
  }
  const int64_t unique = std::ssize(groups);
  const Order first_seen = [&](int64_t a, int64_t b) { return groups[a][0] < groups[b][0]; };
  Ints firsts;
  Ints inverse(count);
  Ints counts;
  for (const int64_t group : call.Flag("sorted") ? Iota(unique) : Sorted(unique, first_seen)) {
    for (const int64_t i : groups[group]) inverse[i] = std::ssize(firsts);
    firsts.push_back(groups[group][0]);
    counts.push_back(std::ssize(groups[group]));
  }
  return {TakeAlong(x, axis, firsts), Array::OfInts({unique}, firsts),
          Array::OfInts({count}, inverse), Array::OfInts({unique}, counts)};
}

Results NonZero(const Call& call) {
  const Array x = call[0].Rounded();
  Ints coordinates;
  int64_t count = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (x.dtype() == DType::kString ? x.strings()[i].empty() : x.Number(i) == 0) continue;
    coordinates = Joined(std::move(coordinates), Coordinates(i, x.dims()));
    ++count;
  }
  return Transposed(Array::OfInts({count, x.rank()}, coordinates), {1, 0});
}

// A box's extent on one of its two axes.
struct Extent {
  double low;
  double high;
};

Extent ExtentOf(std::span<const double> box, int axis, bool centered) {
  const double a = box[axis];
  const double b = box[axis + 2];
  return centered ? Extent{a - b / 2, a + b / 2} : Extent{std::min(a, b), std::max(a, b)};
}

double IntersectionOverUnion(std::span<const double> a, std::span<const double> b, bool centered) {
  double area_a = 1;
  double area_b = 1;
  double shared = 1;
  for (const int axis : {0, 1}) {
    const Extent p = ExtentOf(a, axis, centered);
    const Extent q = ExtentOf(b, axis, centered);
    area_a *= p.high - p.low;
    area_b *= q.high - q.low;
    shared *= std::max(0.0, std::min(p.high, q.high) - std::max(p.low, q.low));
  }
  return shared > 0 ? shared / (area_a + area_b - shared) : 0;
}

Results NonMaxSuppression(const Call& call) {
  const Array& scores = call[1];
  RequireRank(scores, 3, "scores");
  const int64_t classes = scores.dim(1);
  const int64_t count = scores.dim(2);
  RequireDims(call[0], {scores.dim(0), count, 4}, "boxes");
  const int64_t limit = call.Has(2) ? call[2].OnlyInt() : 0;
  const long double overlap_limit = call.Has(3) ? call[3].OnlyNumber() : 0;
  const bool centered = call.Flag("center_point_box");
  Ints selected;
  for (int64_t start = 0; start < scores.size(); start += count) {
    const int64_t batch = start / count / classes;
    const auto score = scores.reals().subspan(start, count);
    const auto box = [&](int64_t i) { return call[0].reals().subspan((batch * count + i) * 4, 4); };
    const Order is_better = [&](int64_t a, int64_t b) { return Precedes(score[b], score[a]); };
    Ints kept;
    for (const int64_t i : Sorted(count, is_better)) {
      if (std::ssize(kept) >= limit) break;
      if (call.Has(4) && !(score[i] > call[4].OnlyNumber())) continue;
      // The threshold is a float32, and an overlap that rounds to it does not exceed it.
      const auto suppresses = [&](int64_t other) {
        return static_cast<float>(IntersectionOverUnion(box(i), box(other), centered)) >
               overlap_limit;
      };
      if (std::ranges::any_of(kept, suppresses)) continue;
      kept.push_back(i);
      selected = Joined(std::move(selected), {batch, start / count % classes, i});
    }
  }
  return Array::OfInts({std::ssize(selected) / 3, 3}, selected);
}

constexpr Kernel kSearchKernels[] = {
    {"ArgMax", ArgExtreme<true>},
    {"ArgMin", ArgExtreme<false>},
    {"NonMaxSuppression", NonMaxSuppression},
    {"NonZero", NonZero},
    {"TopK", TopK},
    {"Unique", Unique},
};

}  // namespace

std::span<const Kernel> SearchKernels() { return kSearchKernels; }

}  // namespace assay::reference
