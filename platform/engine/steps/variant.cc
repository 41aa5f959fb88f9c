#include "assay/engine/steps/variant.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/dsl/values.h"
#include "assay/matrix/axes.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

Value Retyped(const Value& value, DType dtype) {
  const auto convert = [&](const Tensor& tensor) {
    return tensor.dtype() == DType::kFloat32 ? ConvertTensor(tensor, dtype) : tensor;
  };
  if (!value.is_sequence()) return value.is_tensor() ? convert(value.tensor()) : value;
  TensorList tensors;
  for (const Tensor& tensor : value.sequence()) tensors.push_back(convert(tensor));
  return tensors;
}

// Returns the error of type inference, or "" if the graph is valid.
std::string TypeErrorIn(Graph graph, Host& host) {
  try {
    InferTypes(graph, host);
    return "";
  } catch (const Error& error) {
    return OneLine(error.what());
  }
}

// Returns why the type cannot be changed, or "" on success.
std::string ChangeDType(Case& data, const std::string& name, Host& host) {
  DType dtype = DType::kFloat32;
  for (const DType candidate : AllDTypes()) {
    if (ToString(candidate) == name) dtype = candidate;
  }
  if (dtype == DType::kFloat32) return "";
  const Graph& graph = data.model.graph();
  if (std::ranges::count(FactsOf(graph).dtypes, "float32") == 0)
    return "it has no float32 input or output to turn into " + name;
  Graph retyped = Retype(graph, DType::kFloat32, dtype);
  // A model that was already invalid is not skipped, so that its cell reports the error.
  if (const std::string fault = TypeErrorIn(retyped, host);
      !fault.empty() && TypeErrorIn(graph, host).empty())
    return StrCat("ONNX does not allow it in ", name, ": ", fault);
  data.model = std::move(retyped);
  data.tolerance.reset();
  for (DataSet& set : data.data_sets) {
    set.outputs.reset();
    for (std::optional<Value>& input : set.inputs) {
      if (input) input = Retyped(*input, dtype);
    }
  }
  return "";
}

// Returns whether any input has the symbol.
bool DropOtherSizes(Case& data, const std::string& symbol, int64_t size) {
  const Graph& graph = data.model.graph();
  bool found = false;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Type type = graph.TypeOf(graph.inputs[i]);
    if (!type.shape) continue;
    for (Dim& dim : *type.shape) {
      if (dim.symbol != symbol) continue;
      dim = size;
      found = true;
    }
    for (DataSet& set : data.data_sets) {
      if (!set.inputs[i] || Conforms(*set.inputs[i], type)) continue;
      set.inputs[i].reset();
      set.outputs.reset();
    }
  }
  return found;
}

}  // namespace

Variant MakeVariant(Case data, const Mode& mode, Host& host) {
  Variant variant{std::move(data)};
  for (const AxisValue& axis : mode.axes) {
    if (axis.axis == kDTypeAxis) variant.skip_reason = ChangeDType(variant.data, axis.value, host);
    if (!axis.axis.starts_with(kDimAxis) || !variant.skip_reason.empty()) continue;
    const std::string symbol = axis.axis.substr(kDimAxis.size());
    const int64_t size = ParseNumber<int64_t>(axis.value).value();
    if (DropOtherSizes(variant.data, symbol, size)) {
      variant.sizes[symbol] = size;
    } else {
      variant.absent_dims.push_back(axis.axis);
    }
  }
  return variant;
}

Model WithSizes(const Model& model, const std::map<std::string, int64_t>& sizes) {
  if (sizes.empty()) return model;
  Graph graph = model.graph();
  for (auto& [name, type] : graph.types) {
    if (!type.shape) continue;
    for (Dim& dim : *type.shape) {
      if (sizes.contains(dim.symbol)) dim = sizes.at(dim.symbol);
    }
  }
  return graph;
}

}  // namespace assay
