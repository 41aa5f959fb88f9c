// The formula for matrix products and convolutions.
#include <algorithm>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/bounds/sum_error.h"
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// Errors that are spread evenly have a deviation of 0.58 radii, so this is seven deviations.
constexpr double kRadiiOfChance = 4;
// A tile of Winograd's algorithm has at most six results along an axis.
constexpr int64_t kTileReach = 5;
constexpr double kShareOfImage = 1.0 / 16;

double CommonUnitOf(const Array& x) {
  constexpr int64_t kChunk = 4096;
  std::vector<double> chunk(std::min(kChunk, x.size()));
  double unit = HUGE_VAL;
  for (int64_t start = 0; start < x.size(); start += kChunk) {
    chunk.resize(std::min(kChunk, x.size() - start));
    x.Read(start, std::ssize(chunk), chunk.data());
    unit = std::min(unit, CommonUnit(chunk));
  }
  return unit;
}

// Sums the node's products of other factors, without its bias and its own scale.
class ProductSums {
 public:
  explicit ProductSums(const NodeRanges& node)
      : node_(node.node), factors_(node.node.op == "Einsum" ? node.inputs.size() : 2) {
    node_.inputs.resize(factors_);
    if (node_.Has("alpha")) scale_ = std::fabs(node_.Get<float>("alpha"));
    if (node_.Has("alpha")) node_.attributes["alpha"] = 1.0F;
  }

  size_t factors() const { return factors_; }
  double scale() const { return scale_; }

  Array Of(const Arrays& factors) const {
    return RunUnrounded(node_, {factors.begin(), factors.end()})[0].array();
  }
  Array With(Arrays factors, size_t index, const Array& factor) const {
    factors[index] = factor;
    return Of(factors);
  }

 private:
  Node node_;
  size_t factors_;
  double scale_ = 1;
};

// Returns a property of the bias, for each result.
Array ForEachResult(const Array& of_bias, const NodeRanges& node) {
  const Array& result = node.result();
  if (!node.node.Has("beta"))
    return BroadcastTo(AlignedAt(of_bias, 1, result.rank()), result.dims());
  const double beta = std::fabs(node.node.Get<float>("beta"));
  return BroadcastTo(Multiply(of_bias, Array::Scalar(of_bias.dtype(), beta)), result.dims());
}

// In a flat part of an image, all the pixels under a window have the same error. So each window's
// squared weights count for at least the square of their sum.
Array SquaredWindows(const Array& weights) {
  return Rows(weights, Iota(weights.rank() - 2, 2)).Transform<double>([](std::span<double> window) {
    double sum = 0;
    double squares = 0;
    for (const double weight : window) {
      sum += weight;
      squares += weight * weight;
    }
    const double gain = squares > 0 ? std::max(sum * sum / squares, 1.0) : 0;
    for (double& weight : window) weight *= weight * gain;
  });
}

// Returns the largest share of its size by which an element may be off.
double LargestShare(const Array& radius, const Array& magnitude, double tiny) {
  double share = 0;
  const auto radii = radius.reals();
  const auto sizes = magnitude.reals();
  for (size_t i = 0; i < radii.size(); ++i) {
    if (radii[i] > tiny * 0x1p-20) share = std::max(share, radii[i] / sizes[i]);
  }
  return share;
}

// Returns the share of its size by which every element may be off.
double SmallestShare(const Array& radius, const Array& magnitude) {
  double share = 1;
  const auto radii = radius.reals();
  const auto sizes = magnitude.reals();
  for (size_t i = 0; i < radii.size(); ++i) {
    if (sizes[i] > 0) share = std::min(share, radii[i] / sizes[i]);
  }
  return share;
}

// Returns how far the errors of one factor can move each sum. They add up by chance, but they may
// also all be positive, or all enlarge their elements.
Array ErrorFromFactor(const NodeRanges& node, const ProductSums& sums, const Arrays& magnitudes,
                      const Array& totals, size_t index, const Array& radius) {
  Arrays exact;
  Arrays squares;
  for (size_t i = 0; i < sums.factors(); ++i) {
    exact.push_back(node[i].exact);
    const bool has_windows = i == 1 && index == 0 && node.node.op.starts_with("Conv");
    squares.push_back(has_windows ? SquaredWindows(exact[i]) : magnitudes[i].Squared());
  }
  const Array outward = Zip<double>(radius, exact[index], radius.dtype(),
                                    [](double size, double x) { return std::copysign(size, x); });
  Array error = sums.With(squares, index, radius.Squared());
  const Array all_up = sums.With(exact, index, radius);
  const Array all_out =
      outward.stored() == radius.stored() ? all_up : sums.With(exact, index, outward);
  const auto errors = error.mutable_reals();
  const auto ups = all_up.reals();
  const auto outs = all_out.reals();
  const auto sizes = totals.reals();
  const double share = SmallestShare(radius, magnitudes[index]);
  bool is_below_worst = true;
  for (size_t i = 0; i < errors.size(); ++i) {
    errors[i] =
        kRadiiOfChance * std::sqrt(errors[i]) + std::max(std::fabs(ups[i]), std::fabs(outs[i]));
    is_below_worst &= errors[i] <= share * sizes[i];
  }
  // In long sums chance stays far below the worst case, which then needs no product.
  if (is_below_worst) return error;
  const Array worst = sums.With(magnitudes, index, radius);
  std::ranges::transform(errors, worst.reals(), errors.begin(),
                         [](double a, double b) { return std::fmin(a, b); });
  return error;
}

// Returns the share of its size that a backend may lose of each element of the first factor. What
// it loses of a constant factor acts in the same way.
double ShareLostOfFactor(const NodeRanges& node, size_t factors) {
  const int bits = node.arithmetic.product_bits;
  const double truncated = std::ldexp(static_cast<double>(factors), -bits);
  double share = bits > 0 && truncated > 2 * Epsilon(node.held_type()) ? truncated : 0;
  // A compiler may fold a scale into the weights, or multiply three factors in two steps.
  if (node.may_be_merged || factors > 2) share += Roundoff(node.held_type()) / 2;
  // The scaled weights and their product then round anew, and the scale's own bound is too fine to
  // hold that.
  const bool is_narrowed =
      node.result().dtype() == DType::kFloat32 && node.held_type() == node.arithmetic.products_in;
  if (node.may_be_merged && is_narrowed) share += 2 * Roundoff(node.held_type());
  return share;
}

// Returns the share of the elements that equal their neighbour, on the axis where most do.
double ShareOfRepeats(const Array& x) {
  constexpr int64_t kMostSamples = 2048;
  const int64_t step = x.size() / kMostSamples * 2 + 1;
  double share = 0;
  const Ints strides = StridesOf(x.dims());
  for (int axis = 0; axis < x.rank(); ++axis) {
    double repeats = 0;
    double samples = 0;
    for (int64_t i = 0; x.dim(axis) > 1 && i + strides[axis] < x.size(); i += step) {
      const long double number = x.Number(i);
      samples += number != 0 ? 1 : 0;
      repeats += number != 0 && number == x.Number(i + strides[axis]) ? 1 : 0;
    }
    share = std::max(share, repeats / std::max(samples, 1.0));
  }
  return share;
}

// Returns the largest element near each one, on all but the batch and channel axes. A Fourier
// transform spreads a little of each element over the whole image.
Array LargestNearby(Array x) {
  x = Rows(x, Iota(x.rank() - 2, 2)).Transform<double>([](std::span<double> image) {
    const double least = std::ranges::max(image) * kShareOfImage;
    for (double& number : image) number = std::max(number, least);
  });
  for (int axis = 2; axis < x.rank(); ++axis) {
    std::vector<double> own;
    x = Rows(x, {axis}).Transform<double>([&](std::span<double> row) {
      own.assign(row.begin(), row.end());
      for (int64_t i = 0; i < std::ssize(own); ++i) {
        row[i] = *std::max_element(own.begin() + std::max<int64_t>(i - kTileReach, 0),
                                   own.begin() + std::min(i + kTileReach + 1, std::ssize(own)));
      }
    });
  }
  return x;
}

}  // namespace

Ranges ProductRanges(const NodeRanges& node) {
  const ProductSums sums(node);
  const DType dtype = node.result().dtype();
  const double roundoff = node.working_roundoff();
  const double terms = node.bound.terms;
  // A large weight that is not finite shows in the totals, which saves reading it once more.
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Require(!node.Has(i) || (i < sums.factors() && node[i].low.is_deferred()) || IsFinite(node[i]),
            "a factor is not finite");
  }
  Arrays magnitudes;
  // Runs of equal terms round in step also where they cancel in the end.
  double alike = 1;
  double unit = sums.scale() == 1 ? 1 : 0;
  for (size_t i = 0; i < sums.factors(); ++i) {
    magnitudes.push_back(MagnitudeOf(node[i]));
    alike *= std::sqrt(ShareOfRepeats(node[i].exact));
    unit = node[i].is_point() && unit > 0 ? unit * CommonUnitOf(node[i].exact) : 0;
  }
  const Array totals = sums.Of(magnitudes);
  const double largest = operators::Operand(totals.stored()).Magnitude();
  Require(largest * std::max(sums.scale(), 1.0) <= LargestFinite(node.working_type()),
          "a partial sum may overflow");

  Array from_factors(dtype, totals.dims());
  for (size_t i = 0; i < sums.factors(); ++i) {
    const double lost = i == 0 ? ShareLostOfFactor(node, sums.factors()) : 0;
    // A long sum is often split, and its few parts are rounded to 16 bits. That does about as
    // much as rounding each term.
    const bool may_split = i == 0 && !SumsAreExact(unit, largest, node.held_type());
    const double least = may_split ? node.narrow_roundoff() / 2 : 0;
    if (node[i].is_point() && lost + least == 0) continue;
    const Array radius = Zip<double>(
        RadiusOf(node[i]), magnitudes[i], dtype,
        [&](double own, double size) { return std::max(own, least * size) + lost * size; });
    const double share = LargestShare(radius, magnitudes[i], node.tiny());
    from_factors =
        Add(from_factors, share <= 4 * roundoff
                              ? Multiply(totals, Array::Scalar(dtype, share))
                              : ErrorFromFactor(node, sums, magnitudes, totals, i, radius));
  }

  const bool has_bias = node.Has(sums.factors());
  const Array none(dtype, totals.dims());
  const Array bias = has_bias ? ForEachResult(MagnitudeOf(node[2]), node) : none;
  Array radius = has_bias ? ForEachResult(RadiusOf(node[2]), node).Clone() : none.Clone();
  if (has_bias) {
    const bool is_plain = node[2].is_point() && node.node.Get<float>("beta", 1) == 1;
    unit = is_plain ? std::min(unit, CommonUnit(node[2].exact.reals())) : 0;
  }
  const double of_neighbours = node.bound.of_neighbours * std::min(roundoff, 0x1p-24);
  const Array nearby = of_neighbours > 0 ? LargestNearby(totals) : none;
  // The sum may be rounded to its type before it is scaled and the bias is added.
  const double of_steps =
      node.narrow_roundoff() * ((has_bias ? 1 : 0) + (sums.scale() == 1 ? 0 : 2));
  const DType working = node.working_type();
  const double underflow = (terms + 1) * node.tiny();
  const auto results = node.result().reals();
  const auto biases = bias.reals();
  const auto radii = radius.mutable_reals();
  for (size_t i = 0; i < radii.size(); ++i) {
    const double size = std::fabs(results[i]);
    const double total = sums.scale() * totals.reals()[i] + biases[i];
    radii[i] += sums.scale() * from_factors.reals()[i] + of_neighbours * nearby.reals()[i] +
                of_steps * (size + biases[i]);
    if (SumsAreExact(unit, total, working)) continue;
    const double peak = (total + size) / 2;
    radii[i] += std::max(RandomSumError(terms + 1, peak, roundoff),
                         LargestErrorInStep(terms, std::max(size, alike * peak), roundoff)) +
                2 * roundoff * total + underflow;
  }
  return {Around(node.result(), radius)};
}

}  // namespace assay::reference
