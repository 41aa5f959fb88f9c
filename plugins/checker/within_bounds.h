// Holds a value to the bounds that were derived for its elements.
#ifndef ASSAY_CHECKER_WITHIN_BOUNDS_H_
#define ASSAY_CHECKER_WITHIN_BOUNDS_H_

#include "assay/backends/reference/bounds/derive.h"
#include "assay/checker/part_judge.h"

namespace assay {

// Fills in the fault, the doubt and the width of the bound.
ValueJudgement HoldToBounds(const reference::Bounds& bounds, const Value& actual);

}  // namespace assay

#endif  // ASSAY_CHECKER_WITHIN_BOUNDS_H_
