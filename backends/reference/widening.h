// Turns floating-point elements of any type into doubles, many at a time.
#ifndef ASSAY_BACKENDS_REFERENCE_WIDENING_H_
#define ASSAY_BACKENDS_REFERENCE_WIDENING_H_

#include <cstdint>
#include <span>

#include "assay/ir/tensor.h"

namespace assay::reference {

// The range must lie within the tensor.
void WidenFloats(const Tensor& tensor, int64_t from, int64_t count, double* to);

// A product's bound needs these of each weight too.
void TakeAbsolutes(std::span<double> numbers);
void TakeSquares(std::span<double> numbers);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_WIDENING_H_
