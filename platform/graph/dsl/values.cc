#include "assay/dsl/values.h"

#include <algorithm>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"

namespace assay {
namespace {

bool IsConstantNode(const Node& node) {
  return node.qualified_op() == "Constant" && node.has_output(0);
}

// Gives each port that allows only one type a constant of its own, and returns their names.
// `constants` has those of the outer graphs, and becomes all that this graph sees.
std::set<std::string> PinConstants(Graph& graph, DType dtype, NamedTensors& constants,
                                   NameSource& names) {
  for (const std::string& input : graph.inputs) constants.erase(input);
  for (const auto& [name, tensor] : graph.constants) constants[name] = tensor;
  std::set<std::string> pinned;
  for (Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const auto constant = constants.find(node.inputs[i]);
      if (constant == constants.end() || constant->second.dtype() != dtype ||
          !HasFixedInputType(node, i))
        continue;
      node.inputs[i] = *pinned.insert(names.Fresh(node.inputs[i])).first;
      graph.constants[node.inputs[i]] = constant->second;
    }
    for (const std::string& output : node.outputs) constants.erase(output);
    if (IsConstantNode(node)) constants[node.outputs[0]] = ConstantValue(node);
  }
  return pinned;
}

void RetypeAttributes(Node& node, DType from, DType to) {
  if (IsConstantNode(node)) node.attributes = {{"value", ConstantValue(node)}};
  if (node.qualified_op() == "ConstantOfShape")
    node.attributes.emplace("value", Tensor(DType::kFloat32, {1}));
  for (auto& [key, attribute] : node.attributes) {
    if (const auto* tensor = std::get_if<Tensor>(&attribute); tensor && tensor->dtype() == from) {
      attribute = ConvertTensor(*tensor, to);
    } else if ((key == "to" || key == "dtype" || key == "output_dtype") &&
               attribute == Attribute(static_cast<int64_t>(from))) {
      attribute = static_cast<int64_t>(to);
    }
  }
}

// `constants` has those of the outer graphs, as they were before their conversion.
Graph RetypeAtEveryDepth(Graph graph, DType from, DType to, NamedTensors constants,
                         NameSource& names) {
  const std::set<std::string> pinned = PinConstants(graph, from, constants, names);
  for (auto& [name, tensor] : graph.constants) {
    if (tensor.dtype() == from && !pinned.contains(name)) tensor = ConvertTensor(tensor, to);
  }
  for (auto& [name, type] : graph.types) {
    if (type.dtype == from) type.dtype = to;
  }
  for (Node& node : graph.nodes) {
    RetypeAttributes(node, from, to);
    for (auto& [key, attribute] : node.attributes) {
      if (const auto* subgraph = std::get_if<Subgraph>(&attribute))
        attribute = Subgraph(RetypeAtEveryDepth(**subgraph, from, to, constants, names));
    }
  }
  return graph;
}

}  // namespace

ValueInfo ValueInfoOf(const std::string& name, const Value& value) {
  const Type type = TypeOf(value);
  if (!type.known())
    throw InvalidInput("'", name, "' is ", value.is_none() ? "none" : "an empty list",
                       ", and so has no element type");
  if (!Conforms(value, type))
    throw InvalidInput("the tensors of '", name, "' differ in their element types");
  return {name, type};
}

ValueInfo ValueInfoOf(const Graph& graph, const std::string& name) {
  if (!graph.TypeOf(name).known()) throw InvalidInput("the graph has no type for '", name, "'");
  return {name, graph.TypeOf(name)};
}

Graph BindParams(Graph graph, const NamedTensors& params) {
  for (const auto& [name, tensor] : params) {
    const auto count = std::ranges::count(graph.inputs, name);
    if (count == 0) continue;
    if (count > 1)
      throw InvalidInput("cannot bind '", name, "': ", count, " inputs have that name");
    if (!Conforms(tensor, graph.TypeOf(name))) {
      throw InvalidInput("cannot bind '", name, "': it is ", graph.TypeOf(name),
                         ", and the tensor is ", Type::Of(tensor));
    }
    std::erase(graph.inputs, name);
    graph.types.erase(name);
    graph.constants[name] = tensor;
  }
  return graph;
}

Tensor ConvertTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (IsFloat(tensor.dtype()) || IsFloat(dtype))
    return Tensor::FromDoubles(dtype, tensor.dims(), tensor.ToDoubles());
  return Tensor::FromInts(dtype, tensor.dims(), tensor.ToInts());
}

Graph Retype(Graph graph, const std::map<std::string, DType>& dtypes) {
  std::vector<std::string> known = graph.inputs;
  known.insert(known.end(), graph.outputs.begin(), graph.outputs.end());
  std::erase_if(graph.types,
                [&](const auto& entry) { return std::ranges::count(known, entry.first) == 0; });
  for (auto& [name, tensor] : graph.constants) {
    if (dtypes.contains(known.emplace_back(name))) tensor = ConvertTensor(tensor, dtypes.at(name));
  }
  for (Node& node : graph.nodes) {
    if (!IsConstantNode(node) || !dtypes.contains(known.emplace_back(node.outputs[0]))) continue;
    node.attributes = {{"value", ConvertTensor(ConstantValue(node), dtypes.at(node.outputs[0]))}};
  }
  for (const auto& [name, dtype] : dtypes) {
    if (std::ranges::count(known, name) == 0)
      throw InvalidInput(UnknownName("input, constant or output", name, known));
    if (!graph.constants.contains(name)) graph.types[name].dtype = dtype;
  }
  return graph;
}

Graph Retype(Graph graph, DType from, DType to) {
  if (from == to) return graph;
  NameSource names(graph);
  return RetypeAtEveryDepth(std::move(graph), from, to, NamedTensors(), names);
}

Graph HideInputs(Graph graph) {
  NameSource names(graph);
  std::vector<Node> reshapes;
  for (const std::string& input : std::exchange(graph.inputs, {})) {
    const Type type = graph.TypeOf(input);
    if (!type.known()) throw InvalidInput("input '", input, "' has no declared type to keep");
    if (!type.is_tensor()) {
      graph.inputs.push_back(input);
      continue;
    }
    const std::string seed = graph.inputs.emplace_back(names.Fresh(input + "_seed"));
    const std::string shape = graph.inputs.emplace_back(names.Fresh(input + "_shape"));
    graph.types[seed] = {type.dtype, Shape(1)};
    graph.types[shape] = {DType::kInt64, Shape(1)};
    reshapes.push_back({.op = "Reshape",
                        .inputs = {seed, shape},
                        .outputs = {input},
                        .opset = graph.opsets.at("")});
  }
  graph.nodes.insert(graph.nodes.begin(), reshapes.begin(), reshapes.end());
  return graph;
}

}  // namespace assay
