// The normalisations.
#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// ONNX defines a variance as E[x^2] - E[x]^2. This returns the factor of its precision that it
// loses at worst, if `x` has the shape `dims` and each variance is taken along `axes`.
double CancellationInVariance(const Operand& x, const Dims& dims, const Dims& axes,
                              double epsilon) {
  // Each element's offset is the sum of one of its set's and one from within the set.
  std::vector<int64_t> sets = {0};
  std::vector<int64_t> within = {0};
  int64_t stride = x.size();
  for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    const bool along =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - std::ssize(dims)) > 0;
    std::vector<int64_t>& offsets = along ? within : sets;
    stride /= dims[axis];
    for (const int64_t outer : std::exchange(offsets, {})) {
      for (int64_t i = 0; i < dims[axis]; ++i) offsets.push_back(outer + i * stride);
    }
  }
  const auto count = static_cast<double>(within.size());
  double worst = 0;
  for (const int64_t set : sets) {
    double mean = 0;
    double variance = epsilon;
    for (const int64_t i : within) mean += x.Real(set + i) / count;
    for (const int64_t i : within)
      variance += (x.Real(set + i) - mean) * (x.Real(set + i) - mean) / count;
    if (std::isfinite(mean * mean / variance)) worst = std::max(worst, mean * mean / variance);
  }
  return worst * (1 + std::sqrt(count) / 4);
}

struct Variances {
  double terms;
  // Without axes, each variance is that of `terms` elements in a row.
  Dims axes;
  float default_epsilon = 1e-5F;
  bool in_float32 = false;
};

ErrorBound VarianceBound(const NodeValues& values, const Variances& variances) {
  ErrorBound bound = FunctionOf(variances.terms);
  bound.has_float32_step = variances.in_float32;
  bound.takes_mean = true;
  if (variances.axes.empty()) bound.form = ErrorBound::kNormalization;
  const Operand x = values[0];
  const auto length = static_cast<int64_t>(bound.terms);
  if (!IsFloat(x.dtype()) || x.size() == 0 || x.size() % length != 0) return bound;
  const double epsilon = values.Float("epsilon", variances.default_epsilon);
  bound.of_largest = variances.axes.empty()
                         ? CancellationInVariance(x, {x.size() / length, length}, {1}, epsilon)
                         : CancellationInVariance(x, x.dims(), variances.axes, epsilon);
  const bool doubles = x.dtype() == DType::kFloat64 && !variances.in_float32;
  bound.loses_variance = bound.of_largest * (doubles ? 0x1p-53 : 0x1p-24) > 0.25;
  return bound;
}

bool StashesFloat32(const NodeValues& values) {
  return values.Int("stash_type", 1) == static_cast<int64_t>(DType::kFloat32);
}

// It takes a variance only in training, when it has further outputs.
ErrorBound BatchNormalizationBound(const NodeValues& values) {
  const bool trains =
      values.node.opset < 7 ? values.Int("is_test") == 0 : values.Int("training_mode") != 0;
  if (values.node.outputs.size() <= 1)
    return WithForm(trains ? ErrorBound::kNoFormula : ErrorBound::kStoredNormalization,
                    FunctionOf(2));
  Dims axes = {0};
  for (int axis = 2; axis < values[0].rank(); ++axis) axes.push_back(axis);
  return VarianceBound(values,
                       {.terms = values.Extent(0, 0, 1) * values.Extent(0, 2), .axes = axes});
}

ErrorBound GroupNormalizationBound(const NodeValues& values) {
  const auto groups = static_cast<double>(std::max<int64_t>(values.Int("num_groups", 1), 1));
  return VarianceBound(
      values, {.terms = values.Extent(0, 1) / groups, .in_float32 = StashesFloat32(values)});
}

ErrorBound InstanceNormalizationBound(const NodeValues& values) {
  return VarianceBound(values, {.terms = values.Extent(0, 2)});
}

ErrorBound LayerNormalizationBound(const NodeValues& values) {
  return VarianceBound(values, {.terms = values.Extent(0, values.Int("axis", -1)),
                                .in_float32 = StashesFloat32(values)});
}

ErrorBound MeanVarianceBound(const NodeValues& values) {
  return VarianceBound(values, {.terms = values.SizeOfLargestInput(),
                                .axes = values.node.Get<Dims>("axes", {0, 2, 3}),
                                .default_epsilon = 1e-18F});
}

ErrorBound RmsNormalizationBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(values.Extent(0, values.Int("axis", -1)));
  bound.has_float32_step = StashesFloat32(values);
  return WithForm(ErrorBound::kNormalization, bound);
}

ErrorBound LpNormalizationBound(const NodeValues& values) {
  return FunctionOf(values.SizeOfAxis(values.Int("axis", -1)));
}

// A window's sum is usually kept running, and the squares that have left it leave their error.
ErrorBound LrnBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(static_cast<double>(values.Int("size", 1)));
  if (!IsFloat(values[0].dtype())) return bound;
  const double largest = values[0].LargestFiniteMagnitude();
  const double share = values.Float("alpha", 1e-4F) / bound.terms * largest * largest /
                       values.Float("bias", 1) * values.Float("beta", 0.75F);
  if (std::isfinite(share))
    bound.relative += std::fabs(share) * (1 + std::sqrt(values.SizeOfAxis(1)));
  return bound;
}

constexpr OperatorRecord kNormalizationRecords[] = {
    {.op = "BatchNormalization",
     .bound = BatchNormalizationBound,
     .inputs = {.positive = 4},
     .weights = {.constants = Constants::kNormalization}},
    {.op = "GroupNormalization",
     .bound = GroupNormalizationBound,
     .weights = {.constants = Constants::kNormalization, .spread = Spread::kNormalized}},
    {.op = "InstanceNormalization",
     .bound = InstanceNormalizationBound,
     .weights = {.constants = Constants::kNormalization, .spread = Spread::kNormalized}},
    {.op = "LRN", .bound = LrnBound},
    {.op = "LayerNormalization",
     .bound = LayerNormalizationBound,
     .weights = {.constants = Constants::kNormalization, .spread = Spread::kNormalized},
     .fuzzing = {.may_change_constants = true}},
    {.op = "LpNormalization", .bound = LpNormalizationBound},
    {.op = "MeanVarianceNormalization", .bound = MeanVarianceBound},
    {.op = "RMSNormalization",
     .bound = RmsNormalizationBound,
     .weights = {.constants = Constants::kNormalization, .spread = Spread::kNormalized}},
};

}  // namespace

std::span<const OperatorRecord> NormalizationRecords() { return kNormalizationRecords; }

}  // namespace assay::operators
