#include "assay/onnx/inference.h"

#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/contrib/definition.h"
#include "assay/ir/edges.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/schema_registry.h"
#include "assay/onnx/shape_rules.h"

namespace assay {
namespace {

bool IsConstantNode(const Node& node) { return node.op == "Constant" && node.domain.empty(); }

// With `lenient`, a node that breaks its rules just teaches nothing.
bool InferGraph(Graph& graph, Host& host, bool lenient) {
  bool learned = false;
  std::vector<std::string> lent_constants;
  const auto take_back = [&] {
    for (const std::string& name : lent_constants) graph.constants.erase(name);
  };
  for (Node& node : graph.nodes) {
    try {
      learned |= InferAndRecord(node, graph, host);
      if (IsConstantNode(node) && node.has_output(0) && !IsOverridden(node, host) &&
          graph.constants.emplace(node.outputs[0], ConstantValue(node)).second) {
        lent_constants.push_back(node.outputs[0]);
      }
    } catch (const Error& error) {
      if (lenient && error.kind() == ErrorKind::kInvalidInput) continue;
      take_back();
      throw;
    }
  }
  take_back();
  return learned;
}

// Infers a subgraph here and not in ONNX, which knows neither the host's operators nor a node's
// own opset.
class SubgraphInferencer : public onnx::GraphInferencer {
 public:
  SubgraphInferencer(Attribute& attribute, const Graph& scope, Host& host)
      : attribute_(attribute), scope_(scope), host_(host) {}

  std::vector<const onnx::TypeProto*> doInferencing(
      const std::vector<const onnx::TypeProto*>& inputs,
      const std::vector<const onnx::TensorProto*>& /*data*/) override {
    std::vector<const onnx::TypeProto*> outputs;
    Node holder{.attributes = {{"graph", attribute_}}};
    RewriteSubgraphs(holder, scope_, [&](Graph& graph) {
      if (inputs.size() != graph.inputs.size()) {
        throw InvalidInput("its subgraph has ", graph.inputs.size(), " inputs, not ",
                           inputs.size());
      }
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Type declared = graph.TypeOf(graph.inputs[i]);
        const Type type =
            MergeTypes(declared, inputs[i] ? ImportType(*inputs[i]) : Type()).value_or(declared);
        if (type.known()) graph.types[graph.inputs[i]] = type;
      }
      // A branch that is never taken may well be wrong for these shapes.
      InferGraph(graph, host_, /*lenient=*/true);
      for (const std::string& output : graph.outputs) {
        incomplete_ |= !graph.TypeOf(output).known();
        outputs.push_back(&types_.emplace_back(ExportType(graph.TypeOf(output))));
      }
      return true;
    });
    attribute_ = holder.attributes.at("graph");
    return outputs;
  }

  bool incomplete() const { return incomplete_; }

 private:
  Attribute& attribute_;
  const Graph& scope_;
  Host& host_;
  std::deque<onnx::TypeProto> types_;
  bool incomplete_ = false;
};

// What ONNX's context points into.
struct NodeFacts {
  NodeFacts(const Node& node, const Graph& scope) : proto(OutlineNode(node)) {
    for (const std::string& input : node.inputs) {
      if (input.empty()) continue;
      const Type type = TypeShownToOnnx(node, scope, input);
      types_by_name[input] = &types.emplace_back(ExportType(type));
      const Tensor* constant = scope.FindConstant(input);
      if (constant == nullptr || constant->size() > kSmallTensorElements) continue;
      ExportTensor(*constant, data.emplace_back());
      data_by_name[input] = &data.back();
    }
  }

  onnx::NodeProto proto;
  std::deque<onnx::TypeProto> types;
  std::deque<onnx::TensorProto> data;
  std::unordered_map<std::string, onnx::TypeProto*> types_by_name;
  std::unordered_map<std::string, const onnx::TensorProto*> data_by_name;
  onnx::ShapeInferenceOptions options{/*check_type_val=*/true, /*strict_mode_val=*/1};
};

class NodeContext : public onnx::shape_inference::InferenceContextImpl {
 public:
  NodeContext(NodeFacts& facts, Node& node, const Graph& scope, Host& host)
      : InferenceContextImpl(facts.proto, facts.types_by_name, facts.data_by_name, {},
                             facts.options) {
    for (auto& [key, attribute] : node.attributes) {
      if (std::holds_alternative<Subgraph>(attribute))
        subgraphs_.try_emplace(key, attribute, scope, host);
    }
  }

  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& key) override {
    if (!subgraphs_.contains(key)) throw InvalidInput("attribute '", key, "' is not a graph");
    return &subgraphs_.at(key);
  }

  bool HasUntypedSubgraph() const {
    return std::ranges::any_of(subgraphs_,
                               [](const auto& entry) { return entry.second.incomplete(); });
  }

 private:
  std::map<std::string, SubgraphInferencer> subgraphs_;
};

std::vector<Type> InferBySchema(const onnx::OpSchema& schema, Node& node, const Graph& scope,
                                Host& host) {
  NodeFacts facts(node, scope);
  NodeContext context(facts, node, scope, host);
  std::vector<Type> types(node.outputs.size());
  try {
    // The inference functions take the ports and attributes on trust.
    schema.Verify(facts.proto);
    schema.GetTypeAndShapeInferenceFunction()(context);
    schema.CheckInputOutputType(context);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    if (context.HasUntypedSubgraph()) return types;
    std::vector<std::string> inputs;
    for (const std::string& input : node.inputs)
      inputs.push_back(input.empty() ? "_" : StrCat(input, ": ", scope.TypeOf(input)));
    throw InvalidInput(OneLine(error.what()), inputs.empty() ? "" : "; its inputs are ",
                       StrJoin(inputs, ", "));
  }
  for (size_t i = 0; i < types.size(); ++i) types[i] = ImportType(*context.getOutputType(i));
  CorrectInferredTypes(node, scope, types);
  return types;
}

std::vector<Type> InferByBody(const Node& node, const Graph& scope, Host& host) {
  std::vector<Type> types;
  for (const std::string& input : node.inputs) types.push_back(scope.TypeOf(input));
  Graph expanded = Isolate(node, scope);
  for (const std::string& output : node.outputs) expanded.types.erase(output);
  if (const std::optional<Graph> body = FunctionBody(node, types)) {
    NameSource names(expanded);
    expanded.nodes.clear();
    Inline(*body, node, names, expanded);
    InferTypes(expanded, host);
  }
  types.clear();
  for (const std::string& output : node.outputs) types.push_back(expanded.TypeOf(output));
  return types;
}

// A backend may well know an attribute or an input that the body lacks.
std::vector<Type> InferByContribBody(const Node& node, const Graph& scope, Host& host) {
  try {
    return InferByBody(node, scope, host);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    return std::vector<Type>(node.outputs.size());
  }
}

std::vector<Type> InferByHost(const Operator& op, const Node& node, const Graph& scope,
                              Host& host) {
  const Graph isolated = Isolate(node, scope);
  const std::vector<Type> present = op.infer(isolated, host);
  if (present.size() != isolated.outputs.size()) {
    throw InvalidInput("its inference gave ", Counted(std::ssize(present), "type"), " for ",
                       Counted(std::ssize(isolated.outputs), "output"));
  }
  std::vector<Type> types(node.outputs.size());
  for (size_t i = 0, next = 0; i < types.size(); ++i) {
    if (node.has_output(i)) types[i] = present[next++];
  }
  return types;
}

}  // namespace

std::vector<Type> InferNode(Node& node, const Graph& scope, Host& host) {
  try {
    if (const auto op = host.FindOperator(node.qualified_op()); op && op->infer) {
      return InferByHost(*op, node, scope, host);
    }
    if (IsConstantNode(node) && node.outputs.size() == 1) return {Type::Of(ConstantValue(node))};
    const onnx::OpSchema* schema = FindSchema(node);
    if (schema == nullptr && contrib::FindDefinition(node))
      return InferByContribBody(node, scope, host);
    const auto typed = [&](const std::string& input) {
      return input.empty() || scope.TypeOf(input).known();
    };
    if (schema == nullptr || !std::ranges::all_of(node.inputs, typed) ||
        !WhatIsTooNew(node).empty()) {
      return std::vector<Type>(node.outputs.size());
    }
    const bool has_body = schema->HasFunction() || schema->HasContextDependentFunction();
    if (has_body && !schema->has_type_and_shape_inference_function()) {
      return InferByBody(node, scope, host);
    }
    return InferBySchema(*schema, node, scope, host);
  } catch (const Error& error) {
    throw error.In(Describe(node));
  }
}

bool InferAndRecord(Node& node, Graph& graph, Host& host) {
  const bool has_subgraphs = !SubgraphsOf(node).empty();
  const Attributes before = has_subgraphs ? node.attributes : Attributes();
  const std::vector<Type> types = InferNode(node, graph, host);
  bool learned = has_subgraphs && !SameAttributes(node.attributes, before);
  for (size_t i = 0; i < types.size(); ++i) {
    if (!node.has_output(i) || !types[i].known()) continue;
    const Type declared = graph.TypeOf(node.outputs[i]);
    const std::optional<Type> merged = MergeTypes(declared, types[i]);
    if (!merged) {
      throw InvalidInput(Describe(node), ": '", node.outputs[i], "' is declared as ", declared,
                         " but is ", types[i]);
    }
    learned |= *merged != declared;
    graph.types[node.outputs[i]] = *merged;
  }
  return learned;
}

bool InferTypes(Graph& graph, Host& host) { return InferGraph(graph, host, /*lenient=*/false); }

Tensor ConstantValue(const Node& node) {
  if (!IsConstantNode(node) || node.attributes.size() != 1) {
    throw InvalidInput(Describe(node), " is not a Constant with exactly one value");
  }
  const auto list = [](const auto& items) { return Dims{std::ssize(items)}; };
  const std::string& key = node.attributes.begin()->first;
  if (key == "value_int") return Tensor::FromInts(DType::kInt64, {}, {node.Get<int64_t>(key)});
  if (key == "value_float") return Tensor::FromDoubles(DType::kFloat32, {}, {node.Get<float>(key)});
  if (key == "value_string") return Tensor::FromStrings({}, {node.Get<std::string>(key)});
  if (key == "value_ints") {
    const auto& numbers = node.Get<std::vector<int64_t>>(key);
    return Tensor::FromInts(DType::kInt64, list(numbers), numbers);
  }
  if (key == "value_floats") {
    const auto& numbers = node.Get<std::vector<float>>(key);
    return Tensor::FromDoubles(DType::kFloat32, list(numbers), {numbers.begin(), numbers.end()});
  }
  if (key == "value_strings") {
    const auto& texts = node.Get<std::vector<std::string>>(key);
    return Tensor::FromStrings(list(texts), texts);
  }
  return node.Get<Tensor>("value");
}

}  // namespace assay
