// Sequences and optionals.
#include <algorithm>

#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

const Arrays& SequenceOf(const Call& call) { return call.Input(0).sequence(); }

Results SequenceEmpty(const Call& /*call*/) { return {Datum(Arrays())}; }

Results SequenceConstruct(const Call& call) {
  const Arrays items = call.AllArrays();
  for (const Array& item : items) RequireSameType(items[0], item);
  return {Datum(items)};
}

Results SequenceLength(const Call& call) {
  return Array::OfInts({}, {std::ssize(SequenceOf(call))});
}

Results SequenceAt(const Call& call) {
  const Arrays& items = SequenceOf(call);
  return items[Position(call[1].OnlyInt(), std::ssize(items), "position")];
}

Results SequenceInsert(const Call& call) {
  Arrays items = SequenceOf(call);
  if (!items.empty()) RequireSameType(items[0], call[1]);
  const int64_t size = std::ssize(items);
  const int64_t at = call.Has(2) ? call[2].OnlyInt() : size;
  items.insert(items.begin() + (at == size ? size : Position(at, size, "position")), call[1]);
  return {Datum(std::move(items))};
}

Results SequenceErase(const Call& call) {
  Arrays items = SequenceOf(call);
  const int64_t at = call.Has(1) ? call[1].OnlyInt() : -1;
  items.erase(items.begin() + Position(at, std::ssize(items), "position"));
  return {Datum(std::move(items))};
}

Results ConcatFromSequence(const Call& call) {
  return (call.Flag("new_axis") ? Stack : Concatenate)(SequenceOf(call), call.Int("axis"));
}

Results SplitToSequence(const Call& call) {
  const Array& x = call[0];
  const int axis = Axis(call.Int("axis"), x.rank());
  if (call.Has(1) && call[1].rank() > 0) return {Datum(SplitAlong(x, axis, call.IntsOf(1)))};
  const int64_t chunk = call.Has(1) ? call[1].OnlyInt() : 1;
  Require(chunk > 0, "split is not positive");
  Ints sizes(x.dim(axis) / chunk, chunk);
  if (x.dim(axis) % chunk > 0) sizes.push_back(x.dim(axis) % chunk);
  Arrays parts = SplitAlong(x, axis, sizes);
  if (!call.Has(1) && !call.Flag("keepdims")) {
    for (Array& part : parts) part = Pick(part, axis, 0);
  }
  return {Datum(std::move(parts))};
}

Results Optional(const Call& call) { return {call.Has(0) ? call.Input(0) : Datum()}; }

Results OptionalHasElement(const Call& call) { return Array::Scalar(DType::kBool, call.Has(0)); }

Results OptionalGetElement(const Call& call) {
  Require(call.Has(0), "the optional is empty");
  return {call.Input(0)};
}

constexpr Kernel kSequenceKernels[] = {
    {"ConcatFromSequence", ConcatFromSequence},
    {"Optional", Optional},
    {"OptionalGetElement", OptionalGetElement},
    {"OptionalHasElement", OptionalHasElement},
    {"SequenceAt", SequenceAt},
    {"SequenceConstruct", SequenceConstruct},
    {"SequenceEmpty", SequenceEmpty},
    {"SequenceErase", SequenceErase},
    {"SequenceInsert", SequenceInsert},
    {"SequenceLength", SequenceLength},
    {"SplitToSequence", SplitToSequence},
};

}  // namespace

std::span<const Kernel> SequenceKernels() { return kSequenceKernels; }

}  // namespace assay::reference
