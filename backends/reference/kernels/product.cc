#include "assay/backends/reference/kernels/product.h"

#include <algorithm>
#include <vector>

namespace assay::reference {
namespace {

// A block of b this large stays in the cache while every row of a passes over it.
constexpr int64_t kBlockRows = 64;
constexpr int64_t kBlockColumns = 256;

// c += a * b for one row of a. Four rows of b at a time save loads and stores of c.
template <typename T>
void AddRow(const T* a, const T* b, int64_t depth, int64_t width, T* __restrict c) {
  int64_t k = 0;
  for (; k + 4 <= depth; k += 4, b += 4 * width) {
    for (int64_t j = 0; j < width; ++j) {
      c[j] = c[j] + a[k] * b[j] + a[k + 1] * b[width + j] + a[k + 2] * b[2 * width + j] +
             a[k + 3] * b[3 * width + j];
    }
  }
  for (; k < depth; ++k, b += width) {
    for (int64_t j = 0; j < width; ++j) c[j] += a[k] * b[j];
  }
}

}  // namespace

template <typename T>
void MultiplyAdd(const Matrix<T>& a, const Matrix<T>& b, T* c) {
  if (a.rows == 0 || b.rows == 0) return;
  std::vector<T> block(std::min(kBlockRows, b.rows) * std::min(kBlockColumns, b.columns));
  T factors[kBlockRows];
  for (int64_t left = 0; left < b.columns; left += kBlockColumns) {
    const int64_t width = std::min(kBlockColumns, b.columns - left);
    for (int64_t top = 0; top < b.rows; top += kBlockRows) {
      const int64_t depth = std::min(kBlockRows, b.rows - top);
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t j = 0; j < width; ++j) block[k * width + j] = b(top + k, left + j);
      }
      for (int64_t i = 0; i < a.rows; ++i) {
        for (int64_t k = 0; k < depth; ++k) factors[k] = a(i, top + k);
        AddRow(factors, block.data(), depth, width, c + i * b.columns + left);
      }
    }
  }
}

template void MultiplyAdd(const Matrix<double>&, const Matrix<double>&, double*);
template void MultiplyAdd(const Matrix<uint64_t>&, const Matrix<uint64_t>&, uint64_t*);

}  // namespace assay::reference
