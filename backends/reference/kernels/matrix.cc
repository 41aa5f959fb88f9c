// Linear algebra.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"
#include "assay/backends/reference/kernels/product.h"

namespace assay::reference {
namespace {

// One of the matrices in the last two axes.
template <typename T>
Matrix<T> MatrixAt(const Array& x, int64_t index, bool transposed) {
  const Matrix<T> matrix{x.as<T>().data() + index * x.dim(-2) * x.dim(-1), x.dim(-2), x.dim(-1)};
  return transposed ? matrix.Transposed() : matrix;
}

UnreadMatrix WeightAt(const Array& x, int64_t index, bool transposed) {
  const int64_t start = index * x.dim(-2) * x.dim(-1);
  return {[&x, start](int64_t at, int64_t count, double* to) { x.Read(start + at, count, to); },
          [&x, start](int64_t at, int64_t count) { x.Prefetch(start + at, count); },
          x.dim(transposed ? -1 : -2), x.dim(transposed ? -2 : -1), transposed};
}

// For each matrix of the broadcast batch, which of x's it is.
Array BatchIndices(const Array& x, const Dims& batch) {
  const Dims own = SubDims(x.dims(), 0, x.rank() - 2);
  return BroadcastTo(Array::OfInts(own, Iota(NumElements(own))), batch);
}

Array BatchedProduct(const Array& a, bool transpose_a, const Array& b, bool transpose_b) {
  RequireSameType(a, b);
  Require(a.dim(transpose_a ? -2 : -1) == b.dim(transpose_b ? -1 : -2), "cannot multiply ", a,
          " by ", b);
  const int64_t rows = a.dim(transpose_a ? -1 : -2);
  const int64_t columns = b.dim(transpose_b ? -2 : -1);
  const Dims batch =
      BroadcastDims(SubDims(a.dims(), 0, a.rank() - 2), SubDims(b.dims(), 0, b.rank() - 2));
  Array y(a.dtype(), Joined(batch, {rows, columns}));
  if (y.size() == 0) return y;
  // One matrix for the whole batch is then widened only once.
  if (a.rank() > 2 && b.rank() == 2 && !transpose_a) {
    const Array all_rows = a.Reshaped({y.size() / columns, a.dim(-1)});
    return BatchedProduct(all_rows, false, b, transpose_b).Reshaped(y.dims());
  }
  const Array from_a = BatchIndices(a, batch);
  const Array from_b = BatchIndices(b, batch);
  WithNumberType(y.dtype(), [&]<typename Number>(Number) {
    using T = Wrapping<Number>;
    for (int64_t i = 0; i < from_a.size(); ++i) {
      if (b.is_deferred()) {
        MultiplyAdd(MatrixAt<double>(a, from_a.ints()[i], transpose_a),
                    WeightAt(b, from_b.ints()[i], transpose_b),
                    &y.mutable_reals()[i * rows * columns]);
        continue;
      }
      MultiplyAdd(MatrixAt<T>(a, from_a.ints()[i], transpose_a),
                  MatrixAt<T>(b, from_b.ints()[i], transpose_b),
                  &y.mutable_as<T>()[i * rows * columns]);
    }
  });
  return y;
}

Results MatMul(const Call& call) { return MatrixProduct(call[0], call[1]); }

Results Gemm(const Call& call) {
  Array y = MatrixProduct(call[0], call.Flag("transA"), call[1], call.Flag("transB"));
  const double alpha = call.Float("alpha");
  const double beta = call.Float("beta");
  // As in BLAS, a beta of zero means that C's elements are not read.
  const Array given = call.Has(2) ? call[2] : Array(y.dtype(), Dims());
  const Array c = BroadcastTo(beta != 0 ? given : Array(y.dtype(), given.dims()), y.dims());
  if (IsFloat(y.dtype()) || (alpha == std::trunc(alpha) && beta == std::trunc(beta))) {
    return Add(Multiply(y, Array::Scalar(y.dtype(), alpha)),
               Multiply(c, Array::Scalar(y.dtype(), beta)));
  }
  for (int64_t i = 0; i < y.size(); ++i) y.SetNumber(i, alpha * y.Number(i) + beta * c.Number(i));
  return y;
}

// Gaussian elimination with partial pivoting. It overwrites the matrix.
double Determinant(std::span<double> matrix, int64_t size) {
  const auto at = [&](int64_t i, int64_t j) -> double& { return matrix[i * size + j]; };
  double determinant = 1;
  for (int64_t k = 0; k < size; ++k) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < size; ++i) {
      if (Precedes(std::fabs(at(pivot, k)), std::fabs(at(i, k)))) pivot = i;
    }
    if (at(pivot, k) == 0) return 0;
    for (int64_t j = k; j < size; ++j) std::swap(at(k, j), at(pivot, j));
    determinant *= pivot == k ? at(k, k) : -at(k, k);
    for (int64_t i = k + 1; i < size; ++i) {
      const double factor = at(i, k) / at(k, k);
      for (int64_t j = k; j < size; ++j) at(i, j) -= factor * at(k, j);
    }
  }
  return determinant;
}

Results Det(const Call& call) {
  Array x = call[0].Clone();
  const int64_t size = x.dim(-1);
  Require(x.dim(-2) == size, x, " is not square");
  Array y(x.dtype(), SubDims(x.dims(), 0, x.rank() - 2));
  for (int64_t i = 0; i < y.size(); ++i) {
    y.mutable_reals()[i] = Determinant(x.mutable_reals().subspan(i * size * size), size);
  }
  return y;
}

constexpr Kernel kMatrixKernels[] = {
    {"Det", Det},
    {"Gemm", Gemm},
    {"MatMul", MatMul},
};

}  // namespace

// A vector is a matrix of one row on the left and of one column on the right, until the end.
Array MatrixProduct(const Array& a, const Array& b) {
  const Array y = BatchedProduct(a.rank() == 1 ? a.Reshaped({1, a.size()}) : a, false,
                                 b.rank() == 1 ? b.Reshaped({b.size(), 1}) : b, false);
  Dims dims = SubDims(y.dims(), 0, y.rank() - 2);
  if (a.rank() > 1) dims.push_back(y.dim(-2));
  if (b.rank() > 1) dims.push_back(y.dim(-1));
  return y.Reshaped(dims);
}

Array MatrixProduct(const Array& a, bool transpose_a, const Array& b, bool transpose_b) {
  RequireRank(a, 2, "A");
  RequireRank(b, 2, "B");
  return BatchedProduct(a, transpose_a, b, transpose_b);
}

std::span<const Kernel> MatrixKernels() { return kMatrixKernels; }

}  // namespace assay::reference
