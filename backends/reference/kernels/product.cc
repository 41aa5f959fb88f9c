#include "assay/backends/reference/kernels/product.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <type_traits>
#include <utility>

namespace assay::reference {
namespace {

// A tile of c this large stays in registers.
constexpr int64_t kTileRows = 4;
constexpr int64_t kTileColumns = 8;
// A block of b this large stays in the cache while every row of a passes over it.
constexpr int64_t kBlockRows = 64;
constexpr int64_t kBlockColumns = 512;
// Below this many products, starting threads would take longer than it saves.
constexpr double kFewestSharedProducts = 1 << 23;

thread_local int most_threads = INT_MAX;

// A part of b, with dense rows. Zeros fill each row to a whole number of tiles.
struct Block {
  int64_t top;
  int64_t depth;
  int64_t left;
  int64_t width;
  int64_t stride;
  double* data;
};

using FillBlock = std::function<void(const Block& block)>;

// tile += a * b. For each term, `a` has a number for each row and `b` one for each column.
[[gnu::always_inline]] inline void AddToTile(const double* a, const double* b, int64_t stride,
                                             int64_t depth, double* tile, int64_t tile_stride) {
  using Four = double __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));
  Four sums[2 * kTileRows];
#pragma GCC unroll 8
  for (int64_t i = 0; i < 2 * kTileRows; ++i)
    sums[i] = reinterpret_cast<const Four*>(tile + i / 2 * tile_stride)[i % 2];
  for (int64_t k = 0; k < depth; ++k, a += kTileRows, b += stride) {
    const Four left = reinterpret_cast<const Four*>(b)[0];
    const Four right = reinterpret_cast<const Four*>(b)[1];
#pragma GCC unroll 4
    for (int64_t i = 0; i < kTileRows; ++i) {
      sums[2 * i] += a[i] * left;
      sums[2 * i + 1] += a[i] * right;
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < 2 * kTileRows; ++i)
    reinterpret_cast<Four*>(tile + i / 2 * tile_stride)[i % 2] = sums[i];
}

// Several tiles of rows take each strip of the block in turn, while that is in the nearest cache.
[[gnu::always_inline]] inline void AddBlockInTiles(const Matrix<double>& a, const Block& b,
                                                   double* c, int64_t c_stride) {
  constexpr int64_t kRowsAtOnce = 8 * kTileRows;
  double factors[kRowsAtOnce * kBlockRows];
  for (int64_t first = 0; first < a.rows; first += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, a.rows - first);
    double* next = factors;
    for (int64_t row = 0; row < count; row += kTileRows) {
      for (int64_t k = 0; k < b.depth; ++k) {
        for (int64_t i = row; i < row + kTileRows; ++i)
          *next++ = i < count ? a(first + i, b.top + k) : 0;
      }
    }
    for (int64_t j = 0; j < b.width; j += kTileColumns) {
      const int64_t columns = std::min(kTileColumns, b.width - j);
      for (int64_t row = 0; row < count; row += kTileRows) {
        const int64_t rows = std::min(kTileRows, count - row);
        double* corner = c + (first + row) * c_stride + b.left + j;
        const double* own = factors + row * b.depth;
        if (rows == kTileRows && columns == kTileColumns) {
          AddToTile(own, b.data + j, b.stride, b.depth, corner, c_stride);
          continue;
        }
        double tile[kTileRows * kTileColumns] = {};
        for (int64_t i = 0; i < rows; ++i)
          std::copy_n(corner + i * c_stride, columns, tile + i * kTileColumns);
        AddToTile(own, b.data + j, b.stride, b.depth, tile, kTileColumns);
        for (int64_t i = 0; i < rows; ++i)
          std::copy_n(tile + i * kTileColumns, columns, corner + i * c_stride);
      }
    }
  }
}

// Wider vectors give the same bits, since no product is fused with its sum.
[[gnu::target("avx2")]] void AddBlockWithAvx2(const Matrix<double>& a, const Block& b, double* c,
                                              int64_t c_stride) {
  AddBlockInTiles(a, b, c, c_stride);
}

void AddBlock(const Matrix<double>& a, const Block& b, double* c, int64_t c_stride) {
  if (__builtin_cpu_supports("avx2")) return AddBlockWithAvx2(a, b, c, c_stride);
  AddBlockInTiles(a, b, c, c_stride);
}

// Adds the product for the columns of b from `left` on, as many as a block has.
void AddColumns(const Matrix<double>& a, const FillBlock& fill, int64_t columns, int64_t left,
                double* c) {
  Block block{.left = left, .width = std::min(kBlockColumns, columns - left)};
  // An odd number of cache lines keeps the rows from evicting each other.
  block.stride = ((block.width + kTileColumns - 1) / kTileColumns | 1) * kTileColumns;
  const int64_t most_depth = std::min(kBlockRows, a.columns);
  const auto memory =
      std::make_unique_for_overwrite<double[]>(most_depth * block.stride + kTileColumns);
  const auto address = reinterpret_cast<uintptr_t>(memory.get()) / sizeof(double);
  block.data = memory.get() + -address % kTileColumns;
  for (int64_t k = 0; k < most_depth; ++k)
    std::fill_n(block.data + k * block.stride + block.width, block.stride - block.width, 0.0);
  for (block.top = 0; block.top < a.columns; block.top += kBlockRows) {
    block.depth = std::min(kBlockRows, a.columns - block.top);
    fill(block);
    AddBlock(a, block, c, columns);
  }
}

void MultiplyInBlocks(const Matrix<double>& a, const FillBlock& fill, int64_t columns, double* c) {
  const int64_t strips = (columns + kBlockColumns - 1) / kBlockColumns;
  const auto add_strip = [&](int64_t i) { AddColumns(a, fill, columns, i * kBlockColumns, c); };
  int64_t threads = 1;
  if (static_cast<double>(a.rows + kTileRows) * a.columns * columns >= kFewestSharedProducts) {
    using tbb::global_control;
    const auto allowed = global_control::active_value(global_control::max_allowed_parallelism);
    threads = std::min<int64_t>({strips, most_threads, static_cast<int64_t>(allowed)});
  }
  if (threads > 1) {
    return tbb::task_arena(static_cast<int>(threads)).execute([&] {
      tbb::parallel_for(int64_t{0}, strips, add_strip);
    });
  }
  for (int64_t i = 0; i < strips; ++i) add_strip(i);
}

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
    const auto fill = [&](const Block& block) {
      for (int64_t k = 0; k < block.depth; ++k) {
        double* row = block.data + k * block.stride;
        for (int64_t j = 0; j < block.width; ++j) row[j] = b(block.top + k, block.left + j);
      }
    };
    if (a.rows >= kTileRows && b.rows > 1) return MultiplyInBlocks(a, fill, b.columns, c);
  }
  MultiplyPlainly(a, b, c);
}

template void MultiplyAdd(const Matrix<double>&, const Matrix<double>&, double*);
template void MultiplyAdd(const Matrix<uint64_t>&, const Matrix<uint64_t>&, uint64_t*);

void MultiplyAdd(const Matrix<double>& a, const UnreadMatrix& b, double* c) {
  const auto fill = [&](const Block& block) {
    constexpr int64_t kRowsAhead = 4;
    for (int64_t k = 0; !b.transposed && k < block.depth; ++k) {
      const int64_t start = (block.top + k) * b.columns + block.left;
      if (block.top + k + kRowsAhead < b.rows)
        b.prefetch(start + kRowsAhead * b.columns, block.width);
      b.read(start, block.width, block.data + k * block.stride);
    }
    for (int64_t j = 0; b.transposed && j < block.width; ++j) {
      double column[kBlockRows];
      b.read((block.left + j) * b.rows + block.top, block.depth, column);
      for (int64_t k = 0; k < block.depth; ++k) block.data[k * block.stride + j] = column[k];
    }
  };
  MultiplyInBlocks(a, fill, b.columns, c);
}

ScopedThreadLimit::ScopedThreadLimit(int threads) : outer_(std::exchange(most_threads, threads)) {}
ScopedThreadLimit::~ScopedThreadLimit() { most_threads = outer_; }

}  // namespace assay::reference
