// The ranges that inputs are drawn from once the usual one has made an output prove nothing.
#ifndef ASSAY_FAKER_OTHER_RANGES_H_
#define ASSAY_FAKER_OTHER_RANGES_H_

#include <optional>

#include "assay/base/random.h"
#include "assay/ir/tensor.h"

namespace assay {

struct OtherRange {
  double low;
  double high;
  // Whole numbers give ties, which Equal and Unique need.
  bool whole = false;
};

// Returns the range of input number `input` of `count` in a FakeRequest::attempt, or nothing for
// the usual one. Each range is tried for all inputs at once, then for each alone, and then in
// random combinations.
std::optional<OtherRange> RangeForAttempt(int attempt, int input, int count);

// A range is cut to what the type holds, which is not complex. Strings spell whole numbers.
Tensor DrawFromRange(DType dtype, const Dims& dims, const OtherRange& range, Rng& rng);

}  // namespace assay

#endif  // ASSAY_FAKER_OTHER_RANGES_H_
