// If, Loop and Scan. Their subgraphs are compiled like any other graph.
#include <algorithm>
#include <limits>

#include "assay/backends/llvm_cpu/lower/op.h"
#include "assay/backends/llvm_cpu/runtime/slices.h"
#include "assay/backends/llvm_cpu/runtime/structural.h"

namespace assay::llvm_cpu {
namespace {

int64_t ScalarOf(const Value& value) { return value.tensor().Reshaped({}).GetInt(0); }

// The outputs of a body from one on, as the iterations give them.
class ScanOutputs {
 public:
  ScanOutputs(const Node& node, size_t first) : body_(*node.Get<Subgraph>("body")), first_(first) {
    Expect(body_.outputs.size() >= first, "the body has too few outputs");
    parts_.resize(body_.outputs.size() - first);
  }

  size_t size() const { return parts_.size(); }

  void Add(const Values& results) {
    for (size_t k = 0; k < size(); ++k) parts_[k].push_back(results[first_ + k].tensor());
  }

  Tensor Stacked(size_t k, int64_t axis, bool reversed) {
    if (reversed) std::ranges::reverse(parts_[k]);
    if (!parts_[k].empty()) return Stack(parts_[k], axis);
    // With no iteration, there is only the declared type to go by.
    const Type type = body_.TypeOf(body_.outputs[first_ + k]);
    if (!type.known()) throw Unsupported("an empty scan output of unknown type");
    Dims dims;
    for (const Dim& dim : type.shape.value_or(Shape()))
      dims.push_back(std::max<int64_t>(dim.size, 0));
    dims.insert(dims.begin() + NormalizeAxis(axis, std::ssize(dims) + 1), 0);
    return {type.dtype, dims};
  }

 private:
  const Graph& body_;
  size_t first_;
  std::vector<TensorList> parts_;
};

Values If(const Invocation& call) {
  return call.run(ScalarOf(call.inputs.at(0)) != 0 ? "then_branch" : "else_branch", {});
}

Values Loop(const Invocation& call) {
  const Node& node = call.node;
  const int64_t limit =
      node.has_input(0) ? ScalarOf(call.inputs[0]) : std::numeric_limits<int64_t>::max();
  Expect(node.has_input(0) || node.has_input(1), "it has neither a trip count nor a condition");
  // The condition, and then the carried values.
  Values state = Part(call.inputs, 2);
  state.insert(state.begin(),
               node.has_input(1) ? call.inputs[1] : Tensor::FromInts(DType::kBool, {}, {1}));
  ScanOutputs scanned(node, state.size());
  for (int64_t i = 0; i < limit && (!node.has_input(1) || ScalarOf(state[0]) != 0); ++i) {
    Values inputs = state;
    inputs.insert(inputs.begin(), Tensor::FromInts(DType::kInt64, {}, {i}));
    const Values results = call.run("body", inputs);
    state = Part(results, 0, state.size());
    scanned.Add(results);
  }
  Values outputs = Part(state, 1);
  for (size_t k = 0; k < scanned.size(); ++k) outputs.emplace_back(scanned.Stacked(k, 0, false));
  return outputs;
}

Values Scan(const Invocation& call) {
  const Node& node = call.node;
  const auto setting = [&](const char* key, size_t k) {
    const Dims list = node.Get(key, Dims());
    return k < list.size() ? list[k] : 0;
  };
  const int64_t count = node.Get<int64_t>("num_scan_inputs");
  Expect(count > 0 && count <= std::ssize(call.inputs), "num_scan_inputs is ", count);
  Values state = Part(call.inputs, 0, call.inputs.size() - count);
  std::vector<TensorList> slices;
  for (int64_t k = 0; k < count; ++k) {
    slices.push_back(
        Unstack(call.inputs[state.size() + k].tensor(), setting("scan_input_axes", k)));
    if (setting(node.opset < 9 ? "directions" : "scan_input_directions", k) != 0)
      std::ranges::reverse(slices[k]);
    Expect(slices[k].size() == slices[0].size(), "the scan inputs differ in length");
  }
  ScanOutputs scanned(node, state.size());
  for (size_t i = 0; i < slices[0].size(); ++i) {
    Values inputs = state;
    for (const TensorList& input : slices) inputs.emplace_back(input[i]);
    const Values results = call.run("body", inputs);
    state = Part(results, 0, state.size());
    scanned.Add(results);
  }
  for (size_t k = 0; k < scanned.size(); ++k) {
    state.emplace_back(scanned.Stacked(k, setting("scan_output_axes", k),
                                       setting("scan_output_directions", k) != 0));
  }
  return state;
}

// In opset 8, every value has a batch axis in front.
Values BatchedScan(const Invocation& call) {
  if (call.node.has_input(0)) throw Unsupported("sequence_lens");
  std::vector<Values> batch;
  for (const Value& input : Part(call.inputs, 1)) {
    const TensorList items = Unstack(input.tensor(), 0);
    if (items.empty()) throw Unsupported("an empty batch");
    Expect(batch.empty() || batch.size() == items.size(), "the inputs differ in batch size");
    batch.resize(items.size());
    for (size_t b = 0; b < items.size(); ++b) batch[b].emplace_back(items[b]);
  }
  std::vector<TensorList> results;
  for (const Values& inputs : batch) {
    const Values outputs = Scan({call.node, inputs, call.run});
    results.resize(outputs.size());
    for (size_t k = 0; k < outputs.size(); ++k) results[k].push_back(outputs[k].tensor());
  }
  Values outputs;
  for (const TensorList& result : results) outputs.emplace_back(Stack(result, 0));
  return outputs;
}

}  // namespace

StructuralOp FindControlFlowOp(const Node& node) {
  if (!node.domain.empty()) return nullptr;
  if (node.op == "If") return If;
  if (node.op == "Loop") return Loop;
  if (node.op == "Scan") return node.opset < 9 ? BatchedScan : Scan;
  return nullptr;
}

}  // namespace assay::llvm_cpu
