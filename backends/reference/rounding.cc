#include "assay/backends/reference/rounding.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

// In float64 the oracle's own error is as large as a backend's, and less noise would be lost.
double Roundoff(DType dtype) { return Epsilon(dtype) * (dtype == DType::kFloat64 ? 1 : 0.5); }

double SmallestNormal(DType dtype) {
  if (dtype == DType::kFloat64) return 0x1p-1022;
  return dtype == DType::kFloat16 ? 0x1p-14 : 0x1p-126;
}

// The narrower floats only store what was computed in another.
bool IsComputed(const Datum& datum) {
  return datum.is_array() && IsFloat(datum.array().dtype()) && Bits(datum.array().dtype()) >= 16;
}

// An integer that the type holds exactly, or a number of a third of its digits.
bool IsSimple(double number, double epsilon) {
  if (number == std::trunc(number) && std::fabs(number) * epsilon < 1) return true;
  int exponent = 0;
  const double digits = std::ldexp(std::frexp(number, &exponent), -std::ilogb(epsilon) / 3);
  return digits == std::trunc(digits);
}

bool AnyInexact(std::span<const Datum> data) { return std::ranges::any_of(data, &Datum::inexact); }

}  // namespace

Rounding::Rounding(int sample, Arithmetic arithmetic)
    : arithmetic_(std::move(arithmetic)), sample_(sample), rng_(SeedOf(sample)) {}

DType Rounding::HeldIn(DType dtype) const {
  const auto declared = arithmetic_.computed_in.find(dtype);
  return declared == arithmetic_.computed_in.end() ? dtype : declared->second;
}

// Inside an operator, the 16-bit types are widened.
double Rounding::WorkingRoundoff(DType dtype, const ErrorModel& model) const {
  const double single = Roundoff(DType::kFloat32);
  const double own = model.has_float32_step ? single : std::min(Roundoff(HeldIn(dtype)), single);
  const bool declared = model.terms > 1 && arithmetic_.sums_in != DType::kUndefined;
  return declared ? std::max(own, Roundoff(arithmetic_.sums_in)) : own;
}

Array Rounding::Disturbed(const Array& array, const Noise& noise, bool rounds) {
  const DType held = HeldIn(array.dtype());
  const double epsilon = Epsilon(held);
  const double flushed = arithmetic_.flushes_subnormals ? SmallestNormal(held) : 0;
  const bool noisy = sample_ != kPlainSample && (noise.relative > 0 || noise.absolute > 0);
  if (!noisy && !rounds) return array;
  // Its own stream, so that a mirrored sample draws the same numbers whatever this one skips.
  Rng rng(rng_.Next());
  const double lean = rng.Uniform(-1, 1);
  Array result = array.Clone();
  for (double& number : result.mutable_reals()) {
    const double draw = Leans(sample_) ? lean : rng.Uniform(-1, 1);
    if (noisy && std::isfinite(number) && !(noise.spares_simple && IsSimple(number, epsilon))) {
      const double size = noise.relative * std::fabs(number) + (number == 0 ? 0 : noise.absolute);
      // From half the size to all of it, either way.
      number += SignOf(sample_) * std::copysign(0.5 + std::fabs(draw) / 2, draw) * size;
      if (noise.never_negative) number = std::max(number, 0.0);
    }
    if (!rounds) continue;
    number = held == DType::kFloat32 ? static_cast<float>(number) : RoundTo(held, number);
    if (std::fabs(number) < flushed) number = std::copysign(0.0, number);
  }
  return result;
}

void Rounding::Before(const Node& node, Role role, std::span<Datum> inputs) {
  const ErrorModel model = ErrorModelOf(node, role, inputs);
  // A compiler may regroup an operation with those that made its inputs, and only with those.
  const bool strays = model.kind == ErrorModel::kApproximate ||
                      (model.kind == ErrorModel::kRounded && AnyInexact(inputs));
  for (size_t i = 0; i < std::min(inputs.size(), model.data_inputs); ++i) {
    if (!IsComputed(inputs[i])) continue;
    const DType dtype = inputs[i].array().dtype();
    Noise noise{.spares_simple = model.terms == 1};
    // With terms of both signs, the partial sums grow as the square root of their number.
    if (strays)
      noise.relative =
          Roundoff(HeldIn(dtype)) + WorkingRoundoff(dtype, model) * std::sqrt(model.terms);
    const bool narrowed = HeldIn(dtype) != dtype || arithmetic_.flushes_subnormals;
    inputs[i].Replace(Disturbed(inputs[i].array(), noise, narrowed && sample_ % 2 == 0));
  }
}

Rounding::Noise Rounding::ResultNoise(const FinishedNode& finished, const ErrorModel& model,
                                      const Array& result) const {
  const DType held = HeldIn(result.dtype());
  const double working = WorkingRoundoff(result.dtype(), model);
  Noise noise{.spares_simple = model.kind == ErrorModel::kRounded,
              .never_negative = model.never_negative};
  if (model.kind == ErrorModel::kRounded && AnyInexact(finished.inputs))
    noise.relative = Roundoff(held);
  if (model.kind == ErrorModel::kApproximate) {
    // With terms of one sign, errors add up at random, and in part in step where terms are alike.
    const double growth =
        std::sqrt(model.terms) / 2 + model.terms * (Leans(sample_) ? 1.0 / 8 : model.in_step);
    noise.relative = Roundoff(held) + working * (model.relative + growth);
    double largest = 0;
    for (const double number : model.of_largest > 0 ? result.reals() : std::span<const double>()) {
      if (std::isfinite(number)) largest = std::max(largest, std::fabs(number));
    }
    // Libraries make no promise for results that would be subnormal.
    noise.absolute = working * (model.absolute + model.of_largest * largest) +
                     SmallestNormal(held == DType::kFloat64 ? held : DType::kFloat32);
  }
  const auto declared = arithmetic_.ulps.find(finished.node.op);
  if (declared != arithmetic_.ulps.end()) {
    noise.relative += declared->second * Epsilon(held);
    noise.spares_simple = false;
  }
  return noise;
}

void Rounding::After(const FinishedNode& finished) {
  const ErrorModel model = ErrorModelOf(finished.node, finished.role, finished.inputs);
  const bool chosen = rng_.Int(0, 1) == 0;
  const bool rounds = sample_ <= kPlainSample ? sample_ % 2 == 0 : chosen;
  for (Datum& output : finished.outputs) {
    bool inexact = output.inexact() || AnyInexact(finished.inputs);
    if (IsComputed(output)) {
      const Array& result = output.array();
      const bool narrows = finished.node.op.starts_with("Cast") &&
                           Bits(result.dtype()) < Bits(finished.inputs[0].array().dtype());
      inexact |=
          narrows || model.kind != ErrorModel::kExact || HeldIn(result.dtype()) != result.dtype();
      output.Replace(Disturbed(result, ResultNoise(finished, model, result), rounds));
    }
    output.set_inexact(inexact);
  }
}

}  // namespace assay::reference
