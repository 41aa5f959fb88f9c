// The operators that work along axes.
#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

constexpr std::string_view kReductionAlternatives =
    "ReduceMean ReduceSum ReduceMax ReduceMin ReduceL1";

Dims ReducedAxes(const NodeValues& values) {
  const Dims axes = IsInteger(values[1].dtype()) ? values[1].Ints() : values.List("axes");
  return axes.empty() && values.Int("noop_with_empty_axes") == 0 ? AxesFrom(values, 0) : axes;
}

double ReducedTerms(const NodeValues& values) {
  double terms = 1;
  for (const int64_t axis : ReducedAxes(values)) terms *= values.SizeOfAxis(axis);
  return terms;
}

// The terms of a reduction are often alike, so more of their errors add up in step.
constexpr double kReducedInStep = 1.0 / 8;

ErrorBound SumBound(const NodeValues& values) {
  ErrorBound bound = ArithmeticOn(ReducedTerms(values));
  bound.in_step = kReducedInStep;
  return WithForm(ErrorBound::kSum, bound, ReducedAxes(values));
}

ErrorBound MeanBound(const NodeValues& values) {
  ErrorBound bound = SumBound(values);
  bound.takes_mean = true;
  return bound;
}

ErrorBound ReductionBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(ReducedTerms(values));
  bound.in_step = kReducedInStep;
  return bound;
}

template <int kPower>
ErrorBound SumOfPowersBound(const NodeValues& values) {
  ErrorBound bound = WithForm(ErrorBound::kSum, ReductionBound(values), ReducedAxes(values));
  bound.power = kPower;
  return bound;
}

ErrorBound ReduceL2Bound(const NodeValues& values) {
  ErrorBound bound = SumOfPowersBound<2>(values);
  bound.root = 2;
  return bound;
}

ErrorBound LogarithmOfSumBound(const NodeValues& values) {
  ErrorBound bound = ReductionBound(values);
  bound.absolute = 4;
  return bound;
}

ErrorBound CumProdBound(const NodeValues& values) { return FunctionOf(ReducedTerms(values)); }

// Before opset 13, it works on all the axes from `axis` on.
ErrorBound SoftmaxBound(const NodeValues& values) {
  const bool flattens = values.node.opset < 13;
  const int64_t axis = values.Int("axis", flattens ? 1 : -1);
  return WithForm(ErrorBound::kSoftmax,
                  FunctionOf(flattens ? values.Extent(0, axis) : values.SizeOfAxis(axis)),
                  flattens ? AxesFrom(values, axis) : Dims{axis});
}

ErrorBound ExtremeIndexBound(const NodeValues& values) {
  return WithForm(ErrorBound::kExtremeIndex, Moves(values), {values.Int("axis")});
}

ErrorBound TopKBound(const NodeValues& values) {
  return WithForm(ErrorBound::kTopK, Moves(values), {values.Int("axis", -1)});
}

ErrorBound LogSoftmaxBound(const NodeValues& values) {
  ErrorBound bound = SoftmaxBound(values);
  bound.absolute = 4;
  return bound;
}

bool HasEmptyInput(const NodeValues& values) { return values[0].size() == 0; }

bool HasNoOrder(const NodeValues& values) {
  return values.Int("sorted", 1) == 0 || AnyInputHasNan(values);
}

void NeedProductInRange(const Operand& x, int64_t terms) {
  const double room =
      IsFloat(x.dtype()) ? std::log2(LargestFinite(x.dtype())) : Bits(x.dtype()) - 1;
  Need(std::log2(x.Magnitude()) * static_cast<double>(terms) < room,
       "a product that overflows in no order");
}

void NeedReducedProductInRange(const NodeValues& values) {
  if (values.HasElements(0)) NeedProductInRange(values[0], values[0].size() / values.output.size());
}

void NeedRunningProductInRange(const NodeValues& values) {
  if (values.HasElements(0)) NeedProductInRange(values[0], std::ranges::max(values[0].dims()));
}

constexpr OperatorRecord kReductionRecords[] = {
    {.op = "ArgMax",
     .bound = ExtremeIndexBound,
     .unspecified = {.orders_numbers = Always},
     .inputs = {.bounded_result = true, .tests = Tests::kLargestIndex},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .alternatives = "ArgMax ArgMin"}},
    {.op = "ArgMin",
     .bound = ExtremeIndexBound,
     .unspecified = {.orders_numbers = Always},
     .inputs = {.bounded_result = true, .tests = Tests::kSmallestIndex},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .alternatives = "ArgMax ArgMin"}},
    {.op = "CumProd", .bound = CumProdBound, .fuzzing = {.needs = NeedRunningProductInRange}},
    {.op = "CumSum",
     .bound = SumBound,
     .fuzzing = {.empty = Empty::kAllowed, .overflow = Overflow::kInSumOfData}},
    {.op = "Hardmax",
     .bound = MovesByValue,
     .unspecified = {.when = "a NaN upsets the order", .all = AnyInputHasNan},
     .fuzzing = {.range = ValueRange::kInfinite, .empty = Empty::kIfResultIs}},
    {.op = "LogSoftmax",
     .bound = LogSoftmaxBound,
     .inputs = {.keeps = Keeps::kOrder},
     .fuzzing = {.empty = Empty::kAllowed, .alternatives = "Softmax LogSoftmax"}},
    {.op = "ReduceL1",
     .bound = SumOfPowersBound<1>,
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSumOfData,
                 .may_change_constants = true,
                 .alternatives = kReductionAlternatives}},
    {.op = "ReduceL2",
     .bound = ReduceL2Bound,
     .fuzzing = {.empty = Empty::kAllowed, .floats_only = true, .may_change_constants = true}},
    {.op = "ReduceLogSum",
     .bound = LogarithmOfSumBound,
     .inputs = {.positive = 0},
     .fuzzing = {.floats_only = true, .may_change_constants = true}},
    {.op = "ReduceLogSumExp",
     .bound = LogarithmOfSumBound,
     .fuzzing = {.floats_only = true, .may_change_constants = true}},
    {.op = "ReduceMax",
     .bound = Moves,
     .unspecified = {.orders_numbers = Always},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .may_change_constants = true,
                 .alternatives = kReductionAlternatives}},
    {.op = "ReduceMean",
     .bound = MeanBound,
     .unspecified = {.when = "there are no elements", .all = HasEmptyInput},
     .fuzzing = {.floats_only = true,
                 .may_change_constants = true,
                 .alternatives = kReductionAlternatives}},
    {.op = "ReduceMin",
     .bound = Moves,
     .unspecified = {.orders_numbers = Always},
     .fuzzing = {.range = ValueRange::kInfinite,
                 .empty = Empty::kIfResultIs,
                 .may_change_constants = true,
                 .alternatives = kReductionAlternatives}},
    {.op = "ReduceProd",
     .bound = ReductionBound,
     .fuzzing = {.empty = Empty::kAllowed,
                 .needs = NeedReducedProductInRange,
                 .may_change_constants = true}},
    {.op = "ReduceSum",
     .bound = SumBound,
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSumOfData,
                 .may_change_constants = true,
                 .alternatives = kReductionAlternatives}},
    {.op = "ReduceSumSquare",
     .bound = SumOfPowersBound<2>,
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSumOfData,
                 .may_change_constants = true}},
    {.op = "Softmax",
     .bound = SoftmaxBound,
     .inputs = {.keeps = Keeps::kOrder},
     .weights = {.spread = Spread::kSquashed},
     .fuzzing = {.empty = Empty::kAllowed, .alternatives = "Softmax LogSoftmax"}},
    {.op = "TopK",
     .bound = TopKBound,
     .unspecified = {.when = "it is not sorted, or a NaN upsets the order", .all = HasNoOrder},
     .fuzzing = {.range = ValueRange::kInfinite}},
};

}  // namespace

std::span<const OperatorRecord> ReductionRecords() { return kReductionRecords; }

}  // namespace assay::operators
