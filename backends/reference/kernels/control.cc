// Control flow.
#include <algorithm>
#include <utility>

#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

bool IsTrue(const Datum& condition) { return condition.array().OnlyNumber() != 0; }

Results If(const Call& call) {
  return call.surroundings().RunSubgraph(IsTrue(call.Input(0)) ? "then_branch" : "else_branch", {});
}

// Runs a loop's body again and again. The body's outputs are the next state, and then the elements
// that are gathered into the scan outputs.
class Iterations {
 public:
  Iterations(const Call& call, Data state)
      : call_(call), body_(*call.node().Get<Subgraph>("body")), state_(std::move(state)) {
    Require(body_.outputs.size() >= state_.size(), "the body has too few outputs");
    scans_.resize(body_.outputs.size() - state_.size());
  }

  const Data& state() const { return state_; }
  size_t scan_count() const { return scans_.size(); }

  // The body's inputs are `before`, the state, and `after`.
  void Step(Data before, const Data& after) {
    before.insert(before.end(), state_.begin(), state_.end());
    before.insert(before.end(), after.begin(), after.end());
    Data outputs = call_.surroundings().RunSubgraph("body", std::move(before));
    for (size_t i = 0; i < scans_.size(); ++i) {
      scans_[i].push_back(outputs[state_.size() + i].array());
    }
    outputs.resize(state_.size());
    state_ = std::move(outputs);
  }

  // Along a new first axis.
  Array Stacked(size_t scan, bool reverse = false) const {
    const Arrays& elements = scans_[scan];
    if (elements.empty()) return NoElements(state_.size() + scan);
    return Stack(reverse ? Arrays(elements.rbegin(), elements.rend()) : elements, 0);
  }

 private:
  // With no iteration, only the body's types say what an element would have been. A size that they
  // leave open is zero.
  Array NoElements(size_t output) const {
    const Graph body = call_.surroundings().InferSubgraph("body", call_.inputs());
    const Type type = body.TypeOf(body.outputs[output]);
    Require(type.known(), "the body's output '", body.outputs[output], "' has no type");
    Dims dims = {0};
    for (const Dim& dim : type.shape.value_or(Shape())) dims.push_back(dim.known() ? dim.size : 0);
    return {type.dtype, dims};
  }

  const Call& call_;
  const Graph& body_;
  Data state_;
  std::vector<Arrays> scans_;
};

// The condition is the first part of the state. Without `cond`, it is passed on but not obeyed.
Results Loop(const Call& call) {
  Require(call.Has(0) || call.Has(1), "with neither a trip count nor a condition it never ends");
  const int64_t trips = call.Has(0) ? call[0].OnlyInt() : INT64_MAX;
  Data state = {call.Has(1) ? call[1] : Array::Scalar(DType::kBool, 1)};
  for (size_t i = 2; i < call.inputs().size(); ++i) state.push_back(call.Input(i));
  Iterations loop(call, std::move(state));
  for (int64_t i = 0; i < trips && (!call.Has(1) || IsTrue(loop.state()[0])); ++i) {
    loop.Step({Array::OfInts({}, {i})}, {});
  }
  Data outputs(loop.state().begin() + 1, loop.state().end());
  for (size_t i = 0; i < loop.scan_count(); ++i) outputs.emplace_back(loop.Stacked(i));
  return outputs;
}

// `inputs` are the first state and then the tensors to scan.
Data ScanOnce(const Call& call, const Arrays& inputs, size_t scanned, const Ints& reversed) {
  const size_t states = inputs.size() - scanned;
  const Ints axes = call.IntList("scan_input_axes", scanned, 0);
  const int64_t length = inputs[states].dim(axes[0]);
  for (size_t i = 0; i < scanned; ++i) {
    Require(inputs[states + i].dim(axes[i]) == length, "the scanned inputs differ in length");
  }
  Iterations scan(call, Data(inputs.begin(), inputs.begin() + states));
  for (int64_t t = 0; t < length; ++t) {
    Data elements;
    for (size_t i = 0; i < scanned; ++i) {
      const Array& x = inputs[states + i];
      elements.emplace_back(Pick(x, Axis(axes[i], x.rank()), reversed[i] ? length - 1 - t : t));
    }
    scan.Step({}, elements);
  }
  const Ints output_axes = call.IntList("scan_output_axes", scan.scan_count(), 0);
  const Ints prepended = call.IntList("scan_output_directions", scan.scan_count(), 0);
  Data outputs = scan.state();
  for (size_t i = 0; i < scan.scan_count(); ++i) {
    const Array y = scan.Stacked(i, prepended[i] != 0);
    outputs.emplace_back(MoveAxis(y, 0, Axis(output_axes[i], y.rank())));
  }
  return outputs;
}

// In opset 8 everything has a batch axis, and each sequence may have a length of its own.
Data ScanBatch(const Call& call, const Arrays& inputs, size_t scanned) {
  const size_t states = inputs.size() - scanned;
  const int64_t batch = inputs[states].dim(0);
  const int64_t longest = inputs[states].dim(1);
  if (batch == 0) throw Unsupported("Scan of an empty batch");
  if (call.Has(0)) RequireDims(call[0], {batch}, "sequence_lens");
  std::vector<Arrays> columns;
  for (int64_t b = 0; b < batch; ++b) {
    const int64_t length = call.Has(0) ? call[0].ints()[b] : longest;
    Require(length >= 0 && length <= longest, "the length ", length, " exceeds ", longest);
    Arrays one;
    for (const Array& x : inputs) {
      const bool is_state = one.size() < states;
      Require(x.dim(0) == batch && (is_state || x.dim(1) == longest), x, " does not fit the batch");
      one.push_back(is_state ? Pick(x, 0, b) : TakeAlong(Pick(x, 0, b), 0, Iota(length)));
    }
    const Data outputs = ScanOnce(call, one, scanned, call.IntList("directions", scanned, 0));
    const Ints padded = Joined(Iota(length), Ints(longest - length, -1));
    columns.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Array& y = outputs[i].array();
      columns[i].push_back(i < states ? y : TakeAlong(y, 0, padded));
    }
  }
  Data outputs;
  for (const Arrays& column : columns) outputs.emplace_back(Stack(column, 0));
  return outputs;
}

Results Scan(const Call& call) {
  Arrays inputs;
  for (size_t i = call.opset() < 9 ? 1 : 0; i < call.inputs().size(); ++i)
    inputs.push_back(call[i]);
  const int64_t scanned = call.Int("num_scan_inputs");
  Require(scanned > 0 && scanned <= std::ssize(inputs), "num_scan_inputs is ", scanned);
  if (call.opset() < 9) return ScanBatch(call, inputs, scanned);
  return ScanOnce(call, inputs, scanned, call.IntList("scan_input_directions", scanned, 0));
}

// Not by its function body, inside which the casts of the user's own graph would not round.
Results SequenceMap(const Call& call) {
  const size_t length = call.Input(0).sequence().size();
  for (const Datum& input : call.inputs()) {
    Require(input.is_array() || input.sequence().size() == length,
            "the sequences differ in length");
  }
  std::vector<Arrays> sequences(call.node().Get<Subgraph>("body")->outputs.size());
  for (size_t i = 0; i < length; ++i) {
    Data inputs;
    for (const Datum& x : call.inputs()) inputs.push_back(x.is_array() ? x : x.sequence()[i]);
    const Data outputs = call.surroundings().RunSubgraph("body", std::move(inputs));
    for (size_t k = 0; k < outputs.size(); ++k) sequences[k].push_back(outputs[k].array());
  }
  return Data(sequences.begin(), sequences.end());
}

constexpr Kernel kControlKernels[] = {
    {"If", If},
    {"Loop", Loop},
    {"Scan", Scan},
    {"SequenceMap", SequenceMap},
};

}  // namespace

std::span<const Kernel> ControlKernels() { return kControlKernels; }

}  // namespace assay::reference
