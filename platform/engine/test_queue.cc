#include "assay/engine/test_queue.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "assay/base/random.h"

namespace assay {

TestQueue::TestQueue(const Matrix& matrix, int takers,
                     const std::function<bool(const Cell&)>& wants)
    : matrix_(matrix), takers_(takers) {
  // No taker then ends much more than 1/16 of its share after the others.
  constexpr int64_t kSmallestJobsInAShare = 16;
  for (const Slice& slice : matrix.slices()) {
    if (!matrix.cases()[slice.case_index].program) continue;
    matrix.ForEachCell(slice, [&](const Cell& cell) {
      if (wants(cell)) microseconds_left_ += left_.emplace_back(slice).microseconds;
    });
  }
  least_microseconds_ = microseconds_left_ / (takers * kSmallestJobsInAShare);
  // Slow tests tend to be neighbours, so tests whose times are not known are shuffled.
  Rng rng(0);
  for (int64_t i = 1; i < std::ssize(left_); ++i) std::swap(left_[i], left_[rng.Int(0, i)]);
  std::ranges::stable_sort(left_, {}, [](const Slice& slice) {
    return std::tuple(-static_cast<int64_t>(slice.case_index), slice.microseconds);
  });
}

std::optional<CaseJob> TestQueue::Take() {
  if (left_.empty()) return std::nullopt;
  const size_t program = left_.back().case_index;
  const int64_t share =
      takers_ == 1 ? microseconds_left_
                   : std::max(microseconds_left_ / (2 * int64_t{takers_}), least_microseconds_);
  const int64_t stop_at = microseconds_left_ - share;
  CaseJob job{.source = matrix_.cases()[program]};
  do {
    matrix_.ForEachCell(left_.back(), [&](Cell cell) { job.cells.push_back(std::move(cell)); });
    microseconds_left_ -= left_.back().microseconds;
    left_.pop_back();
  } while (!left_.empty() && left_.back().case_index == program &&
           microseconds_left_ - left_.back().microseconds >= stop_at);
  return job;
}

}  // namespace assay
