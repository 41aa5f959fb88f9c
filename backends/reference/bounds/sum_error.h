// The error of a sum whose terms are added in any order. docs/tolerances.md derives it.
#ifndef ASSAY_BACKENDS_REFERENCE_BOUNDS_SUM_ERROR_H_
#define ASSAY_BACKENDS_REFERENCE_BOUNDS_SUM_ERROR_H_

#include <span>

#include "assay/ir/dtype.h"

namespace assay::reference {

// Returns the error that adds up by chance. No partial sum is larger than `peak`.
double RandomSumError(double terms, double peak, double roundoff);

// Returns the error if all additions round the same way, as they do when the terms are alike.
inline double LargestErrorInStep(double terms, double peak, double roundoff) {
  return terms / 3 * peak * roundoff;
}

// Returns the whole error for these very terms.
double SumError(std::span<const double> terms, DType working);

// Returns the largest power of two that divides all the numbers, or infinity if all are zero.
double CommonUnit(std::span<const double> numbers);

// Returns whether no sum of multiples of `unit` can round, if their sizes add up to `total`.
bool SumsAreExact(double unit, double total, DType working);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_BOUNDS_SUM_ERROR_H_
