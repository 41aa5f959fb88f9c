// The operators that combine the same element of several inputs.
#include <algorithm>
#include <cmath>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

constexpr std::string_view kArithmeticAlternatives = "Add Sub Mul Div Max Min";
constexpr std::string_view kComparisonAlternatives =
    "Less Greater Equal LessOrEqual GreaterOrEqual";

// A division may become a product with a reciprocal, which is exact only for a power of two.
ErrorBound QuotientBound(const NodeValues& values) {
  int exponent = 0;
  if (values[1].size() == 1 && std::frexp(std::fabs(values[1].Real(0)), &exponent) == 0.5 &&
      std::abs(exponent) < 14)
    return OneRounding(values);
  return {.relative = 1, .rounds_inputs = false};
}

ErrorBound RemainderBound(const NodeValues&) {
  return {.kind = ErrorBound::kRounded, .oscillates = true};
}

ErrorBound SumOfInputsBound(const NodeValues& values) {
  ErrorBound bound =
      WithForm(ErrorBound::kSum, ArithmeticOn(static_cast<double>(values.inputs.size())));
  bound.takes_mean = values.node.op == "Mean";
  bound.has_narrow_sums = true;
  return bound;
}

// Returns the element of `x` that broadcasting puts at an index of the result.
long double BroadcastElement(const Operand& x, const Dims& result, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int back = 1; back <= std::min<int64_t>(x.rank(), std::ssize(result)); ++back) {
    const int64_t own = x.dims()[x.rank() - back];
    const int64_t whole = result[result.size() - back];
    if (own != 1) offset += index % whole * stride;
    index /= whole;
    stride *= own;
  }
  return x.Number(offset);
}

// Returns the indices of the integer results whose two operands meet the predicate.
template <typename Predicate>
std::vector<int64_t> IntegerResultsWhere(const NodeValues& values, const Predicate& holds) {
  const Operand& y = values.output;
  // Earlier opsets broadcast by attributes.
  if (!IsInteger(y.dtype()) || values.node.opset < 7) return {};
  return IndicesWhere(y.size(), [&](int64_t i) {
    return holds(BroadcastElement(values[0], y.dims(), i),
                 BroadcastElement(values[1], y.dims(), i));
  });
}

std::vector<int64_t> OverflowingPowers(const NodeValues& values) {
  return IntegerResultsWhere(values, [&](long double base, long double exponent) {
    return !FitsInteger(std::pow(base, exponent), values.output.dtype());
  });
}

std::vector<int64_t> ShiftsBeyondWidth(const NodeValues& values) {
  return IntegerResultsWhere(
      values, [&](long double, long double shift) { return shift >= Bits(values.output.dtype()); });
}

// ONNX means C's fmod, which takes doubles.
std::vector<int64_t> RemaindersBeyondDoubles(const NodeValues& values) {
  if (values.Int("fmod") == 0) return {};
  return IntegerResultsWhere(values, [](long double a, long double b) {
    return std::max(std::fabs(a), std::fabs(b)) > 0x1p53L;
  });
}

// Some runtimes take a bound that is left out as the type's largest number, and others as none.
std::vector<int64_t> InfinitiesWithoutBound(const NodeValues& values) {
  if (values.node.has_input(1) && values.node.has_input(2)) return {};
  return ResultsThatAreNotFinite(values);
}

IndexInput ShiftAmounts(const Node&, const Type& data) {
  return {.input = 1, .below = std::max(Bits(data.dtype), 1)};
}

void NeedWholePower(const NodeValues& values) {
  if (IsFloat(values[0].dtype())) return;
  Need(IsInteger(values[1].dtype()) && values[1].Least() >= 0, "a whole power");
}

void NeedFmodForFloats(const NodeValues& values) {
  Need(!IsFloat(values[0].dtype()) || values.Int("fmod") == 1, "fmod for floats");
}

void NeedOpsetToBroadcast(const NodeValues& values) {
  for (const Operand& input : values.inputs)
    Need(values.node.opset >= 8 || input.dims() == values.output.dims(), "opset 8 to broadcast");
}

void NeedOrderedBounds(const NodeValues& values) {
  const bool crossed = values.HasElements(1) && values.HasElements(2)
                           ? values[1].Least() > values[2].Least()
                           : values.Float("min", -HUGE_VALF) > values.Float("max", HUGE_VALF);
  Need(!crossed || values.node.opset >= 13, "opset 13 for crossed bounds");
}

constexpr OperatorRecord kBinaryRecords[] = {
    {.op = "Add",
     .bound = OneRounding,
     .element_wise = true,
     .weights = {.constants = Constants::kShift, .spread = Spread::kSum},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .overflow = Overflow::kIfSigned,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "And",
     .bound = Exact,
     .element_wise = true,
     .fuzzing = {.empty = Empty::kAllowed,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = "And Or Xor"}},
    {.op = "BitShift",
     .bound = ExactAndOscillating,
     .element_wise = true,
     .unspecified = {.when = "it shifts by the whole width", .elements = ShiftsBeyondWidth},
     .inputs = {.indices = ShiftAmounts}},
    {.op = "BitwiseAnd", .bound = ExactAndOscillating, .element_wise = true},
    {.op = "BitwiseOr", .bound = ExactAndOscillating, .element_wise = true},
    {.op = "BitwiseXor", .bound = ExactAndOscillating, .element_wise = true},
    {.op = "Clip",
     .bound = Moves,
     .element_wise = true,
     .unspecified = {.when = "an infinity meets a bound that is left out",
                     .orders_numbers = Always,
                     .elements = InfinitiesWithoutBound},
     .fuzzing = {.empty = Empty::kAllowed,
                 .needs = NeedOrderedBounds,
                 .may_change_constants = true}},
    {.op = "Div",
     .bound = QuotientBound,
     .element_wise = true,
     .inputs = {.nonzero = 1},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .overflow = Overflow::kInEachElement,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "Equal",
     .bound = ExactAndOscillating,
     .element_wise = true,
     .inputs = {.bounded_result = true, .tests = Tests::kEquality},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kComparisonAlternatives}},
    {.op = "Greater",
     .bound = Exact,
     .element_wise = true,
     .inputs = {.bounded_result = true, .tests = Tests::kOrder},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kComparisonAlternatives}},
    {.op = "GreaterOrEqual",
     .bound = Exact,
     .element_wise = true,
     .inputs = {.bounded_result = true, .tests = Tests::kOrder},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kComparisonAlternatives}},
    {.op = "Less",
     .bound = Exact,
     .element_wise = true,
     .inputs = {.bounded_result = true, .tests = Tests::kOrder},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kComparisonAlternatives}},
    {.op = "LessOrEqual",
     .bound = Exact,
     .element_wise = true,
     .inputs = {.bounded_result = true, .tests = Tests::kOrder},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kComparisonAlternatives}},
    {.op = "Max",
     .bound = Moves,
     .element_wise = true,
     .unspecified = {.orders_numbers = Always},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .needs = NeedOpsetToBroadcast,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "Mean",
     .bound = SumOfInputsBound,
     .element_wise = true,
     .fuzzing = {.needs = NeedOpsetToBroadcast, .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Min",
     .bound = Moves,
     .element_wise = true,
     .unspecified = {.orders_numbers = Always},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .needs = NeedOpsetToBroadcast,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "Mod",
     .bound = RemainderBound,
     .element_wise = true,
     .unspecified = {.when = "fmod gets an integer that no double holds",
                     .elements = RemaindersBeyondDoubles},
     .inputs = {.nonzero = 1},
     .fuzzing = {.empty = Empty::kAllowed,
                 .needs = NeedFmodForFloats,
                 .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Mul",
     .bound = OneRounding,
     .element_wise = true,
     .weights = {.constants = Constants::kScale},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .overflow = Overflow::kIfSigned,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "Or",
     .bound = Exact,
     .element_wise = true,
     .fuzzing = {.empty = Empty::kAllowed,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = "And Or Xor"}},
    {.op = "PRelu",
     .bound = OneRounding,
     .weights = {.constants = Constants::kSlope, .spread = Spread::kRectified},
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInEachElement,
                 .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Pow",
     .bound = LibraryFunction,
     .element_wise = true,
     .unspecified = {.when = "a power of integers overflows", .elements = OverflowingPowers},
     .inputs = {.positive = 0},
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInEachElement,
                 .needs = NeedWholePower,
                 .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Sub",
     .bound = OneRounding,
     .element_wise = true,
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kIfResultIs,
                 .overflow = Overflow::kIfSigned,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = kArithmeticAlternatives}},
    {.op = "Sum",
     .bound = SumOfInputsBound,
     .element_wise = true,
     .weights = {.spread = Spread::kSum},
     .fuzzing = {.empty = Empty::kAllowed,
                 .needs = NeedOpsetToBroadcast,
                 .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Where",
     .bound = Moves,
     .element_wise = true,
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .data_input = 2,
                 .broadcasts = Broadcasts::kAllInputs}},
    {.op = "Xor",
     .bound = Exact,
     .element_wise = true,
     .fuzzing = {.empty = Empty::kAllowed,
                 .broadcasts = Broadcasts::kAllInputs,
                 .alternatives = "And Or Xor"}},
};

}  // namespace

std::span<const OperatorRecord> BinaryRecords() { return kBinaryRecords; }

}  // namespace assay::operators
