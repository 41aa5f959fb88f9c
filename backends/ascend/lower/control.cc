// Control flow, sequences and optionals. The host steers, and the tensors stay on the device.
#include <algorithm>

#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {
namespace {

bool IsTrue(const Item& condition) { return Known(Reshape(condition.tensor(), {})).GetInt(0) != 0; }

Items If(const Op& op) { return op.call(IsTrue(op.At(0)) ? "then_branch" : "else_branch", {}); }

// Runs a body again and again. Its first outputs are the next state, and the others are collected.
class Iteration {
 public:
  Iteration(const Op& op, Items initial)
      : state(std::move(initial)), op_(op), body_(*op.node.Get<Subgraph>("body")) {
    Require(body_.outputs.size() >= state.size(), "the body has too few outputs");
    collected_.resize(body_.outputs.size() - state.size());
  }

  void Step(const Items& inputs) {
    const Items results = op_.call("body", inputs);
    std::copy_n(results.begin(), state.size(), state.begin());
    for (size_t k = 0; k < collected_.size(); ++k)
      collected_[k].push_back(results[state.size() + k].tensor());
  }

  // The attribute's entry for a scanned input or output.
  int64_t Setting(const char* key, size_t k) const {
    const Dims list = op_.Ints(key);
    return k < list.size() ? list[k] : 0;
  }

  Items Finish() {
    Items outputs = state;
    for (size_t k = 0; k < collected_.size(); ++k) {
      if (Setting("scan_output_directions", k) != 0) std::ranges::reverse(collected_[k]);
      const int64_t axis = Setting("scan_output_axes", k);
      outputs.emplace_back(collected_[k].empty() ? Nothing(k, axis) : Stack(collected_[k], axis));
    }
    return outputs;
  }

  Items state;

 private:
  Array Nothing(size_t k, int64_t axis) const {
    const Type type = body_.TypeOf(body_.outputs[state.size() + k]);
    if (!type.is_static()) throw Unsupported("no iteration, and an output of unknown shape");
    return MoveAxis(op_.builder.Uninitialized(type.dtype, Joined({0}, type.dims())), 0, axis);
  }

  const Op& op_;
  const Graph& body_;
  std::vector<Arrays> collected_;
};

Items Loop(const Op& op) {
  Require(op.Has(0) || op.Has(1), "it has neither a trip count nor a condition");
  const int64_t trips = op.Has(0) ? op.KnownInt(0) : INT64_MAX;
  Items initial = {op.Has(1) ? op.At(1) : op.builder.Constant(Scalar(1, DType::kBool))};
  for (size_t i = 2; i < op.inputs.size(); ++i) initial.push_back(op.inputs[i]);
  Iteration loop(op, initial);
  for (int64_t trip = 0; trip < trips && (!op.Has(1) || IsTrue(loop.state[0])); ++trip) {
    Items inputs = {op.builder.Constant(Tensor::FromInts(DType::kInt64, {}, {trip}))};
    inputs.insert(inputs.end(), loop.state.begin(), loop.state.end());
    loop.Step(inputs);
  }
  const Items outputs = loop.Finish();
  return {outputs.begin() + 1, outputs.end()};
}

Items Scan(const Op& op) {
  if (op.node.opset < 9) throw Unsupported("opset ", op.node.opset);
  const int64_t count = op.Int("num_scan_inputs");
  Require(count > 0 && count <= std::ssize(op.inputs), "num_scan_inputs is ", count);
  Iteration scan(op, {op.inputs.begin(), op.inputs.end() - count});
  Arrays scanned;
  for (int64_t k = 0; k < count; ++k) {
    scanned.push_back(
        MoveAxis(op.In(scan.state.size() + k), scan.Setting("scan_input_axes", k), 0));
    Require(scanned[k].dims[0] == scanned[0].dims[0], "the scanned inputs differ in length");
  }
  const int64_t length = scanned[0].dims[0];
  for (int64_t i = 0; i < length; ++i) {
    Items inputs = scan.state;
    for (int64_t k = 0; k < count; ++k) {
      const bool backward = scan.Setting("scan_input_directions", k) != 0;
      inputs.emplace_back(Select(scanned[k], 0, backward ? length - 1 - i : i));
    }
    scan.Step(inputs);
  }
  return scan.Finish();
}

Items SequenceConstruct(const Op& op) { return {Item::Sequence(op.Tensors())}; }

Items SequenceLength(const Op& op) {
  return {
      op.builder.Constant(Tensor::FromInts(DType::kInt64, {}, {std::ssize(op.At(0).sequence())}))};
}

Items SequenceElement(const Op& op) {
  Arrays list = op.At(0).sequence();
  const bool inserts = op.Is("SequenceInsert");
  const size_t input = inserts ? 2 : 1;
  const int64_t length = std::ssize(list);
  const int64_t last = inserts ? length : length - 1;
  const int64_t given = op.Has(input) ? op.KnownInt(input) : last;
  Require(given >= -length && given <= last, "a sequence of ", length, " has no position ", given);
  const auto place = list.begin() + (given < 0 ? given + length : given);
  if (op.Is("SequenceAt")) return {*place};
  inserts ? list.insert(place, op.In(1)) : list.erase(place);
  return {Item::Sequence(list)};
}

Items ConcatFromSequence(const Op& op) {
  return {(op.Int("new_axis") != 0 ? Stack : Concat)(op.At(0).sequence(), op.Int("axis"))};
}

Items SplitToSequence(const Op& op) {
  const Array& x = op.In(0);
  const int64_t axis = op.Int("axis");
  const int64_t length = x.dim(axis);
  Dims sizes;
  if (op.Has(1) && op.In(1).rank() > 0) {
    sizes = op.KnownInts(1);
  } else {
    const int64_t each = op.Has(1) ? op.KnownInt(1) : 1;
    Require(each > 0, "cannot split into parts of ", each);
    for (int64_t rest = length; rest > 0; rest -= each) sizes.push_back(std::min(each, rest));
  }
  const bool drops_axis = !op.Has(1) && op.Int("keepdims") == 0;
  Arrays parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(drops_axis ? Select(x, axis, start) : Narrow(x, axis, start, size));
    start += size;
  }
  Require(start == length, "the sizes ", sizes, " do not sum to ", length);
  return {Item::Sequence(parts)};
}

Items Optional(const Op& op) {
  const Item content = op.Has(0) ? op.At(0) : Item();
  const bool present = content.is_tensor || content.is_sequence;
  if (op.Is("OptionalHasElement")) return {op.builder.Constant(Scalar(present, DType::kBool))};
  Require(present || op.Is("Optional"), "the optional is empty");
  return {content};
}

// clang-format off
constexpr Lowering kControlLowerings[] = {
    {"If", If}, {"Loop", Loop}, {"Scan", Scan}, {"SequenceEmpty", SequenceConstruct},
    {"SequenceConstruct", SequenceConstruct}, {"SequenceLength", SequenceLength},
    {"SequenceAt", SequenceElement}, {"SequenceInsert", SequenceElement},
    {"SequenceErase", SequenceElement}, {"ConcatFromSequence", ConcatFromSequence},
    {"SplitToSequence", SplitToSequence}, {"Optional", Optional}, {"OptionalHasElement", Optional},
    {"OptionalGetElement", Optional}};
// clang-format on

}  // namespace

std::span<const Lowering> ControlLowerings() { return kControlLowerings; }

}  // namespace assay::ascend
