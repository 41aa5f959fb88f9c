// The operators that read, write or find elements by their indices.
#include <algorithm>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

ErrorBound ScatterBound(const NodeValues& values) {
  const std::string reduction = values.Text("reduction", "none");
  if (reduction == "add" || reduction == "mul") return FunctionOf(values.Extent(2, 0));
  ErrorBound bound = Moves(values);
  bound.has_choices = true;
  return bound;
}

bool ScattersByOrder(const Node& node) {
  const std::string reduction = node.Get<std::string>("reduction", "none");
  return reduction == "max" || reduction == "min";
}

IndexInput IndicesAlongAxis(const Node& node, const Type& data) {
  return {.input = 1, .below = IndexLimit(data, node.Get<int64_t>("axis", 0))};
}

IndexInput IndicesOnAnyAxis(const Node&, const Type& data) {
  int64_t smallest = IndexLimit(data, 0);
  for (int64_t axis = 1; data.shape && axis < std::ssize(*data.shape); ++axis)
    smallest = std::min(smallest, IndexLimit(data, axis));
  return {.input = 1, .below = smallest};
}

IndexInput ClassLabels(const Node&, const Type& data) {
  return {.input = 1, .below = IndexLimit(data, 1)};
}

void NeedOpsetForIndices(const NodeValues& values) {
  Need(values.node.opset >= 11 || values[1].Least() >= 0, "opset 11 for a negative index");
}

void NeedOpsetForOneHot(const NodeValues& values) {
  Need(values.node.opset >= 11 || values[0].Least() >= 0, "opset 11 for a negative index");
}

// With `whole_rows`, the last axis of the indices holds the coordinates of a row, as in ScatterND.
void NeedPlainScatter(const NodeValues& values, bool whole_rows) {
  NeedOpsetForIndices(values);
  if (const std::string reduction = values.Text("reduction", "none"); reduction != "none") {
    Need(values.node.opset >= 18 || reduction == "add" || reduction == "mul", "opset 18");
    Need(IsOrdinary(values[0].dtype()) && values[0].dtype() != DType::kBool, "numbers to reduce");
    return;
  }
  const Dims dims = values[0].dims();
  const Dims indices = values[1].Ints();
  const int64_t depth = whole_rows ? values[1].dims().back() : values[0].rank();
  const int64_t axis = (values.Int("axis") + depth) % std::max<int64_t>(depth, 1);
  std::vector<double> places;
  for (int64_t i = 0; i < std::ssize(indices); i += whole_rows ? depth : 1) {
    int64_t place = 0;
    for (int64_t at = depth - 1, rest = i; at >= 0; --at) {
      int64_t index = indices[whole_rows ? i + at : i];
      if (!whole_rows && at != axis) index = rest % values[1].dims()[at];
      if (!whole_rows) rest /= values[1].dims()[at];
      place = place * dims[at] + (index + dims[at]) % dims[at];
    }
    places.push_back(static_cast<double>(place));
  }
  Need(AllDiffer(places), "each element written once");
}

void NeedPlainScatterElements(const NodeValues& values) {
  NeedPlainScatter(values, /*whole_rows=*/false);
}

void NeedPlainScatterNd(const NodeValues& values) { NeedPlainScatter(values, /*whole_rows=*/true); }

constexpr OperatorRecord kIndexingRecords[] = {
    {.op = "Compress",
     .bound = Moves,
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Gather",
     .bound = Moves,
     .inputs = {.indices = IndicesAlongAxis, .keeps = Keeps::kGuidedElements},
     .weights = {.constants = Constants::kEmbedding},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .needs = NeedOpsetForIndices,
                 .may_change_constants = true}},
    {.op = "GatherElements", .bound = Moves, .inputs = {.indices = IndicesAlongAxis}},
    {.op = "GatherND", .bound = Moves, .inputs = {.indices = IndicesOnAnyAxis}},
    {.op = "NegativeLogLikelihoodLoss",
     .bound = ByFunctionBody,
     .inputs = {.indices = ClassLabels}},
    {.op = "NonZero",
     .bound = MovesByValue,
     .inputs = {.bounded_result = true},
     .fuzzing = {.empty = Empty::kAllowed}},
    {.op = "OneHot",
     .bound = MovesByValue,
     .inputs = {.first_size = 1},
     .fuzzing = {.needs = NeedOpsetForOneHot}},
    {.op = "Scatter",
     .bound = ScatterBound,
     .inputs = {.indices = IndicesAlongAxis},
     .fuzzing = {.needs = NeedPlainScatterElements}},
    {.op = "ScatterElements",
     .bound = ScatterBound,
     .unspecified = {.orders_numbers = ScattersByOrder},
     .inputs = {.indices = IndicesAlongAxis},
     .fuzzing = {.overflow = Overflow::kInSumOfData, .needs = NeedPlainScatterElements}},
    {.op = "ScatterND",
     .bound = ScatterBound,
     .unspecified = {.orders_numbers = ScattersByOrder},
     .inputs = {.indices = IndicesOnAnyAxis},
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSumOfData,
                 .needs = NeedPlainScatterNd}},
    {.op = "SoftmaxCrossEntropyLoss", .bound = ByFunctionBody, .inputs = {.indices = ClassLabels}},
    {.op = "TensorScatter", .bound = Moves},
    {.op = "Unique",
     .bound = MovesByValue,
     .unspecified = {.when = "a NaN upsets the order", .all = AnyInputHasNan},
     .fuzzing = {.needs_unrounded_input = true}},
};

}  // namespace

std::span<const OperatorRecord> IndexingRecords() { return kIndexingRecords; }

}  // namespace assay::operators
