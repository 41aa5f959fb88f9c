// The formulas for the normalisations. Each row has its own error, so one flat row loosens no
// other.
#include <algorithm>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/bounds/sum_error.h"
#include "assay/backends/reference/kernels/arithmetic.h"

namespace assay::reference {
namespace {

// The mean of one row, and the inverse of its standard deviation, with their errors.
struct RowMoments {
  double mean = 0;
  double mean_error = 0;
  double inverse = 0;
  // It is infinite if the variance keeps no digit, and may come out negative.
  double inverse_error = 0;
};

// On a ramp, the steps of Welford's method all round the same way. No formula foresees that, so
// this takes the steps in float32, and returns the mean and the variance.
std::pair<double, double> MomentsByWelford(std::span<const double> row) {
  float mean = 0;
  float squares = 0;
  float count = 0;
  for (const double number : row) {
    const auto x = static_cast<float>(number);
    const float step = x - mean;
    mean += step / ++count;
    squares += step * (x - mean);
  }
  return {mean, squares / count};
}

// A row of few different numbers has squared deviations that round in step, even where its squares
// add up exactly. This takes that second pass in float32, and returns the variance.
double VarianceByTwoPasses(std::span<const double> row, double mean) {
  float squares = 0;
  for (const double number : row) {
    const float deviation = static_cast<float>(number) - static_cast<float>(mean);
    squares += deviation * deviation;
  }
  return squares / static_cast<double>(row.size());
}

// ONNX defines the variance as E[x^2] - E[x]^2, so its error follows from those two sums.
RowMoments MomentsOfRow(std::span<const double> row, std::span<const double> radii,
                        const NodeRanges& node) {
  const auto count = static_cast<double>(row.size());
  const DType working = node.working_type();
  const double roundoff = Roundoff(working);
  std::vector<double> squares;
  double mean = 0;
  double mean_size = 0;
  double mean_square = 0;
  double mean_radius = 0;
  double mean_squared_radius = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    mean += row[i] / count;
    mean_size += std::fabs(row[i]) / count;
    mean_square += squares.emplace_back(row[i] * row[i]) / count;
    mean_radius += radii[i] / count;
    mean_squared_radius += radii[i] * radii[i] / count;
  }
  Require(mean_square * count <= LargestFinite(working), "a sum of squares may overflow");
  // Welford's method and a scaled sum round also where a plain sum would be exact.
  const auto error_of_mean = [&](std::span<const double> terms, double size) {
    return std::max(SumError(terms, working) / count, RandomSumError(count, size, roundoff) / 2) +
           2 * roundoff * size;
  };
  RowMoments moments;
  double lost = error_of_mean(squares, mean_square) + node.tiny();
  if (node.bound.takes_mean) {
    const double own = error_of_mean(row, mean_size);
    moments = {.mean = mean, .mean_error = own + mean_radius};
    lost += 2 * std::fabs(mean) * own + roundoff * mean * mean;
  }
  double variance = 0;
  for (const double x : row) variance += (x - moments.mean) * (x - moments.mean) / count;
  if (node.bound.takes_mean && working == DType::kFloat32) {
    const auto [its_mean, its_variance] = MomentsByWelford(row);
    moments.mean_error = std::max(moments.mean_error, mean_radius + 2 * std::fabs(its_mean - mean));
    lost = std::max({lost, 2 * std::fabs(its_variance - variance),
                     2 * std::fabs(VarianceByTwoPasses(row, mean) - variance)});
  }
  const double epsilon = node.node.Get<float>("epsilon");
  const double moved = std::sqrt(mean_squared_radius);
  const double least = std::pow(std::max(std::sqrt(variance) - moved, 0.0), 2) - lost + epsilon;
  moments.inverse = 1 / std::sqrt(variance + epsilon);
  // The inverse is convex, so it rises by more than it falls.
  moments.inverse_error =
      least > 0 ? (1 + operators::kLibraryError * roundoff) / std::sqrt(least) - moments.inverse
                : HUGE_VAL;
  if (moved * moved > variance) {
    const double most = std::pow(std::sqrt(variance) + moved, 2) + lost + epsilon;
    moments.inverse_error = std::max(moments.inverse_error, moments.inverse - 1 / std::sqrt(most));
  }
  return moments;
}

// Returns a property of a scale or a shift, for each element of the result.
Array ForEachElement(const Array& parameter, const NodeRanges& node) {
  const Array& result = node.result();
  // The others have one for each channel, or for each group of channels.
  if (node.node.Has("axis")) return BroadcastTo(parameter.As(result.dtype()), result.dims());
  const int64_t count = parameter.size();
  const Dims grouped = {result.dim(0), count, result.size() / result.dim(0) / count};
  return BroadcastTo(parameter.As(result.dtype()).Reshaped({count, 1}), grouped)
      .Reshaped(result.dims());
}

void RequireFiniteInputs(const NodeRanges& node) {
  Require(node.result().size() > 0, "there are no elements");
  for (const std::optional<Range>& input : node.inputs)
    Require(!input || IsFinite(*input), "an input is not finite");
}

}  // namespace

Ranges NormalizationRanges(const NodeRanges& node) {
  RequireFiniteInputs(node);
  const auto stash = node.node.Get<int64_t>("stash_type", 1);
  Require(Bits(DTypeFromOnnx(stash)) >= 32, "the variance is taken in 16 bits");
  const Array& result = node.result();
  const Array none(result.dtype(), result.dims());
  const Array input_radius = RadiusOf(node[0]);
  const Array scale = ForEachElement(MagnitudeOf(node[1]), node);
  const Array scale_radius = ForEachElement(RadiusOf(node[1]), node);
  const Array shift = node.Has(2) ? ForEachElement(MagnitudeOf(node[2]), node) : none;
  Array radius = node.Has(2) ? ForEachElement(RadiusOf(node[2]), node).Clone() : none.Clone();

  const double roundoff = node.working_roundoff();
  const DType input_type = HeldIn(node[0].dtype(), node.arithmetic);
  // The normalised number and its product with the scale may each be rounded to their types.
  const double of_steps = Roundoff(input_type) + Roundoff(node.held_type()) + 2 * roundoff;
  const auto length = static_cast<int64_t>(node.bound.terms);
  Array mean_radius(result.dtype(), {result.size() / length});
  Array inverse_radius = mean_radius.Clone();
  const auto x = node[0].exact.reals();
  const auto x_radii = input_radius.reals();
  const auto radii = radius.mutable_reals();
  for (int64_t start = 0; start < result.size(); start += length) {
    const RowMoments row =
        MomentsOfRow(x.subspan(start, length), x_radii.subspan(start, length), node);
    mean_radius.mutable_reals()[start / length] = row.mean_error;
    inverse_radius.mutable_reals()[start / length] = row.inverse_error;
    for (int64_t i = start; i < start + length; ++i) {
      const double deviation = std::fabs(x[i] - row.mean);
      const double moved =
          x_radii[i] + row.mean_error + 2 * roundoff * (std::fabs(x[i]) + std::fabs(row.mean));
      const double size = deviation * row.inverse;
      const double error = moved * row.inverse + (deviation + moved) * row.inverse_error;
      radii[i] += (error + of_steps * size) * scale.reals()[i] + size * scale_radius.reals()[i] +
                  2 * roundoff * shift.reals()[i] + node.tiny();
      if (Bits(input_type) == 16)
        radii[i] += DecodeFloat(input_type, 1) / 2 * (1 + scale.reals()[i]);
    }
  }
  Ranges ranges(node.exact.size());
  ranges[0] = Around(result, radius);
  for (size_t i = 1; i < ranges.size(); ++i) {
    const Array& exact = node.exact[i].array();
    ranges[i] = Around(exact, (i == 1 ? mean_radius : inverse_radius).Reshaped(exact.dims()));
  }
  return ranges;
}

// A backend usually turns the four parameters into one factor and one shift.
Ranges StoredNormalizationRanges(const NodeRanges& node) {
  RequireFiniteInputs(node);
  Require(node.result().rank() >= 2 && node[1].exact.rank() == 1, "the channels are unusual");
  const DType dtype = DType::kFloat64;
  const double epsilon = node.node.Get<float>("epsilon");
  const auto factor_at = [&](const Array& scale, const Array& variance) {
    return ForEachElement(
        Zip<double>(scale.As(dtype), variance.As(dtype), dtype,
                    [&](double s, double v) { return std::fabs(s) / std::sqrt(v + epsilon); }),
        node);
  };
  const Array factor = factor_at(node[1].exact, node[4].exact);
  const Array largest = factor_at(MagnitudeOf(node[1]), node[4].low);
  Require(IsFinite(Range(largest)), "a variance is not positive");
  const Array mean = ForEachElement(MagnitudeOf(node[3]), node);
  const Array shift = ForEachElement(MagnitudeOf(node[2]), node);
  const Array sizes = Add(MagnitudeOf(node[0]), mean);
  const Array moved = Add(RadiusOf(node[0]), ForEachElement(RadiusOf(node[3]), node));
  Array radius = ForEachElement(RadiusOf(node[2]), node).Clone();
  const double share = 2 * node.narrow_roundoff() + 12 * node.working_roundoff();
  const auto radii = radius.mutable_reals();
  for (size_t i = 0; i < radii.size(); ++i) {
    const double most = largest.reals()[i];
    radii[i] += moved.reals()[i] * most + sizes.reals()[i] * (most - factor.reals()[i]) +
                share * (sizes.reals()[i] * most + shift.reals()[i]) + node.tiny();
  }
  return {Around(node.result(), radius)};
}

}  // namespace assay::reference
