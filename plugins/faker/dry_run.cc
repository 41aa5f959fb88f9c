#include "assay/faker/dry_run.h"

#include <algorithm>
#include <utility>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/faker/input_roles.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

// Indices may be many, but the floats that decide a shape are a few scales.
constexpr int64_t kMostComputedIntegers = 1 << 16;
constexpr int64_t kMostComputedFloats = 64;

bool IsWorthComputing(const Type& type) {
  return type.is_static() &&
         NumElements(type.dims()) <=
             (IsFloat(type.dtype) ? kMostComputedFloats : kMostComputedIntegers);
}

Tensor ShapeOrSize(const Node& node, const Dims& dims) {
  if (node.op == "Size") return Tensor::FromInts(DType::kInt64, {}, {NumElements(dims)});
  const int64_t rank = std::ssize(dims);
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = place(node.Get<int64_t>("start", 0));
  const int64_t end = std::max(start, place(node.Get<int64_t>("end", rank)));
  return Tensor::FromInts(DType::kInt64, {end - start}, {dims.begin() + start, dims.begin() + end});
}

// Returns nothing unless the node's results are small and follow from what is known.
std::vector<Value> ComputeIfSmall(const Node& node, const Graph& scope) {
  const std::string op = node.qualified_op();
  if (op == "Constant") return {ConstantValue(node)};
  if ((op == "Shape" || op == "Size") && scope.TypeOf(node.inputs.at(0)).is_static())
    return {ShapeOrSize(node, scope.TypeOf(node.inputs[0]).dims())};
  std::vector<Value> inputs;
  for (const std::string& name : node.inputs) {
    const Tensor* constant = scope.FindConstant(name);
    if (!name.empty() && (!constant || constant->size() > kMostComputedIntegers)) return {};
    inputs.push_back(constant ? Value(*constant) : Value());
  }
  for (const std::string& name : node.outputs) {
    if (!IsWorthComputing(scope.TypeOf(name))) return {};
  }
  return reference::RunNode(node, inputs);
}

bool IndicesFit(const Node& node, const Dims& data, const Tensor& indices) {
  const bool by_rows = node.op == "GatherND";
  if (by_rows && indices.rank() == 0) return false;
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t axis = by_rows ? node.Get<int64_t>("batch_dims", 0) + i % indices.dims().back()
                           : node.Get<int64_t>("axis", 0);
    if (axis < 0) axis += std::ssize(data);
    if (axis < 0 || axis >= std::ssize(data)) return false;
    if (indices.GetInt(i) >= data[axis] || indices.GetInt(i) < -data[axis]) return false;
  }
  return true;
}

// Checks what ONNX's inference does not.
bool OperandsFit(const Node& node, const Graph& scope) {
  if (!node.domain.empty() || !node.has_input(0) || !node.has_output(0) ||
      !scope.TypeOf(node.inputs[0]).is_static())
    return true;
  const Dims data = scope.TypeOf(node.inputs[0]).dims();
  const Type result = scope.TypeOf(node.outputs[0]);
  if (node.op.starts_with("Gather") && node.has_input(1) && scope.FindConstant(node.inputs[1]))
    return IndicesFit(node, data, *scope.FindConstant(node.inputs[1]));
  // A kernel that is larger than its image leaves no size, or 0.
  if (!result.is_static())
    return !node.Has("kernel_shape") || node.op == "MaxUnpool" || !result.shape;
  if (operators::RecordOf(node).inputs.keeps == operators::Keeps::kEachElementOnce)
    return NumElements(data) == NumElements(result.dims());
  if (SlidesAWindow(node) && NumElements(data) > 0 && NumElements(result.dims()) == 0) return false;
  const Type weight = node.has_input(1) ? scope.TypeOf(node.inputs[1]) : Type();
  if (!weight.is_static() || weight.shape->size() < 2 || data.size() < 2) return true;
  if (node.op == "Conv") return data[1] == weight.dims()[1] * node.Get<int64_t>("group", 1);
  return node.op != "Gemm" || data[node.Get<int64_t>("transA", 0) != 0 ? 0 : 1] ==
                                  weight.dims()[node.Get<int64_t>("transB", 0) != 0 ? 1 : 0];
}

bool ShrinksToAPoint(const Node& node, const Graph& scope) {
  if (!SlidesAWindow(node) || !node.has_output(0)) return false;
  const Type result = scope.TypeOf(node.outputs[0]);
  return result.is_static() && result.shape->size() > 2 &&
         std::ranges::any_of(node.Get<Dims>("strides", {}), [](int64_t n) { return n > 1; }) &&
         std::all_of(result.shape->begin() + 2, result.shape->end(),
                     [](const Dim& dim) { return dim.size == 1; });
}

// Adds the node's results to the scope, and returns whether its operands fit.
bool TakeStep(Node node, const Graph& graph, Graph& scope, Host& host) {
  const bool has_subgraphs = !SubgraphsOf(node).empty();
  try {
    const std::vector<Type> types = InferNode(node, scope, host);
    for (size_t i = 0; i < types.size(); ++i) {
      // Declared shapes are often stale once an input's has been opened.
      const std::string& name = node.outputs[i];
      if (node.has_output(i))
        scope.types[name] = types[i].known() ? types[i] : Type{graph.TypeOf(name).dtype};
    }
    if (has_subgraphs || IsOverridden(node, host)) return true;
    if (!OperandsFit(node, scope)) return false;
    const std::vector<Value> values = ComputeIfSmall(node, scope);
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_tensor()) scope.constants[node.outputs.at(i)] = values[i].tensor();
    }
  } catch (const Error& error) {
    // A branch that is never taken need not fit.
    return has_subgraphs || error.kind() != ErrorKind::kInvalidInput;
  }
  return true;
}

}  // namespace

DryRun RunDry(const Graph& graph, std::map<std::string, Type> input_types,
              const std::map<std::string, Tensor>& known, Host& host) {
  Graph scope{
      .constants = graph.constants, .types = std::move(input_types), .opsets = graph.opsets};
  scope.constants.insert(known.begin(), known.end());
  DryRun run;
  const auto note_sizes = [&](const Type& type) {
    for (const Dim& dim : type.shape.value_or(Shape())) run.misfit_sizes.push_back(dim.size);
  };
  for (const Node& node : graph.nodes) {
    if (!TakeStep(node, graph, scope, host)) {
      for (const std::string& name : node.inputs) note_sizes(scope.TypeOf(name));
      for (const std::string& name : node.outputs) note_sizes(scope.TypeOf(name));
      break;
    }
    run.shrinks_to_a_point |= ShrinksToAPoint(node, scope);
    ++run.fitting_nodes;
  }
  run.fits = run.fitting_nodes == graph.nodes.size();
  for (const std::string& name : graph.outputs) {
    if (!run.fits || MergeTypes(graph.TypeOf(name), scope.TypeOf(name))) continue;
    run.fits = false;
    note_sizes(graph.TypeOf(name));
  }
  run.types = std::move(scope.types);
  return run;
}

}  // namespace assay
