// Sequences and optionals.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "assay/backends/llvm_cpu/lower/op.h"
#include "assay/backends/llvm_cpu/runtime/slices.h"
#include "assay/backends/llvm_cpu/runtime/structural.h"

namespace assay::llvm_cpu {
namespace {

using Call = const Invocation&;

const Value& Input(Call call, size_t port) {
  static const Value* const kNone = new Value;
  return port < call.inputs.size() ? call.inputs[port] : *kNone;
}

// A position in the sequence, from either end. One that `may_append` can be its size.
int64_t Position(Call call, size_t port, bool may_append) {
  const int64_t size = std::ssize(Input(call, 0).sequence());
  const int64_t last = may_append ? size : size - 1;
  const int64_t given = call.node.has_input(port) ? Input(call, port).tensor().GetInt(0) : last;
  Expect(given >= -size && given <= last, "position ", given, " is out of range for a sequence of ",
         size);
  return given < 0 ? given + size : given;
}

Values Forward(Call call) { return {Input(call, 0)}; }

Values GetElement(Call call) {
  Expect(!Input(call, 0).is_none(), "the optional is empty");
  return Forward(call);
}

Values HasElement(Call call) {
  return {Tensor::FromInts(DType::kBool, {}, {Input(call, 0).is_none() ? 0 : 1})};
}

Values Construct(Call call) {
  TensorList sequence;
  for (const Value& input : call.inputs) sequence.push_back(input.tensor());
  return {sequence};
}

Values Length(Call call) {
  return {Tensor::FromInts(DType::kInt64, {}, {std::ssize(Input(call, 0).sequence())})};
}

Values At(Call call) {
  return {Input(call, 0).sequence()[Position(call, 1, /*may_append=*/false)]};
}

Values Insert(Call call) {
  TensorList sequence = Input(call, 0).sequence();
  sequence.insert(sequence.begin() + Position(call, 2, /*may_append=*/true),
                  Input(call, 1).tensor());
  return {sequence};
}

Values Erase(Call call) {
  TensorList sequence = Input(call, 0).sequence();
  sequence.erase(sequence.begin() + Position(call, 1, /*may_append=*/false));
  return {sequence};
}

Values ConcatFromSequence(Call call) {
  const TensorList& parts = Input(call, 0).sequence();
  const int64_t axis = call.node.Get<int64_t>("axis");
  return {call.node.Get<int64_t>("new_axis", 0) != 0 ? Stack(parts, axis)
                                                     : Concatenate(parts, axis)};
}

Values SplitToSequence(Call call) {
  const Tensor& whole = Input(call, 0).tensor();
  const int axis = NormalizeAxis(call.node.Get<int64_t>("axis", 0), whole.rank());
  if (!call.node.has_input(1) && call.node.Get<int64_t>("keepdims", 1) == 0)
    return {Unstack(whole, axis)};
  const Tensor split =
      call.node.has_input(1) ? Input(call, 1).tensor() : Tensor::FromInts(DType::kInt64, {}, {1});
  const int64_t total = whole.dims()[axis];
  Dims sizes = split.ToInts();
  if (split.rank() == 0) {
    const int64_t size = std::exchange(sizes, {})[0];
    Expect(size > 0, "split is ", size);
    for (int64_t left = total; left > 0; left -= size) sizes.push_back(std::min(size, left));
  }
  TensorList parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(SliceAlong(whole, axis, start, size));
    start += size;
  }
  Expect(start == total, "cannot split ", total, " into ", sizes);
  return {parts};
}

constexpr auto kOperators = std::to_array<std::pair<std::string_view, StructuralOp>>({
    {"ConcatFromSequence", ConcatFromSequence},
    {"Identity", Forward},
    {"Optional", Forward},
    {"OptionalGetElement", GetElement},
    {"OptionalHasElement", HasElement},
    {"SequenceAt", At},
    {"SequenceConstruct", Construct},
    {"SequenceEmpty", Construct},
    {"SequenceErase", Erase},
    {"SequenceInsert", Insert},
    {"SequenceLength", Length},
    {"SplitToSequence", SplitToSequence},
});

}  // namespace

StructuralOp FindContainerOp(const Node& node) {
  for (const auto& [name, run] : kOperators) {
    if (node.domain.empty() && node.op == name) return run;
  }
  return nullptr;
}

}  // namespace assay::llvm_cpu
