// Judges the results of a backend that has no infinities and no NaN.
#ifndef ASSAY_CHECKER_SATURATION_H_
#define ASSAY_CHECKER_SATURATION_H_

#include "assay/ir/value.h"

namespace assay {

// Returns `actual` with an infinity where it has the largest finite number in its place, and with
// NaN where it has 0 in its place. Every other element stays, and is judged as ever.
Value Unsaturated(const Value& exact, const Value& actual);

}  // namespace assay

#endif  // ASSAY_CHECKER_SATURATION_H_
