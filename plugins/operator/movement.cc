// The operators that rearrange a tensor or tell its shape.
#include <algorithm>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

IndexInput LengthsToReverse(const Node& node, const Type& data) {
  return {.input = 1,
          .below = IndexLimit(data, node.Get<int64_t>("time_axis", 0)) + 1,
          .from_one = true};
}

void NeedOpsetForSliceAxes(const NodeValues& values) {
  Need(values.node.opset >= 11 || values[3].Least() >= 0, "opset 11 for a negative axis");
}

void NeedPlainPadding(const NodeValues& values) {
  const std::string mode = values.Text("mode", "constant");
  const Dims pads = values.node.opset < 11 ? values.node.Get<Dims>("pads") : values[1].Ints();
  Need(mode != "wrap" || values.node.opset >= 19, "opset 19 to wrap");
  Need(mode == "constant" || values[0].size() > 0, "elements to repeat");
  const size_t count = pads.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis = values.HasElements(3) ? values[3].Ints().at(i) : static_cast<int64_t>(i);
    const int64_t size = values[0].dims()[(axis + values[0].rank()) % values[0].rank()];
    const int64_t cropped = -std::min<int64_t>(pads[i], 0) - std::min<int64_t>(pads[i + count], 0);
    Need(cropped == 0 || (mode == "constant" && cropped < size), "something left of a crop");
    Need(mode != "reflect" || size > 1 || pads[i] + pads[i + count] == 0, "two elements to mirror");
  }
}

constexpr OperatorRecord kMovementRecords[] = {
    {.op = "CenterCropPad", .bound = ByFunctionBody, .inputs = {.first_size = 1}},
    {.op = "Concat",
     .bound = Moves,
     .weights = {.spread = Spread::kAverage},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed, .may_swap_inputs = true}},
    {.op = "DepthToSpace", .bound = Moves},
    {.op = "Expand",
     .bound = Moves,
     .inputs = {.first_size = 1, .keeps = Keeps::kSomeElements},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .may_change_constants = true}},
    {.op = "Flatten",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Identity",
     .bound = Moves,
     .element_wise = true,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .alternatives = kUnaryAlternatives}},
    {.op = "Pad",
     .bound = Moves,
     .inputs = {.first_size = 1},
     .fuzzing = {.empty = Empty::kAllowed,
                 .needs = NeedPlainPadding,
                 .may_change_constants = true}},
    {.op = "Reshape",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .may_change_constants = true}},
    {.op = "ReverseSequence", .bound = Moves, .inputs = {.indices = LengthsToReverse}},
    {.op = "Shape",
     .bound = Moves,
     .inputs = {.bounded_result = true},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Size",
     .bound = Moves,
     .inputs = {.bounded_result = true},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Slice",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kSomeElements},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .needs = NeedOpsetForSliceAxes,
                 .may_change_constants = true}},
    {.op = "SpaceToDepth", .bound = Moves},
    {.op = "Split",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kSomeElements},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Squeeze",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Tile",
     .bound = Moves,
     .inputs = {.first_size = 1, .keeps = Keeps::kSomeElements},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .may_change_constants = true}},
    {.op = "Transpose",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Trilu",
     .bound = Moves,
     .fuzzing = {.range = ValueRange::kNan, .empty = Empty::kAllowed}},
    {.op = "Unsqueeze",
     .bound = Moves,
     .inputs = {.keeps = Keeps::kEachElementOnce},
     .fuzzing = {.range = ValueRange::kNan,
                 .empty = Empty::kAllowed,
                 .may_change_constants = true}},
};

}  // namespace

std::span<const OperatorRecord> MovementRecords() { return kMovementRecords; }

}  // namespace assay::operators
