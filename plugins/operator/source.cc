// The operators that make up their results, by a formula or at random.
#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

ErrorBound WindowFunctionBound(const NodeValues&) {
  return {.form = ErrorBound::kElementWise,
          .relative = kLibraryError,
          .even_at_zero = 4,
          .has_float32_step = true};
}

ErrorBound MelBound(const NodeValues&) { return {.relative = kLibraryError, .data_inputs = 0}; }

double StepsOfRange(const NodeValues& values) {
  if (!IsFloat(values[0].dtype()) || !values.HasElements(0) || !values.HasElements(1) ||
      !values.HasElements(2))
    return 0;
  const auto steps =
      static_cast<double>((values[1].Number(0) - values[0].Number(0)) / values[2].Number(0));
  return std::isfinite(steps) ? std::max(steps, 0.0) : 0;
}

// Returns whether the type holds every multiple of the step up to twice the size of the elements.
bool HasExactSteps(const NodeValues& values) {
  if (StepsOfRange(values) == 0) return false;
  const double largest = std::max(std::fabs(values[0].Real(0)), std::fabs(values[1].Real(0)));
  const double last_place = std::ldexp(Epsilon(values[0].dtype()), std::ilogb(largest) + 1);
  return IsWhole(values[0].Real(0) / last_place) && IsWhole(values[2].Real(0) / last_place);
}

// ONNX defines Range by repeated addition.
ErrorBound RangeBound(const NodeValues& values) {
  if (IsFloat(values[0].dtype()) && HasExactSteps(values))
    return {.kind = ErrorBound::kExact, .data_inputs = 0};
  return {.form = ErrorBound::kElementWise,
          .relative = kLibraryError,
          .of_largest = 2 + StepsOfRange(values) / 2,
          .data_inputs = 0};
}

void NeedExactLength(const NodeValues& values) {
  for (const Operand& input : values.inputs)
    Need(IsWhole(input.Real(0) * 4), "a length that no rounding changes");
}

void NeedNoRandomness(const NodeValues& values) {
  Need(!values.HasElements(2) || values[2].Ints().at(0) == 0 ||
           (values.HasElements(1) && values[1].Real(0) == 0),
       "no randomness");
  Need(!values.HasElements(1) || (values[1].Least() >= 0 && values[1].Least() < 1),
       "a ratio below 1");
  Need(!values.node.has_output(1) || values.node.opset >= 12, "opset 12 for the mask");
}

constexpr OperatorRecord kSourceRecords[] = {
    {.op = "Bernoulli", .bound = Moves},
    {.op = "BlackmanWindow", .bound = WindowFunctionBound, .inputs = {.first_size = 0}},
    {.op = "Constant", .bound = Moves, .weights = {.constants = Constants::kProduced}},
    {.op = "ConstantOfShape",
     .bound = Moves,
     .inputs = {.first_size = 0},
     .weights = {.constants = Constants::kProduced}},
    {.op = "Dropout",
     .bound = OneRounding,
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed, .needs = NeedNoRandomness}},
    {.op = "EyeLike", .bound = Moves},
    {.op = "HammingWindow", .bound = WindowFunctionBound, .inputs = {.first_size = 0}},
    {.op = "HannWindow", .bound = WindowFunctionBound, .inputs = {.first_size = 0}},
    {.op = "MelWeightMatrix", .bound = MelBound, .inputs = {.first_size = 0}},
    {.op = "Multinomial", .bound = Moves},
    {.op = "RandomNormal", .bound = Moves},
    {.op = "RandomNormalLike", .bound = Moves},
    {.op = "RandomUniform", .bound = Moves},
    {.op = "RandomUniformLike", .bound = Moves},
    {.op = "Range",
     .bound = RangeBound,
     .inputs = {.first_size = 0},
     .fuzzing = {.needs = NeedExactLength}},
};

}  // namespace

std::span<const OperatorRecord> SourceRecords() { return kSourceRecords; }

}  // namespace assay::operators
