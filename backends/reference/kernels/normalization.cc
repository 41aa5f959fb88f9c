// Normalisations. Several have function bodies, but those take the variance as a difference of two
// means, which cancels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// The operands of one normalisation may differ in type, so all is computed as this.
Array Real(const Array& x) { return x.As(DType::kFloat64); }

// Keeps the axes, with size 1.
Array MeanOver(const Array& x, const Ints& axes) {
  return Rows(x, axes).Reduce<double>(x.dtype(), true, [](std::span<const double> row) {
    return std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
  });
}

struct Moments {
  Moments(const Array& x, const Ints& axes)
      : mean(MeanOver(x, axes)),
        deviation(Subtract(x, mean)),
        variance(MeanOver(Multiply(deviation, deviation), axes)) {}

  Array mean;
  Array deviation;
  Array variance;
};

Array InverseStdDev(const Call& call, const Array& variance) {
  const double epsilon = call.Float("epsilon");
  return Map<double>(variance, variance.dtype(),
                     [&](double v) { return 1 / std::sqrt(v + epsilon); });
}

Array Standardize(const Call& call, const Array& x, const Ints& axes) {
  const Moments moments(x, axes);
  return Multiply(moments.deviation, InverseStdDev(call, moments.variance));
}

// An input with one number for each channel of x, ready to be broadcast.
Array PerChannel(const Call& call, size_t input, const Array& x) {
  RequireDims(call[input], {x.dim(1)}, "a per-channel input");
  return AlignedAt(Real(call[input]), 1, x.rank());
}

Array ScaleChannels(const Call& call, const Array& x) {
  return Add(Multiply(x, PerChannel(call, 1, x)), PerChannel(call, 2, x));
}

bool IsTraining(const Call& call) {
  if (call.opset() >= 14) return call.Flag("training_mode");
  if (call.opset() < 7) return !call.Flag("is_test");
  return call.node().has_output(1);
}

Results BatchNormalization(const Call& call) {
  // A vector is a batch with one channel. Without `spatial`, each activation is a channel.
  Array x = Real(call[0]);
  const bool per_activation = call.Int("spatial", 1) == 0 && call[1].rank() > 1;
  if (x.rank() == 1 || per_activation) {
    x = x.Reshaped({x.dim(0), NumElements(SubDims(x.dims(), 1))});
  }
  const auto parameter = [&](size_t input) {
    Require(call[input].size() == x.dim(1), call[input], " does not fit the channels of ", call[0]);
    return AlignedAt(Real(call[input]).Reshaped({x.dim(1)}), 1, x.rank());
  };
  const auto normalize = [&](const Array& mean, const Array& variance) {
    const Array factor = Multiply(InverseStdDev(call, variance), parameter(1));
    const Array y = Add(Multiply(Subtract(x, mean), factor), parameter(2));
    return y.Reshaped(call[0].dims()).As(call[0].dtype());
  };
  if (!IsTraining(call)) return normalize(parameter(3), parameter(4));

  const Moments batch(x, Joined({0}, Iota(x.rank() - 2, 2)));
  const double momentum = call.Float("momentum");
  const auto as_input = [&](const Array& statistic, size_t input) {
    return statistic.Reshaped(call[input].dims()).As(call[input].dtype());
  };
  const auto running = [&](const Array& current, size_t input) {
    const auto blend = [&](double old, double now) {
      return old * momentum + now * (1 - momentum);
    };
    return as_input(Zip<double>(parameter(input), current.Reshaped(parameter(input).dims()),
                                DType::kFloat64, blend),
                    input);
  };
  return {normalize(batch.mean, batch.variance), running(batch.mean, 3), running(batch.variance, 4),
          as_input(batch.mean, 3), as_input(batch.variance, 4)};
}

Results InstanceNormalization(const Call& call) {
  const Array x = Real(call[0]);
  Require(x.rank() >= 2, x, " has no channels");
  return ScaleChannels(call, Standardize(call, x, Iota(x.rank() - 2, 2))).As(call[0].dtype());
}

// The scale and the bias are for each group in opset 18, and for each channel from opset 21.
Results GroupNormalization(const Call& call) {
  const Array x = Real(call[0]);
  const int64_t groups = call.Int("num_groups");
  Require(groups > 0 && x.dim(1) % groups == 0, "num_groups does not divide the channels of ", x);
  const Dims grouped = {x.dim(0), groups, NumElements(SubDims(x.dims(), 1)) / groups};
  const Array y = Standardize(call, x.Reshaped(grouped), {2});
  return ScaleChannels(call, call.opset() < 21 ? y : y.Reshaped(x.dims()))
      .Reshaped(x.dims())
      .As(call[0].dtype());
}

Ints TrailingAxes(const Call& call) {
  const int axis = Axis(call.Int("axis"), call[0].rank());
  return Iota(call[0].rank() - axis, axis);
}

Results LayerNormalization(const Call& call) {
  const Moments moments(Real(call[0]), TrailingAxes(call));
  const Array inverse = InverseStdDev(call, moments.variance);
  Array y = Multiply(moments.deviation, inverse);
  y = Multiply(y, BroadcastTo(Real(call[1]), y.dims()));
  if (call.Has(2)) y = Add(y, BroadcastTo(Real(call[2]), y.dims()));
  const DType stash = call.ElementType("stash_type");
  return {y.As(call[0].dtype()), moments.mean.As(stash), inverse.As(stash)};
}

Results RmsNormalization(const Call& call) {
  const Array x = Real(call[0]);
  const Array y = Multiply(x, InverseStdDev(call, MeanOver(Multiply(x, x), TrailingAxes(call))));
  return Multiply(y, BroadcastTo(Real(call[1]), y.dims())).As(call[1].dtype());
}

// The function body has the epsilon and the formula does not, so a backend may follow either.
Results MeanVarianceNormalization(const Call& call) {
  const Ints axes = Axes(call.IntList("axes"), call[0].rank());
  const Moments moments(call[0], axes.empty() ? Iota(call[0].rank()) : axes);
  const double epsilon = call.Draw() < 0 ? 0 : 1e-9;
  return Zip<double>(
      moments.deviation, moments.variance, call[0].dtype(),
      [&](double x, double variance) { return x / (std::sqrt(variance) + epsilon); });
}

Results LpNormalization(const Call& call) {
  const int64_t p = call.Int("p");
  Require(p == 1 || p == 2, "p is ", p, " instead of 1 or 2");
  const Rows rows(call[0], {Axis(call.Int("axis"), call[0].rank())});
  return rows.Transform<double>([&](std::span<double> row) {
    double norm = 0;
    for (const double x : row) norm = p == 1 ? norm + std::fabs(x) : std::hypot(norm, x);
    for (double& x : row) x = norm == 0 ? 0 : x / norm;
  });
}

Results Lrn(const Call& call) {
  const int64_t size = call.Int("size");
  Require(size > 0, "size is not positive");
  const double alpha = call.Float("alpha") / static_cast<double>(size);
  const double beta = call.Float("beta");
  const double bias = call.Float("bias");
  return Rows(call[0], {Axis(1, call[0].rank())}).Transform<double>([&](std::span<double> row) {
    const std::vector<double> x(row.begin(), row.end());
    for (int64_t c = 0; c < std::ssize(x); ++c) {
      const int64_t last = std::min<int64_t>(std::ssize(x) - 1, c + size / 2);
      double sum = 0;
      for (int64_t i = std::max<int64_t>(0, c - (size - 1) / 2); i <= last; ++i) sum += x[i] * x[i];
      row[c] = x[c] / std::pow(bias + alpha * sum, beta);
    }
  });
}

constexpr Kernel kNormalizationKernels[] = {
    {"BatchNormalization", BatchNormalization},
    {"GroupNormalization", GroupNormalization},
    {"InstanceNormalization", InstanceNormalization},
    {"LRN", Lrn},
    {"LayerNormalization", LayerNormalization},
    {"LpNormalization", LpNormalization},
    {"MeanVarianceNormalization", MeanVarianceNormalization},
    {"RMSNormalization", RmsNormalization},
};

}  // namespace

std::span<const Kernel> NormalizationKernels() { return kNormalizationKernels; }

}  // namespace assay::reference
