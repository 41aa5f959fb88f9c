// Casts and quantisation.
#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// A wide integer is rounded on its way into the product too.
ErrorBound DequantizeBound(const NodeValues& values) {
  return WithForm(ErrorBound::kElementWise,
                  Bits(values[0].dtype()) > 8 ? ArithmeticOn(1) : OneRounding(values));
}

ErrorBound QuantizeBound(const NodeValues& values) {
  return WithForm(ErrorBound::kQuantization, LibraryFunction(values));
}

ErrorBound DynamicQuantizeBound(const NodeValues& values) {
  return WithForm(ErrorBound::kFunctionBody, LibraryFunction(values));
}

std::vector<int64_t> FloatsOutOfRange(const NodeValues& values) {
  const Operand x = values[0];
  const DType to = values.output.dtype();
  if (!IsFloat(x.dtype())) return {};
  if (to == DType::kFloat8E8M0)
    return IndicesWhere(x.size(), [&](int64_t i) { return std::signbit(x.Real(i)); });
  if (!IsInteger(to)) return {};
  return IndicesWhere(x.size(), [&](int64_t i) { return !FitsInteger(x.Real(i), to); });
}

// For a range of zero, the operator would divide by a scale of 0.
bool HasNoUsableRange(const NodeValues& values) {
  return !values[0].AllFinite() || values[0].CountZeros() == values[0].size();
}

void NeedPlainCast(const NodeValues& values) {
  const DType from = values[0].dtype();
  const DType to = values.output.dtype();
  if (!IsOrdinary(from) || !IsOrdinary(to)) {
    Need(IsFloat(from) && IsFloat(to) && from != DType::kFloat8E8M0 && to != DType::kFloat8E8M0 &&
             values[0].Magnitude() <= LargestFinite(to),
         "a conversion that every opset defines alike");
  }
  if (!IsFloat(from) || !IsInteger(to)) return;
  // The specification does not say whether the range is checked before the fraction is dropped.
  const double least = values[0].Least();
  Need(IsSignedInteger(to) ? least > -std::ldexp(1, Bits(to) - 1) : least >= 0,
       "numbers above the low end of the integer type");
}

void NeedPlainQuantization(const NodeValues& values) {
  Need(values.node.opset >= 13 || values[1].rank() == 0, "opset 13 for a scale along an axis");
  NeedPlainScales(values);
}

void NeedRangeToQuantize(const NodeValues& values) {
  Need(values[0].Magnitude() > 1e-4, "a range to quantise");
}

constexpr size_t kScaleInputs[] = {1, 4, 6};

constexpr OperatorRecord kConversionRecords[] = {
    {.op = "BitCast", .bound = MovesByValue},
    {.op = "Cast",
     .bound = Converts,
     .element_wise = true,
     .unspecified = {.when = "a float is outside the new type", .elements = FloatsOutOfRange},
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kIfResultIs, .needs = NeedPlainCast}},
    {.op = "CastLike",
     .bound = Converts,
     .unspecified = {.when = "a float is outside the new type", .elements = FloatsOutOfRange},
     .inputs = {.keeps = Keeps::kGuidedElements},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kIfResultIs, .needs = NeedPlainCast}},
    {.op = "DequantizeLinear",
     .bound = DequantizeBound,
     .unspecified = {.when = "a scale is 0", .all = HasScaleOfZero},
     .fuzzing = {.needs = NeedPlainQuantization, .may_change_constants = true}},
    {.op = "DynamicQuantizeLinear",
     .bound = DynamicQuantizeBound,
     .unspecified = {.when = "the input is all 0 or not finite", .all = HasNoUsableRange},
     .fuzzing = {.needs = NeedRangeToQuantize}},
    {.op = "QuantizeLinear",
     .bound = QuantizeBound,
     .unspecified = {.when = "a scale is 0", .orders_numbers = Always, .all = HasScaleOfZero},
     .inputs = {.positive = 1},
     .fuzzing = {.needs = NeedPlainQuantization, .may_change_constants = true}},
};

}  // namespace

bool HasScaleOfZero(const NodeValues& values) {
  return std::ranges::any_of(kScaleInputs,
                             [&](size_t scale) { return values[scale].CountZeros() > 0; });
}

void NeedPlainScales(const NodeValues& values) {
  for (const size_t scale : kScaleInputs) Need(values[scale].Least() > 0, "positive scales");
  const Operand zero_point = values[2];
  Need((IsInteger(zero_point.dtype()) && Bits(zero_point.dtype()) < 32) ||
           zero_point.Magnitude() == 0,
       "no zero point for floats or int32");
}

std::span<const OperatorRecord> ConversionRecords() { return kConversionRecords; }

}  // namespace assay::operators
