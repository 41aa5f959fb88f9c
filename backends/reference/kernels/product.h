// The matrix product under MatMul, Gemm, the convolutions and the recurrent operators.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_

#include <cstdint>
#include <functional>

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

// c += a * b, where c is dense. Each element's terms are added in order, so neither the processor
// nor the number of threads changes a result. T is double, or uint64_t for integers of either sign.
template <typename T>
void MultiplyAdd(const Matrix<T>& a, const Matrix<T>& b, T* c);

// A dense matrix whose elements become doubles only as they are read.
struct UnreadMatrix {
  // Any thread may call it.
  std::function<void(int64_t offset, int64_t count, double* to)> read;
  // Says that these elements will soon be read. No processor foresees the jumps between rows.
  std::function<void(int64_t offset, int64_t count)> prefetch;
  int64_t rows;
  int64_t columns;
  // The elements are stored column by column.
  bool transposed;
};

void MultiplyAdd(const Matrix<double>& a, const UnreadMatrix& b, double* c);

// Large products share their work among as many threads as TBB allows the process. In its scope,
// this thread's products use no more than the given number.
class ScopedThreadLimit {
 public:
  explicit ScopedThreadLimit(int threads);
  ScopedThreadLimit(const ScopedThreadLimit&) = delete;
  ScopedThreadLimit& operator=(const ScopedThreadLimit&) = delete;
  ~ScopedThreadLimit();

 private:
  int outer_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_PRODUCT_H_
