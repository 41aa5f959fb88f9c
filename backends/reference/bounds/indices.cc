// The formulas for operators that rank elements. Several indices may be right, and those between
// them are not, so these follow the backend's own answer wherever it is one of the right ones.
#include <algorithm>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/kernels/arithmetic.h"

namespace assay::reference {
namespace {

// The rows of an input in the order that an operator puts their elements in.
class Ranking {
 public:
  Ranking(const Range& range, int axis, bool largest_first, bool last_index_first)
      : exact_(MoveAxis(range.exact, axis, range.exact.rank() - 1)),
        low_(MoveAxis(range.low, axis, range.exact.rank() - 1)),
        high_(MoveAxis(range.high, axis, range.exact.rank() - 1)),
        largest_first_(largest_first),
        last_index_first_(last_index_first) {}

  int64_t length() const { return low_.dim(-1); }

  // Returns whether a correct backend may put these elements of the row first.
  bool Allows(int64_t row, std::span<const int64_t> chosen, bool in_order) const {
    std::vector<bool> taken(length());
    for (const int64_t index : chosen) {
      if (index < 0 || index >= length() || taken[index]) return false;
      taken[index] = true;
    }
    // If any element surely precedes one of the chosen so far, then it precedes the weakest.
    int64_t weakest = -1;
    for (const int64_t index : chosen) {
      if (in_order && weakest >= 0 && Precedes(row, index, weakest)) return false;
      if (weakest < 0 || Exceeds(Best(row, weakest), weakest, Best(row, index), index))
        weakest = index;
    }
    for (int64_t index = 0; weakest >= 0 && index < length(); ++index) {
      if (!taken[index] && Precedes(row, index, weakest)) return false;
    }
    return true;
  }

  // Returns whether every correct backend puts these elements first, in this order.
  bool Demands(int64_t row, std::span<const int64_t> chosen) const {
    std::vector<bool> taken(length());
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (i > 0 && !Precedes(row, chosen[i - 1], chosen[i])) return false;
      taken[chosen[i]] = true;
    }
    for (int64_t index = 0; !chosen.empty() && index < length(); ++index) {
      if (!taken[index] && !Precedes(row, chosen.back(), index)) return false;
    }
    return true;
  }

  // Returns the ranges of the elements at these indices of each row.
  Range At(const Array& indices, int axis) const {
    Ints offsets(indices.ints().begin(), indices.ints().end());
    for (int64_t i = 0; i < indices.size(); ++i) offsets[i] += i / indices.dim(-1) * length();
    const auto take = [&](const Array& x) {
      return MoveAxis(Take(x, indices.dims(), offsets), x.rank() - 1, axis);
    };
    return {take(exact_), take(low_), take(high_)};
  }

 private:
  long double Best(int64_t row, int64_t index) const {
    const int64_t offset = row * length() + index;
    return largest_first_ ? high_.Number(offset) : -low_.Number(offset);
  }
  long double Worst(int64_t row, int64_t index) const {
    const int64_t offset = row * length() + index;
    return largest_first_ ? low_.Number(offset) : -high_.Number(offset);
  }
  bool Exceeds(long double a, int64_t a_index, long double b, int64_t b_index) const {
    return a > b || (a == b && (last_index_first_ ? a_index > b_index : a_index < b_index));
  }
  bool Precedes(int64_t row, int64_t a, int64_t b) const {
    return Exceeds(Worst(row, a), a, Best(row, b), b);
  }

  Array exact_;
  Array low_;
  Array high_;
  bool largest_first_;
  bool last_index_first_;
};

std::optional<Array> AnswerLike(const NodeRanges& node, size_t output) {
  const Tensor* answer = node.answer(output);
  const Array& exact = node.exact[output].array();
  if (!answer || answer->dtype() != exact.dtype() || answer->dims() != exact.dims())
    return std::nullopt;
  return Array::Widen(*answer);
}

// Takes the backend's indices for each row where they are among the right ones. The rows lie along
// the last axis, and have `count` indices each.
Array FollowAnswer(const Ranking& ranking, const Array& exact, const std::optional<Array>& answer,
                   int64_t count, bool in_order) {
  Array indices = exact.Clone();
  for (int64_t start = 0; start < exact.size(); start += count) {
    if (!answer) {
      Require(in_order && ranking.Demands(start / count, exact.ints().subspan(start, count)),
              "several indices are right");
    } else if (ranking.Allows(start / count, answer->ints().subspan(start, count), in_order)) {
      indices.Copy(start, *answer, start, count);
    }
  }
  return indices;
}

// Puts the sorted elements of each row in the order of the answer's.
Array InOrderOf(const Array& sorted, const Array& answer, bool largest_first) {
  const int64_t count = sorted.dim(-1);
  Ints offsets(sorted.size());
  for (int64_t start = 0; start < sorted.size(); start += count) {
    Ints order = Iota(count, start);
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
      return Precedes(answer.Number(largest_first ? b : a), answer.Number(largest_first ? a : b));
    });
    for (int64_t rank = 0; rank < count; ++rank) offsets[order[rank]] = start + rank;
  }
  return Take(sorted, sorted.dims(), offsets);
}

}  // namespace

Ranges ExtremeIndexRanges(const NodeRanges& node) {
  if (node[0].is_point()) return {Range(node.result())};
  const Ranking ranking(node[0], static_cast<int>(AxesOfRows(node)[0]), node.node.op == "ArgMax",
                        node.node.Get<int64_t>("select_last_index", 0) != 0);
  return {Range(FollowAnswer(ranking, node.result(), AnswerLike(node, 0), 1, /*in_order=*/true))};
}

Ranges TopKRanges(const NodeRanges& node) {
  Require(node.exact.size() == 2 && (!node.Has(1) || node[1].is_point()), "k is inexact");
  const auto axis = static_cast<int>(AxesOfRows(node)[0]);
  const int last = node.result().rank() - 1;
  const bool largest_first = node.node.Get<int64_t>("largest", 1) != 0;
  const bool sorted = node.node.Get<int64_t>("sorted", 1) != 0;
  const auto as_rows = [&](const Array& x) { return MoveAxis(x, axis, last); };
  if (node.is_read(1)) {
    const Ranking ranking(node[0], axis, largest_first, /*last_index_first=*/false);
    std::optional<Array> answer = AnswerLike(node, 1);
    if (answer) answer = as_rows(*answer);
    const Array indices = FollowAnswer(ranking, as_rows(node.exact[1].array()), answer,
                                       node.result().dim(axis), sorted);
    return {ranking.At(indices, axis), Range(MoveAxis(indices, last, axis))};
  }
  const Range values = MonotoneRanges(node)[0].value();
  if (sorted) return {values, std::nullopt};
  const std::optional<Array> answer = AnswerLike(node, 0);
  Require(answer.has_value(), "any order is right");
  const auto reordered = [&](const Array& x) {
    return MoveAxis(InOrderOf(as_rows(x), as_rows(answer.value()), largest_first), last, axis);
  };
  return {Range(reordered(values.exact), reordered(values.low), reordered(values.high)),
          std::nullopt};
}

}  // namespace assay::reference
