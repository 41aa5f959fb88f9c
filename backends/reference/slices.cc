#include "assay/backends/reference/slices.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay::reference {
namespace {

constexpr int64_t kSliceSize = 1 << 16;
constexpr int64_t kSmallestSliced = 4 * kSliceSize;
// Earlier opsets broadcast by attributes.
constexpr int kFirstOpset = 7;

// Whether the graph can run on slices of those inputs that have the shape of `large`.
bool CanSlice(const Graph& graph, std::span<const Value> inputs, const Tensor& large, Host& host) {
  const auto is_one_number = [&](const Tensor& tensor) {
    return tensor.size() == 1 && tensor.rank() <= large.rank();
  };
  std::unordered_set<std::string> sliced;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_tensor() || inputs[i].tensor().dtype() == DType::kString) return false;
    if (inputs[i].tensor().dims() == large.dims()) {
      sliced.insert(graph.inputs[i]);
    } else if (!is_one_number(inputs[i].tensor())) {
      return false;
    }
  }
  for (const auto& [name, constant] : graph.constants) {
    if (!is_one_number(constant) || constant.dtype() == DType::kString) return false;
  }
  const auto is_sliced = [&](const std::string& name) { return sliced.contains(name); };
  for (const Node& node : graph.nodes) {
    if (!node.domain.empty() || node.opset < kFirstOpset || HasHostKernel(node, host)) return false;
    if (node.op == "Constant" ? !is_one_number(ConstantValue(node))
                              : !operators::RecordOf(node).element_wise)
      return false;
    if (std::ranges::any_of(node.inputs, is_sliced))
      sliced.insert(node.outputs.begin(), node.outputs.end());
  }
  return std::ranges::all_of(graph.outputs, is_sliced);
}

Tensor SliceOf(const Tensor& whole, int64_t start) {
  Tensor slice(whole.dtype(), {std::min(kSliceSize, whole.size() - start)});
  std::memcpy(slice.mutable_data(),
              static_cast<const char*>(whole.data()) + start * ElementSize(whole.dtype()),
              slice.byte_size());
  return slice;
}

void StoreSlice(const Tensor& slice, int64_t start, Tensor& whole) {
  if (whole.dtype() == DType::kString) {
    std::ranges::copy(slice.elements<std::string>(), &whole.mutable_elements<std::string>()[start]);
    return;
  }
  std::memcpy(static_cast<char*>(whole.mutable_data()) + start * ElementSize(whole.dtype()),
              slice.data(), slice.byte_size());
}

}  // namespace

std::vector<Value> RunInSlices(const Graph& graph, std::span<const Value> inputs, Host& host,
                               const RunGraph& run) {
  const auto found = std::ranges::find_if(inputs, [](const Value& input) {
    return input.is_tensor() && input.tensor().size() >= kSmallestSliced;
  });
  if (found == inputs.end() || inputs.size() != graph.inputs.size() ||
      !CanSlice(graph, inputs, found->tensor(), host))
    return run(inputs);

  const Tensor& large = found->tensor();
  TensorList outputs;
  for (int64_t start = 0; start < large.size(); start += kSliceSize) {
    std::vector<Value> slices;
    for (const Value& input : inputs)
      slices.push_back(input.tensor().size() == 1 ? input : SliceOf(input.tensor(), start));
    const std::vector<Value> results = run(slices);
    for (size_t i = 0; i < results.size(); ++i) {
      if (start == 0) outputs.emplace_back(results[i].tensor().dtype(), large.dims());
      StoreSlice(results[i].tensor(), start, outputs[i]);
    }
  }
  return {outputs.begin(), outputs.end()};
}

}  // namespace assay::reference
