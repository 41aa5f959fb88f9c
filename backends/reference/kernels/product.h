// The matrix product under MatMul, Gemm, the convolutions and the recurrent operators.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_

#include <cstdint>

namespace assay::reference {

// Elements that stay where they are, seen as a matrix.
template <typename T>
struct Matrix {
  T operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix Transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  const T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride = columns;
  int64_t column_stride = 1;
};

// c += a * b, where c is dense. Each element's terms are added in order, so blocking changes no
// result. T is double, or uint64_t for integers of either sign.
template <typename T>
void MultiplyAdd(const Matrix<T>& a, const Matrix<T>& b, T* c);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_
