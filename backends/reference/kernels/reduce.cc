// Reductions, running totals, and the softmax family.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// With noop_with_empty_axes each row is one element, so ReduceL1 still takes its absolute value.
Rows RowsToReduce(const Call& call) {
  const Array& x = call[0];
  const Ints axes = Axes(call.AttributeOrInput("axes", 1).value_or(Ints()), x.rank());
  return {x, axes.empty() && !call.Flag("noop_with_empty_axes") ? Iota(x.rank()) : axes};
}

// Starts from `start`, and takes in each element with total = step(total, element).
template <typename Step>
Array Fold(const Call& call, long double start, const Step& step) {
  const Rows rows = RowsToReduce(call);
  const Array first = Array::Scalar(rows.dtype(), start);
  return WithNumberType(rows.dtype(), [&]<typename T>(T) {
    return rows.Reduce<T>(rows.dtype(), call.Flag("keepdims"), [&](std::span<const T> row) {
      return std::accumulate(row.begin(), row.end(), first.as<T>()[0], step);
    });
  });
}

// For the reductions whose result is a fraction. An integer type gets it truncated.
Array ReduceToFraction(const Call& call, long double (*reduce)(std::span<const long double>)) {
  const Rows rows = RowsToReduce(call);
  Array y(rows.dtype(), rows.ReducedDims(call.Flag("keepdims")));
  std::vector<long double> numbers;
  for (int64_t i = 0; i < rows.count(); ++i) {
    WithNumberType(rows.dtype(), [&]<typename T>(T) {
      numbers.assign(rows.row<T>(i).begin(), rows.row<T>(i).end());
    });
    y.SetNumber(i, reduce(numbers));
  }
  return y;
}

long double Sum(std::span<const long double> row) {
  return std::accumulate(row.begin(), row.end(), 0.0L);
}

Results ReduceSum(const Call& call) { return Fold(call, 0, kPlus); }
Results ReduceProd(const Call& call) { return Fold(call, 1, kTimes); }
Results ReduceMax(const Call& call) { return Fold(call, Lowest(call[0].dtype()), kMax); }
Results ReduceMin(const Call& call) { return Fold(call, Highest(call[0].dtype()), kMin); }

Results ReduceL1(const Call& call) {
  return Fold(call, 0, [](auto total, auto x) { return kPlus(total, kAbs(x)); });
}

Results ReduceSumSquare(const Call& call) {
  return Fold(call, 0, [](auto total, auto x) { return kPlus(total, kTimes(x, x)); });
}

Results ReduceMean(const Call& call) {
  return ReduceToFraction(call, [](auto row) { return Sum(row) / row.size(); });
}

Results ReduceL2(const Call& call) {
  return ReduceToFraction(call, [](auto row) {
    return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0L));
  });
}

Results ReduceLogSum(const Call& call) {
  return ReduceToFraction(call, [](auto row) { return std::log(Sum(row)); });
}

Results ReduceLogSumExp(const Call& call) {
  return ReduceToFraction(call, [](auto row) {
    const long double top = std::accumulate(row.begin(), row.end(), Lowest(DType::kFloat64), kMax);
    if (std::isinf(top)) return top;
    long double sum = 0;
    for (const long double x : row) sum += std::exp(x - top);
    return top + std::log(sum);
  });
}

template <typename Step>
Array Cumulate(const Call& call, int start, const Step& step) {
  const Rows rows(call[0], {Axis(call[1].OnlyInt(), call[0].rank())});
  const bool exclusive = call.Flag("exclusive");
  const bool reverse = call.Flag("reverse");
  return WithNumberType(rows.dtype(), [&]<typename T>(T) {
    return rows.Transform<T>([&](std::span<T> row) {
      T total = start;
      for (size_t i = 0; i < row.size(); ++i) {
        T& element = row[reverse ? row.size() - 1 - i : i];
        const T before = total;
        total = step(total, element);
        element = exclusive ? before : total;
      }
    });
  });
}

Results CumSum(const Call& call) { return Cumulate(call, 0, kPlus); }
Results CumProd(const Call& call) { return Cumulate(call, 1, kTimes); }

// Before opset 13, these work on all the axes from `axis` on, as one.
Rows SoftmaxRows(const Call& call) {
  const int rank = call[0].rank();
  const int axis = Axis(call.Int("axis"), rank);
  return {call[0], Iota(call.opset() < 13 ? rank - axis : 1, axis)};
}

// Subtracts the largest element, so that nothing overflows, and returns the sum of exponentials.
double ShiftAndSumExp(std::span<double> row) {
  const double top = std::accumulate(row.begin(), row.end(), -kInfinity, kMax);
  double sum = 0;
  for (double& x : row) sum += std::exp(x -= top);
  return sum;
}

Results Softmax(const Call& call) { return SoftmaxRows(call).Transform<double>(SoftmaxInPlace); }

Results LogSoftmax(const Call& call) {
  return SoftmaxRows(call).Transform<double>(LogSoftmaxInPlace);
}

Results Hardmax(const Call& call) {
  return SoftmaxRows(call).Transform<double>([](std::span<double> row) {
    const auto top = std::ranges::max_element(row, Precedes<double>);
    std::ranges::fill(row, 0);
    *top = 1;
  });
}

constexpr Kernel kReduceKernels[] = {
    {"CumProd", CumProd},           {"CumSum", CumSum},
    {"Hardmax", Hardmax},           {"LogSoftmax", LogSoftmax},
    {"ReduceL1", ReduceL1},         {"ReduceL2", ReduceL2},
    {"ReduceLogSum", ReduceLogSum}, {"ReduceLogSumExp", ReduceLogSumExp},
    {"ReduceMax", ReduceMax},       {"ReduceMean", ReduceMean},
    {"ReduceMin", ReduceMin},       {"ReduceProd", ReduceProd},
    {"ReduceSum", ReduceSum},       {"ReduceSumSquare", ReduceSumSquare},
    {"Softmax", Softmax},
};

}  // namespace

void LogSoftmaxInPlace(std::span<double> row) {
  const double log_sum = std::log(ShiftAndSumExp(row));
  for (double& x : row) x -= log_sum;
}

void SoftmaxInPlace(std::span<double> row) {
  const double sum = ShiftAndSumExp(row);
  for (double& x : row) x = std::exp(x) / sum;
}

std::span<const Kernel> ReduceKernels() { return kReduceKernels; }

}  // namespace assay::reference
