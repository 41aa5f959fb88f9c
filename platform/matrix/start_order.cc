#include "assay/matrix/start_order.h"

#include <algorithm>
#include <cstdint>
#include <functional>

namespace assay {

void SortLongestFirst(const Matrix& matrix, std::vector<Slice>& slices) {
  std::ranges::stable_sort(slices, std::greater(), [&](const Slice& slice) -> uint64_t {
    return matrix.has_timings() ? slice.microseconds : matrix.cases()[slice.case_index].bytes;
  });
}

}  // namespace assay
