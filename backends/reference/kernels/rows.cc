#include "assay/backends/reference/kernels/rows.h"

#include <algorithm>

namespace assay::reference {
namespace {

Ints OtherAxes(int rank, const Ints& axes) {
  Ints others = Iota(rank);
  std::erase_if(others, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

}  // namespace

Rows::Rows(const Array& x, const Ints& axes)
    : dims_(x.dims()),
      kept_axes_(OtherAxes(x.rank(), axes)),
      order_(Joined(kept_axes_, axes)),
      elements_(Transposed(x, order_)),
      count_(NumElements(SubDims(elements_.dims(), 0, kept_axes_.size()))),
      length_(NumElements(SubDims(elements_.dims(), kept_axes_.size()))) {}

Dims Rows::ReducedDims(bool keep_axes) const {
  if (!keep_axes) return SubDims(elements_.dims(), 0, kept_axes_.size());
  Dims dims(dims_.size(), 1);
  for (const int64_t axis : kept_axes_) dims[axis] = dims_[axis];
  return dims;
}

Array Rows::Restore(const Array& rows) const {
  Ints inverse(order_.size());
  for (size_t i = 0; i < order_.size(); ++i) inverse[order_[i]] = i;
  return Transposed(rows.Reshaped(elements_.dims()), inverse);
}

}  // namespace assay::reference
