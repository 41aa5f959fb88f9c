// Working along some axes of an array, by moving them to the end.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_ROWS_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_ROWS_H_

#include <cstdint>
#include <span>

#include "assay/backends/reference/call.h"

namespace assay::reference {

// An array as rows: each has the elements that differ only on the chosen axes.
class Rows {
 public:
  // The axes are valid and count from 0.
  Rows(const Array& x, const Ints& axes);

  DType dtype() const { return elements_.dtype(); }
  int64_t count() const { return count_; }
  int64_t length() const { return length_; }

  template <typename T>
  std::span<const T> row(int64_t index) const {
    return elements_.as<T>().subspan(index * length_, length_);
  }

  // The shape that is left when each row becomes one element.
  Dims ReducedDims(bool keep_axes) const;
  // Puts an array that is in the order of the rows back into the shape and order of `x`.
  Array Restore(const Array& rows) const;

  // f(row) for each row, in the shape ReducedDims().
  template <typename T, typename Function>
  Array Reduce(DType result, bool keep_axes, const Function& f) const {
    Array y(result, ReducedDims(keep_axes));
    const auto out = y.mutable_as<decltype(f(std::span<const T>()))>();
    for (int64_t i = 0; i < count_; ++i) out[i] = f(row<T>(i));
    return y;
  }

  // Lets f(row) change a copy of each row, and returns them in the shape of `x`.
  template <typename T, typename Function>
  Array Transform(const Function& f) const {
    Array y = elements_.Clone();
    for (int64_t i = 0; i < y.size(); i += length_) f(y.mutable_as<T>().subspan(i, length_));
    return Restore(y);
  }

 private:
  Dims dims_;
  Ints kept_axes_;
  Ints order_;
  Array elements_;
  int64_t count_;
  int64_t length_;
};

void SoftmaxInPlace(std::span<double> row);
void LogSoftmaxInPlace(std::span<double> row);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_ROWS_H_
