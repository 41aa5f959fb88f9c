// The sizes of rounding errors in each type, under the arithmetic that a backend declares.
#ifndef ASSAY_BACKENDS_REFERENCE_PRECISION_H_
#define ASSAY_BACKENDS_REFERENCE_PRECISION_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>

#include "assay/ir/float_format.h"
#include "assay/operator/error_bound.h"
#include "assay/plugin/arithmetic.h"

namespace assay::reference {

// A backend may hand the readers of these values more digits than the values show. Each is known
// only to half a unit in the last place of the type that it has here.
using InexactInputs = std::map<std::string, DType>;

// In float64 the oracle's own error is as large as a backend's, so both are counted.
inline double Roundoff(DType dtype) {
  return Epsilon(dtype) * (dtype == DType::kFloat64 ? 1 : 0.5);
}

inline double SmallestNormal(DType dtype) {
  if (dtype == DType::kFloat64) return 0x1p-1022;
  return dtype == DType::kFloat16 ? 0x1p-14 : 0x1p-126;
}

// The narrower floats only store what was computed in another.
inline bool IsComputingType(DType dtype) { return IsFloat(dtype) && Bits(dtype) >= 16; }

inline DType HeldIn(DType dtype, const Arithmetic& arithmetic) {
  const auto declared = arithmetic.computed_in.find(dtype);
  return declared == arithmetic.computed_in.end() ? dtype : declared->second;
}

// Returns the arithmetic that applies within a matrix product or a convolution.
inline Arithmetic WithinProducts(Arithmetic arithmetic) {
  if (arithmetic.products_in != DType::kUndefined)
    arithmetic.computed_in[DType::kFloat32] = arithmetic.products_in;
  return arithmetic;
}

// Returns the type of the steps within an operator, where the 16-bit types are widened.
inline DType WorkingType(DType dtype, const operators::ErrorBound& bound,
                         const Arithmetic& arithmetic) {
  const bool doubles = HeldIn(dtype, arithmetic) == DType::kFloat64 && !bound.has_float32_step;
  const DType own = doubles ? DType::kFloat64 : DType::kFloat32;
  const bool declared = bound.terms > 1 && arithmetic.sums_in != DType::kUndefined;
  return declared && Epsilon(arithmetic.sums_in) > Epsilon(own) ? arithmetic.sums_in : own;
}

// Integers that a type holds exactly, and numbers of a third of its digits. No rounding has made
// such a number.
class SimpleNumbers {
 public:
  explicit SimpleNumbers(DType dtype)
      : integers_end_(1 / Epsilon(dtype)),
        later_digits_((uint64_t{1} << (53 - std::ilogb(integers_end_) / 3)) - 1) {}

  bool Has(double number) const {
    return (std::bit_cast<uint64_t>(number) & later_digits_) == 0 ||
           (std::fabs(number) < integers_end_ &&
            number == static_cast<double>(static_cast<int64_t>(number)));
  }

 private:
  double integers_end_;
  uint64_t later_digits_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_PRECISION_H_
