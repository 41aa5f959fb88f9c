#include "assay/inputs/input_dependence.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

bool IsOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.domain.empty() && std::ranges::find(ops, node.op) != ops.end();
}

bool ComparesAlongAxis(const Node& node) {
  return IsOneOf(node, {"ArgMax", "ArgMin", "Hardmax", "LogSoftmax", "Softmax"});
}

// Returns the graph with the types that follow from these very inputs.
Graph TypedFor(Graph graph, const std::vector<Value>& inputs, Host& host) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_tensor()) graph.types[graph.inputs[i]].shape = TypeOf(inputs[i]).shape;
  }
  try {
    InferTypes(graph, host);
  } catch (const Error& error) {
    // The oracle has run the graph, and the types so far still help.
    host.Log(LogLevel::kDebug, "faker", error.what());
  }
  return graph;
}

// Whether a node that compares along an axis has only one element there.
bool HasOneElementToCompare(const Node& node, const Graph& graph) {
  const Type type = graph.TypeOf(node.inputs[0]);
  if (!type.shape) return false;
  const bool finds_index = node.op.starts_with("Arg");
  // Before opset 13, the softmax family takes all the later axes too.
  const bool flattens = !finds_index && node.opset < 13;
  const int64_t rank = std::ssize(*type.shape);
  int64_t axis = node.Get<int64_t>("axis", finds_index ? 0 : flattens ? 1 : -1);
  if (axis < 0) axis += rank;
  if (axis < 0 || axis >= rank) return false;
  const auto first = type.shape->begin() + axis;
  return std::all_of(first, flattens ? type.shape->end() : first + 1,
                     [](const Dim& dim) { return dim.size == 1; });
}

bool IsAllZeros(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString || IsComplex(tensor.dtype())) return false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.GetDouble(i) != 0) return false;
  }
  return true;
}

// Whether the node gives the same elements whatever finite ones it reads.
bool IgnoresElements(const Node& node, const Graph& graph,
                     const std::map<std::string, Tensor>& constant_nodes) {
  if (IsOneOf(node, {"ConstantOfShape", "EyeLike"})) return true;
  if (ComparesAlongAxis(node)) return HasOneElementToCompare(node, graph);
  if (IsOneOf(node, {"BitwiseXor", "Div", "Equal", "Greater", "GreaterOrEqual", "Less",
                     "LessOrEqual", "Mod", "Sub", "Xor"}))
    return node.inputs.size() == 2 && node.inputs[0] == node.inputs[1];
  return IsOneOf(node, {"And", "BitwiseAnd", "Mul"}) &&
         std::ranges::any_of(node.inputs, [&](const std::string& name) {
           const Tensor* constant =
               constant_nodes.contains(name) ? &constant_nodes.at(name) : graph.FindConstant(name);
           return constant != nullptr && IsAllZeros(*constant);
         });
}

void FollowNodes(const Graph& graph, InputDependence& found);

// Whether a node with subgraphs passes on what its inputs depend on.
bool SubgraphsDepend(const Node& node, InputDependence& found) {
  const auto depends = [&](const std::string& name) { return found.elements.contains(name); };
  // These inputs decide what runs, and how often.
  const size_t deciding = node.op == "Loop" ? 2 : node.op == "If" ? 1 : 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (i < deciding ? depends(node.inputs[i]) : found.shapes.contains(node.inputs[i])) return true;
  }
  return std::ranges::any_of(SubgraphsOf(node), [&](const Graph* inner) {
    if (node.op != "If" && inner->inputs.size() != node.inputs.size()) return true;
    for (size_t i = 0; i < inner->inputs.size(); ++i) {
      if (depends(node.inputs.at(i))) found.elements.insert(inner->inputs[i]);
    }
    FollowNodes(*inner, found);
    return std::ranges::any_of(inner->outputs, depends);
  });
}

void FollowNodes(const Graph& graph, InputDependence& found) {
  std::map<std::string, Tensor> constant_nodes;
  for (const Node& node : graph.nodes) {
    if (IsOneOf(node, {"Constant"})) constant_nodes[node.outputs[0]] = ConstantValue(node);
    std::vector<std::string> read = ValuesRead(node);
    if (IsOneOf(node, {"CastLike"})) read.resize(1);
    const auto reads = [&](const std::unordered_set<std::string>& names) {
      return std::ranges::any_of(read,
                                 [&](const std::string& name) { return names.contains(name); });
    };
    bool elements = reads(found.elements);
    bool shapes = reads(found.shapes);
    if (IsOneOf(node, {"OptionalHasElement", "SequenceLength", "Shape", "Size"})) {
      elements = shapes;
      shapes = false;
    }
    if (IsOneOf(node, {"If", "Loop", "Scan", "SequenceMap"}))
      elements = elements && SubgraphsDepend(node, found);
    if (!elements || IgnoresElements(node, graph, constant_nodes)) continue;
    shapes |= IsOneOf(node, {"Compress", "NonMaxSuppression", "NonZero", "Unique"});
    for (const std::string& output : node.outputs) {
      if (output.empty()) continue;
      found.elements.insert(output);
      if (shapes) found.shapes.insert(output);
      // Outside training, the mask of a Dropout is all true.
      if (IsOneOf(node, {"Dropout"})) break;
    }
  }
}

}  // namespace

InputDependence FindInputDependence(const Graph& graph, const std::vector<Value>& inputs,
                                    const std::vector<bool>& faked, Host& host) {
  InputDependence found;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool empty = inputs[i].is_tensor() && inputs[i].tensor().size() == 0;
    if (faked[i] && !empty) found.elements.insert(graph.inputs[i]);
  }
  if (std::ranges::any_of(graph.nodes, ComparesAlongAxis)) {
    FollowNodes(TypedFor(graph, inputs, host), found);
  } else {
    FollowNodes(graph, found);
  }
  return found;
}

}  // namespace assay
