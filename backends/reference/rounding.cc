#include "assay/backends/reference/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "assay/backends/reference/input_loss.h"
#include "assay/backends/reference/operands.h"
#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

// Samples come in fours: two draws, and then the same two with the other sign, so that both sides
// of a tie are soon seen. The first four round everything or nothing, and later ones choose by
// node.
constexpr int kGroup = 4;
// This one adds no noise. It is the plain implementation, in which near numbers become equal.
constexpr int kPlainSample = 4;

uint64_t SeedOf(int sample) { return DeriveSeed(sample / kGroup * 2 + sample % 2, "rounding"); }
double SignOf(int sample) { return sample % kGroup < 2 ? 1 : -1; }
// The errors of one node can all lean one way, and then do not average out.
bool Leans(int sample) { return sample / kGroup % 4 == 2; }

// An input's hidden digits may be far smaller than half a place. Beside a jump, such as that of a
// remainder, only those show that side.
double ShareOfHiddenDigits(int sample) {
  const int group = sample / kGroup;
  return group == 7 ? 0.25 : group == 11 ? 0.05 : 1;
}

bool IsComputed(const Datum& datum) {
  return datum.is_array() && IsComputingType(datum.array().dtype());
}

// From half a size to all of it, either way.
double DrawFrom(Rng& rng) {
  const double draw = rng.Uniform(-1, 1);
  return std::copysign(0.5 + std::fabs(draw) / 2, draw);
}

// Drawing for each element would take most of a run's time. Each block of elements reads these from
// a random place instead.
constexpr int kBlock = 128;
constexpr int kPlaces = 4096;

const float* StockOfDraws() {
  static const auto kStock = [] {
    std::array<float, kPlaces + kBlock> stock{};
    Rng rng(0);
    // In pairs of either sign, so that the stock has no lean of its own.
    for (size_t i = 0; i < stock.size(); ++i)
      stock[i] = i % 2 == 0 ? static_cast<float>(DrawFrom(rng)) : -stock[i - 1];
    for (int i = kPlaces + kBlock - 1; i > 0; --i) std::swap(stock[i], stock[rng.Int(0, i)]);
    return stock;
  }();
  return kStock.data();
}

// The roots of sums whose terms have each lost what would be subnormal in float32.
Array WithUnderflow(const Array& roots, const operators::ErrorBound& bound) {
  const double lost = bound.terms * SmallestNormal(DType::kFloat32);
  const double unaffected = std::pow(lost / Roundoff(DType::kFloat32), 1 / bound.root);
  Array result = roots.Clone();
  for (double& root : result.mutable_reals()) {
    if (root < unaffected)
      root = std::pow(std::max(std::pow(root, bound.root) - lost, 0.0), 1 / bound.root);
  }
  return result;
}

void Saturate(double largest, std::span<double> numbers) {
  for (double& number : numbers)
    number = std::isnan(number) ? 0 : std::clamp(number, -largest, largest);
}

bool AnyInexact(std::span<const Datum> data) { return std::ranges::any_of(data, &Datum::inexact); }

}  // namespace

Rounding::Rounding(int sample, const Arithmetic& arithmetic, const InexactInputs& inexact,
                   OpenResults& open)
    : arithmetic_(arithmetic),
      within_products_(WithinProducts(arithmetic)),
      inexact_(inexact),
      open_(open),
      sample_(sample),
      rng_(SeedOf(sample)) {}

DType Rounding::HeldIn(DType dtype) const {
  const bool in_product = running_.back().bound.has_matrix_product;
  return reference::HeldIn(dtype, in_product ? within_products_ : arithmetic_);
}

double Rounding::WorkingRoundoff(DType dtype, const ErrorBound& bound) const {
  return Roundoff(WorkingType(dtype, bound, arithmetic_));
}

double Rounding::Draw() {
  return sample_ == kPlainSample ? 0 : SignOf(sample_) * DrawFrom(running_.back().rng);
}

void Rounding::AddNoise(const Array& array, const Noise& noise, Rng rng,
                        std::span<double> result) const {
  const std::span<const double> numbers = array.reals();
  // The three sizes are copied, since the compiler cannot know that `result` is not they.
  const double relative = SignOf(sample_) * noise.relative;
  const double at_zero = SignOf(sample_) * noise.even_at_zero;
  const double elsewhere = SignOf(sample_) * noise.absolute + at_zero;
  const SimpleNumbers simple(HeldIn(array.dtype()));
  float leaning[kBlock];
  if (Leans(sample_)) std::ranges::fill(leaning, static_cast<float>(DrawFrom(rng)));
  for (size_t start = 0; start < numbers.size(); start += kBlock) {
    const float* draws = Leans(sample_) ? leaning : StockOfDraws() + rng.Next() % kPlaces;
    const size_t count = std::min<size_t>(kBlock, numbers.size() - start);
    double block[kBlock];
    std::copy_n(&numbers[start], count, block);
    for (size_t i = 0; i < count; ++i) {
      const double number = block[i];
      // An infinity stays one.
      const double size = std::min(std::fabs(number), std::numeric_limits<double>::max());
      result[start + i] =
          number + draws[i] * (relative * size + (number == 0 ? at_zero : elsewhere));
    }
    if (noise.never_negative) {
      for (double& number : result.subspan(start, count)) number = std::max(number, 0.0);
    }
    if (!noise.spares_simple) continue;
    for (size_t i = 0; i < count; ++i) {
      if (simple.Has(block[i])) result[start + i] = block[i];
    }
  }
}

Array Rounding::Disturbed(const Array& array, const Noise& noise, bool rounds, bool in_place) {
  const Rng rng(running_.back().rng.Next());
  const bool noisy = sample_ != kPlainSample && (noise.relative > 0 || noise.absolute > 0);
  if (!noisy && !rounds) return array;
  Array result = in_place ? array : noisy ? Array(array.dtype(), array.dims()) : array.Clone();
  if (noisy) AddNoise(array, noise, rng, result.mutable_reals());
  if (!rounds) return result;
  const DType held = HeldIn(array.dtype());
  RoundInPlace(held, result.mutable_reals());
  if (arithmetic_.saturates) Saturate(LargestFinite(held), result.mutable_reals());
  if (!arithmetic_.flushes_subnormals) return result;
  for (double& number : result.mutable_reals()) {
    if (std::fabs(number) < SmallestNormal(held)) number = std::copysign(0.0, number);
  }
  return result;
}

void Rounding::Before(const Node& node, const operators::OperatorRecord& record, bool on_host,
                      std::span<Datum> inputs) {
  const std::vector<operators::Operand> operands = OperandsOf(inputs);
  const operators::NodeValues values{node, operands};
  const ErrorBound bound = on_host ? BoundOfHostKernel(record, values) : record.bound(values);
  const bool chosen = rng_.Int(0, 1) == 0;
  running_.push_back(
      {bound, sample_ <= kPlainSample ? sample_ % 2 == 0 : chosen, Rng(rng_.Next())});
  open_.Before(node, record.unspecified, inputs);
  if (const std::optional<InputLoss> loss = AllowedInputLoss(node, inputs)) {
    Array lossy = inputs[loss->input].array().Clone();
    const std::span<double> numbers = lossy.mutable_reals();
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] += Draw() * loss->sizes.reals()[i];
    inputs[loss->input].Replace(std::move(lossy));
  }
  // A compiler may regroup an operation with those that made its inputs, and only with those.
  const bool strays = bound.kind == ErrorBound::kApproximate ||
                      (bound.kind == ErrorBound::kRounded && AnyInexact(inputs));
  // The noise of a large weight goes into the other factor. That changes each result as much, and
  // the weight need not be widened.
  const bool spares_weight = bound.form == ErrorBound::kProduct && inputs.size() > 1 &&
                             IsComputed(inputs[1]) && inputs[1].array().is_deferred() &&
                             HeldIn(inputs[1].array().dtype()) == inputs[1].array().dtype() &&
                             !arithmetic_.flushes_subnormals;
  for (size_t i = 0; i < std::min(inputs.size(), bound.data_inputs); ++i) {
    if (!IsComputed(inputs[i]) || (spares_weight && i == 1)) continue;
    const DType dtype = inputs[i].array().dtype();
    Noise noise{.spares_simple = bound.terms == 1};
    // With terms of both signs, the partial sums grow as the square root of their number.
    if (strays)
      noise.relative =
          Roundoff(HeldIn(dtype)) + WorkingRoundoff(dtype, bound) * std::sqrt(bound.terms);
    if (bound.has_matrix_product && arithmetic_.product_bits > 0 && IsComputed(inputs[0]))
      noise.relative += std::ldexp(1.0, -arithmetic_.product_bits);
    if (const auto found = inexact_.find(node.inputs[i]); found != inexact_.end()) {
      noise.relative =
          std::max(noise.relative, ShareOfHiddenDigits(sample_) * Roundoff(found->second));
      noise.absolute = DecodeFloat(found->second, 1) / 2;
      noise.spares_simple = false;
    }
    if (spares_weight && i == 0) noise.relative *= std::numbers::sqrt2;
    const bool narrowed =
        HeldIn(dtype) != dtype || arithmetic_.flushes_subnormals || arithmetic_.saturates;
    inputs[i].Replace(
        Disturbed(inputs[i].array(), noise, narrowed && sample_ % 2 == 0, /*in_place=*/false));
  }
}

Rounding::Noise Rounding::ResultNoise(const FinishedNode& finished, const ErrorBound& bound,
                                      const Array& result) const {
  const DType held = HeldIn(result.dtype());
  const double working = WorkingRoundoff(result.dtype(), bound);
  Noise noise{.spares_simple = bound.kind == ErrorBound::kRounded,
              .never_negative = bound.never_negative};
  if (bound.kind == ErrorBound::kRounded && AnyInexact(finished.inputs))
    noise.relative = Roundoff(held);
  if (bound.kind == ErrorBound::kApproximate) {
    // With terms of one sign, errors add up at random, and in part in step where terms are alike.
    const double growth =
        std::sqrt(bound.terms) / 2 + bound.terms * (Leans(sample_) ? 1.0 / 8 : bound.in_step);
    noise.relative = Roundoff(held) + working * (bound.relative + growth);
    // Libraries make no promise for results that would be subnormal.
    noise.absolute =
        working * bound.absolute + SmallestNormal(held == DType::kFloat64 ? held : DType::kFloat32);
    // The absolute terms of a sum add up to about the root of their number times the result.
    const double of_largest =
        working * bound.of_largest + std::min(working, Roundoff(DType::kFloat32)) *
                                         bound.of_neighbours * std::sqrt(bound.terms) / 16;
    const double largest =
        of_largest > 0 ? operators::Operand(result.stored()).LargestFiniteMagnitude() : 0;
    noise.even_at_zero = working * bound.even_at_zero + of_largest * largest;
  }
  const auto declared = arithmetic_.ulps.find(finished.node.op);
  if (declared != arithmetic_.ulps.end()) {
    noise.relative += declared->second * Epsilon(held);
    noise.spares_simple = false;
  }
  return noise;
}

void Rounding::After(const FinishedNode& finished) {
  ErrorBound& bound = running_.back().bound;
  variances_.Follow(finished.node, finished.outputs, bound);
  for (Datum& output : finished.outputs) {
    bool inexact = output.inexact() || AnyInexact(finished.inputs);
    if (IsComputed(output)) {
      if (bound.root > 1 && RoundsHere() && HeldIn(output.array().dtype()) != DType::kFloat64)
        output.Replace(WithUnderflow(output.array(), bound));
      const Array& result = output.array();
      const bool narrows =
          bound.converts && Bits(result.dtype()) < Bits(finished.inputs[0].array().dtype());
      inexact |=
          narrows || bound.kind != ErrorBound::kExact || HeldIn(result.dtype()) != result.dtype();
      output.Replace(Disturbed(result, ResultNoise(finished, bound, result), RoundsHere(),
                               finished.owns_output));
    }
    output.set_inexact(inexact);
  }
  open_.After(finished, bound);
  running_.pop_back();
}

}  // namespace assay::reference
