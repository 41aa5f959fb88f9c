#include "assay/backends/reference/kernels/product.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

namespace assay::reference {
namespace {

// A tile of c this large stays in registers.
constexpr int64_t kTileRows = 4;
constexpr int64_t kTileColumns = 8;
// A block of b this large stays in the cache while every row of a passes over it.
constexpr int64_t kBlockRows = 128;
constexpr int64_t kBlockColumns = 256;

// tile += a * b. For each term, `a` has a number for each row and `b` one for each column.
[[gnu::always_inline]] inline void AddToTile(const double* a, const double* b, int64_t depth,
                                             double* tile) {
  using Four = double __attribute__((vector_size(4 * sizeof(double))));
  Four sums[2 * kTileRows];
  std::memcpy(sums, tile, sizeof(sums));
  for (int64_t k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
    Four left;
    Four right;
    std::memcpy(&left, b, sizeof(left));
    std::memcpy(&right, b + 4, sizeof(right));
#pragma GCC unroll 4
    for (int64_t i = 0; i < kTileRows; ++i) {
      sums[2 * i] += a[i] * left;
      sums[2 * i + 1] += a[i] * right;
    }
  }
  std::memcpy(tile, sums, sizeof(sums));
}

// Copies part of a matrix as panels of kWidth columns, each row after row. Zeros fill the last.
template <int64_t kWidth>
void Pack(const Matrix<double>& matrix, int64_t top, int64_t depth, int64_t left, int64_t width,
          double* panels) {
  for (int64_t first = 0; first < width; first += kWidth) {
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = first; j < first + kWidth; ++j)
        *panels++ = j < width ? matrix(top + k, left + j) : 0;
    }
  }
}

[[gnu::always_inline]] inline void MultiplyInTiles(const Matrix<double>& a, const Matrix<double>& b,
                                                   double* c) {
  std::vector<double> block(std::min(kBlockRows, b.rows) *
                            std::min(kBlockColumns, b.columns + kTileColumns));
  double factors[kBlockRows * kTileRows];
  double tile[kTileRows * kTileColumns] = {};
  for (int64_t left = 0; left < b.columns; left += kBlockColumns) {
    const int64_t width = std::min(kBlockColumns, b.columns - left);
    for (int64_t top = 0; top < b.rows; top += kBlockRows) {
      const int64_t depth = std::min(kBlockRows, b.rows - top);
      Pack<kTileColumns>(b, top, depth, left, width, block.data());
      for (int64_t row = 0; row < a.rows; row += kTileRows) {
        const int64_t rows = std::min(kTileRows, a.rows - row);
        Pack<kTileRows>(a.Transposed(), top, depth, row, rows, factors);
        for (int64_t j = 0; j < width; j += kTileColumns) {
          const int64_t columns = std::min(kTileColumns, width - j);
          // A length that the compiler knows is copied without a call.
          const auto copy = [&](const double* from, double* to) {
            columns == kTileColumns ? std::copy_n(from, kTileColumns, to)
                                    : std::copy_n(from, columns, to);
          };
          double* corner = c + row * b.columns + left + j;
          for (int64_t i = 0; i < rows; ++i) copy(corner + i * b.columns, tile + i * kTileColumns);
          AddToTile(factors, &block[j * depth], depth, tile);
          for (int64_t i = 0; i < rows; ++i) copy(tile + i * kTileColumns, corner + i * b.columns);
        }
      }
    }
  }
}

// Wider vectors give the same bits, since no product is fused with its sum.
#ifdef __x86_64__
[[gnu::target("avx2")]] void MultiplyWithAvx2(const Matrix<double>& a, const Matrix<double>& b,
                                              double* c) {
  MultiplyInTiles(a, b, c);
}
#endif

template <typename T>
void MultiplyPlainly(const Matrix<T>& a, const Matrix<T>& b, T* __restrict c) {
  // Few enough columns at a time that a transposed b stays in the cache too.
  const int64_t step = b.column_stride == 1 ? b.columns : kTileColumns;
  for (int64_t i = 0; i < a.rows; ++i, c += b.columns) {
    for (int64_t left = 0; left < b.columns; left += step) {
      const int64_t right = std::min(left + step, b.columns);
      for (int64_t k = 0; k < b.rows; ++k) {
        for (int64_t j = left; j < right; ++j) c[j] += a(i, k) * b(k, j);
      }
    }
  }
}

}  // namespace

template <typename T>
void MultiplyAdd(const Matrix<T>& a, const Matrix<T>& b, T* c) {
  if constexpr (std::is_same_v<T, double>) {
    if (a.rows >= kTileRows && b.rows > 1) {
#ifdef __x86_64__
      if (__builtin_cpu_supports("avx2")) return MultiplyWithAvx2(a, b, c);
#endif
      return MultiplyInTiles(a, b, c);
    }
  }
  MultiplyPlainly(a, b, c);
}

template void MultiplyAdd(const Matrix<double>&, const Matrix<double>&, double*);
template void MultiplyAdd(const Matrix<uint64_t>&, const Matrix<uint64_t>&, uint64_t*);

}  // namespace assay::reference
