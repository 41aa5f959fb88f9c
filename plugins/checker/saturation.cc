#include "assay/checker/saturation.h"

#include <cmath>

#include "assay/checker/compare.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

Tensor UnsaturatedTensor(const Tensor& exact, const Tensor& actual) {
  if (!IsFloat(exact.dtype())) return actual;
  const double largest = LargestFinite(exact.dtype());
  Tensor result = actual.Clone();
  for (int64_t i = 0; i < exact.size(); ++i) {
    const double wanted = exact.GetDouble(i);
    if (std::isfinite(wanted)) continue;
    const double stand_in = std::isnan(wanted) ? 0 : std::copysign(largest, wanted);
    if (actual.GetDouble(i) == stand_in) result.SetDouble(i, wanted);
  }
  return result;
}

}  // namespace

Value Unsaturated(const Value& exact, const Value& actual) {
  if (exact.is_none() || !SameForm(exact, actual)) return actual;
  if (exact.is_tensor()) return UnsaturatedTensor(exact.tensor(), actual.tensor());
  TensorList items;
  for (size_t i = 0; i < exact.sequence().size(); ++i)
    items.push_back(UnsaturatedTensor(exact.sequence()[i], actual.sequence()[i]));
  return items;
}

}  // namespace assay
