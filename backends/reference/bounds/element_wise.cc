// The formulas that evaluate a kernel at the ends of the ranges of its inputs.
#include <algorithm>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/kernels/arithmetic.h"

namespace assay::reference {
namespace {

using operators::ErrorBound;

// Usual formulas are held to twice the error that the operator's record gives them.
constexpr double kFunctionMargin = 2;
constexpr size_t kMostCorners = 256;

// A function that rises or falls on each side of zero has its extremes at these points.
Arrays CornersOf(const Range& range) {
  if (range.is_point()) return {range.exact};
  Arrays corners = {range.low, range.high};
  return WithNumberType(range.dtype(), [&]<typename T>(T) {
    bool holds_zero = false;
    for (const T zero : {T{0}, static_cast<T>(-T{0})}) {
      const Array inner = Zip<T>(range.low, range.high, range.dtype(), [&](T low, T high) {
        const bool inside = std::is_signed_v<T> && low < zero && zero < high;
        holds_zero |= inside;
        return inside ? zero : low;
      });
      if (!holds_zero) break;
      corners.push_back(inner);
    }
    return corners;
  });
}

// Adds the node's first result at each combination of its inputs' corners.
void AddCorners(const Node& node, const Ranges& inputs, bool skips_nan, RangeBuilder& builder) {
  std::vector<Arrays> corners;
  size_t count = 1;
  for (const std::optional<Range>& input : inputs) {
    corners.push_back(input ? CornersOf(*input) : Arrays());
    count *= std::max<size_t>(corners.back().size(), 1);
    Require(count <= kMostCorners, "too many inputs are inexact");
  }
  for (size_t number = 0; count > 1 && number < count; ++number) {
    Data data;
    size_t rest = number;
    for (const Arrays& choices : corners) {
      data.push_back(choices.empty() ? Datum() : choices[rest % choices.size()]);
      rest /= std::max<size_t>(choices.size(), 1);
    }
    builder.Add(RunUnrounded(node, data)[0].array(), skips_nan);
  }
}

bool ArePoints(const Ranges& ranges) {
  return std::ranges::all_of(ranges, [](const auto& range) { return !range || range->is_point(); });
}

bool MayBeRegrouped(const NodeRanges& node) {
  return node.bound.kind == ErrorBound::kRounded &&
         std::ranges::any_of(node.inputs,
                             [](const auto& input) { return input && input->is_computed; });
}

// Widens all but simple numbers by a share of their size. This alone makes nothing overflow.
Range WithRelativeError(const Range& range, double share, DType held) {
  const SimpleNumbers simple(held);
  const double largest = LargestFinite(held);
  return Widened(range, [&](double end) {
    const double size = std::fabs(end);
    return simple.Has(end) ? 0 : std::min(share * size, std::max(largest - size, 0.0));
  });
}

// Returns the inputs as the usual formulas, or a compiler that regroups them, may perceive them.
std::optional<Ranges> PerceivedInputs(const NodeRanges& node) {
  const bool approximates = node.bound.kind == ErrorBound::kApproximate && node.bound.rounds_inputs;
  if (!approximates && !MayBeRegrouped(node)) return std::nullopt;
  Ranges inputs = node.inputs;
  for (size_t i = 0; i < std::min(inputs.size(), node.bound.data_inputs); ++i) {
    if (!inputs[i] || !IsComputingType(inputs[i]->dtype())) continue;
    const DType held = HeldIn(inputs[i]->dtype(), node.arithmetic);
    double share = Roundoff(held);
    if (approximates) {
      // An inexact input already has room for one rounding to its own type.
      share = (inputs[i]->is_point() ? share : 0) +
              3 * Roundoff(WorkingType(inputs[i]->dtype(), node.bound, node.arithmetic));
    }
    inputs[i] = WithRelativeError(*inputs[i], share, held);
  }
  return inputs;
}

// Between three points, a function whose second derivative is at most 2 gains no more than this.
Range WithTurns(const Range& result, const Range& input) {
  const Array radius = RadiusOf(input);
  const auto radii = radius.reals();
  return WithEnds(result, [&](size_t i, double& low, double& high) {
    const double gain = std::isnan(radii[i]) ? 0 : std::min(radii[i] * radii[i] / 4, 2.0);
    low -= gain;
    high += gain;
  });
}

Range WithFunctionError(const Range& range, const NodeRanges& node) {
  const ErrorBound& bound = node.bound;
  const double unit = kFunctionMargin * node.working_roundoff();
  const double relative = unit * (bound.relative + 1) + 2 * node.narrow_roundoff();
  const double absolute = unit * bound.absolute + kFunctionMargin * node.tiny() +
                          (bound.relative > 1 ? DecodeFloat(node.held_type(), 1) : 0);
  const double largest =
      bound.of_largest > 0 ? operators::Operand(range.exact.stored()).LargestFiniteMagnitude() : 0;
  const double at_zero = unit * (bound.even_at_zero + bound.of_largest * largest);
  Range wide = Widened(range, [&](double end) {
    return relative * std::fabs(end) + (end == 0 ? 0 : absolute) + at_zero;
  });
  if (!bound.never_negative) return wide;
  return WithEnds(wide, [](size_t, double& low, double&) { low = std::max(low, 0.0); });
}

// Any other outputs, such as Dropout's mask, do not depend on the data.
Ranges WithExactOthers(const NodeRanges& node, Range first) {
  Ranges ranges = {std::move(first)};
  for (size_t i = 1; i < node.exact.size(); ++i) {
    ranges.push_back(node.exact[i].is_none() ? std::nullopt
                                             : std::optional(Range(node.exact[i].array())));
  }
  return ranges;
}

bool IsPowerOfTwo(double number) {
  return number > 0 && std::isfinite(number) && number == std::ldexp(1.0, std::ilogb(number));
}

}  // namespace

Ranges ElementWiseRanges(const NodeRanges& node) {
  const ErrorBound& bound = node.bound;
  const std::optional<Ranges> perceived = PerceivedInputs(node);
  Range range(node.result());
  if (!ArePoints(perceived.value_or(node.inputs))) {
    Require(!bound.oscillates, "the function oscillates");
    RangeBuilder builder(node.result());
    AddCorners(node.node, node.inputs, /*skips_nan=*/false, builder);
    // A formula's own rounding is no reason to leave the function's domain.
    if (perceived) AddCorners(node.node, *perceived, /*skips_nan=*/true, builder);
    range = builder.Build();
    if (bound.turns) range = WithTurns(range, perceived.value_or(node.inputs)[0].value());
  }
  if (!IsComputingType(range.dtype())) return WithExactOthers(node, range);
  if (bound.converts && IsComputingType(node[0].dtype()) && node.feeds_arithmetic) {
    // A node that computes may be given the digits that a cast drops.
    RangeBuilder builder(node.result());
    for (const Array& end : {range.low, range.high, node[0].low, node[0].high}) builder.Add(end);
    range = builder.Build();
  }
  // In float64 the oracle's result is rounded too, and a fused operation's is not. A 16-bit result
  // may be rounded to float32 first.
  const bool rounds_twice =
      bound.kind == ErrorBound::kRounded &&
      (node.held_type() == DType::kFloat64 ? node.may_be_merged
                                           : node.narrow_roundoff() > 0 && !range.is_point());
  if (bound.kind == ErrorBound::kApproximate) {
    range = WithFunctionError(range, node);
  } else if (rounds_twice) {
    range = WithRelativeError(range, node.working_roundoff(), node.held_type());
  }
  return WithExactOthers(node, range);
}

Ranges MonotoneRanges(const NodeRanges& node) {
  Data lows;
  Data highs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::optional<Range>& input = node.inputs[i];
    Require(!input || input->is_point() || i == 0 || IsFloat(input->dtype()) ||
                node.node.op == "Concat",
            "an index or a size is inexact");
    lows.push_back(input ? input->low : Datum());
    highs.push_back(input ? input->high : Datum());
  }
  const bool is_exact = ArePoints(node.inputs);
  lows = is_exact ? node.exact : RunUnrounded(node.node, lows);
  highs = is_exact ? node.exact : RunUnrounded(node.node, highs);
  Ranges ranges(node.exact.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (node.exact[i].is_none()) continue;
    const Array& exact = node.exact[i].array();
    Require(lows[i].array().dims() == exact.dims() && highs[i].array().dims() == exact.dims(),
            "rounding changes a shape");
    ranges[i] = is_exact ? Range(exact) : Range(exact, lows[i].array(), highs[i].array());
  }
  return ranges;
}

// Each rounding on the way to the quotient acts as a small change of the scale that divides.
Ranges QuantizationRanges(const NodeRanges& node) {
  const bool follows_product = node.bound.has_matrix_product;
  Require(!follows_product || (node[0].is_point() && node[3].is_point()), "a factor is inexact");
  const size_t divisor = follows_product ? 6 : 1;
  Require(IsComputingType(node[divisor].dtype()), "the scale has no arithmetic");
  DType precision = HeldIn(node[divisor].dtype(), node.arithmetic);
  if (const auto stated = node.node.Get<int64_t>("precision", 0); stated != 0)
    precision = DTypeFromOnnx(stated);
  const bool keeps_digits = !follows_product && node[divisor].is_point() &&
                            IsFloat(node[0].dtype()) &&
                            Epsilon(node[0].dtype()) >= Epsilon(precision);
  const double share = (follows_product ? 6 : 4) * Roundoff(precision);
  Ranges inputs = node.inputs;
  inputs[divisor] = Widened(node[divisor], [&](double scale) {
    return keeps_digits && IsPowerOfTwo(scale) ? 0 : share * std::fabs(scale);
  });
  RangeBuilder builder(node.result());
  AddCorners(node.node, inputs, /*skips_nan=*/false, builder);
  return {builder.Build()};
}

}  // namespace assay::reference
