#include "assay/onnx/schema.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/contrib/definition.h"
#include "assay/ir/edges.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/own_bodies.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/schema_registry.h"

namespace assay {
namespace {

// A body is written for some opset, which may be newer than the node's.
int BestVersion(const std::vector<int>& rising_versions, int opset) {
  const auto newer = std::ranges::upper_bound(rising_versions, opset);
  return newer == rising_versions.begin() ? *newer : *(newer - 1);
}

// Moves nodes to the caller's opset wherever that leaves their meaning alone.
bool AdoptOpset(Graph& graph, const Node& call) {
  for (Node& node : graph.nodes) {
    if (node.domain == call.domain && FindSchema(node) == FindSchemaAt(node, call.opset)) {
      node.opset = call.opset;
    }
    RewriteSubgraphs(node, {}, [&](Graph& inner) { return AdoptOpset(inner, call); });
  }
  return true;
}

struct Scope {
  const Scope* outer;
  std::unordered_set<std::string_view> values;

  bool Sees(std::string_view value) const {
    return values.contains(value) || (outer && outer->Sees(value));
  }
  void Define(const std::string& value) {
    if (!values.insert(value).second) throw InvalidInput("'", value, "' is defined twice");
  }
};

void VerifyPorts(const Node& node) {
  if (node.op.empty() || node.opset < 1) throw InvalidInput("it lacks an operator or an opset");
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr) {
    if (const auto* definition = contrib::FindDefinition(node))
      contrib::VerifyNode(*definition, node);
    return;
  }
  if (!WhatIsTooNew(node).empty()) return;
  try {
    schema->Verify(OutlineNode(node));
  } catch (const std::exception& error) {
    throw InvalidInput(OneLine(error.what()));
  }
}

void VerifyIn(const Graph& graph, const Scope* outer) {
  Scope scope{outer};
  for (const std::string& input : graph.inputs) scope.Define(input);
  for (const auto& [name, tensor] : graph.constants) scope.Define(name);
  for (const Node& node : graph.nodes) {
    try {
      VerifyPorts(node);
      for (const std::string& input : node.inputs) {
        if (input.empty() || scope.Sees(input)) continue;
        throw InvalidInput("it reads '", input, "', which nothing before it defines");
      }
      for (const Graph* subgraph : SubgraphsOf(node)) VerifyIn(*subgraph, &scope);
      for (const std::string& output : node.outputs) {
        if (!output.empty()) scope.Define(output);
      }
    } catch (const Error& error) {
      throw error.In(Describe(node));
    }
  }
  for (const std::string& output : graph.outputs) {
    if (!scope.Sees(output)) throw InvalidInput("nothing defines the output '", output, "'");
  }
}

std::optional<Graph> WriteBody(OwnBody write, const Node& call, std::span<const Type> input_types) {
  if (!call.has_input(0)) return std::nullopt;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.has_input(i) && (i >= input_types.size() || !input_types[i].known()))
      return std::nullopt;
  }
  try {
    VerifyPorts(call);
    BodyWriter writer(call, input_types);
    for (const std::string& output : write(writer)) writer.Output(output);
    Graph body = writer.graph();
    body.name = call.op;
    body.outputs.resize(call.outputs.size());
    AdoptOpset(body, call);
    return body;
  } catch (const Error& error) {
    throw error.In(Describe(call));
  }
}

// It takes a shape of int32 too, and its body does not.
void RepairCenterCropPad(Graph& body) {
  Node cast{.op = "Cast",
            .inputs = {"shape_as_given"},
            .outputs = {body.inputs.at(1)},
            .attributes = {{"to", static_cast<int64_t>(DType::kInt64)}},
            .opset = body.nodes.at(0).opset};
  body.inputs[1] = cast.inputs[0];
  body.nodes.insert(body.nodes.begin(), std::move(cast));
}

// It takes bfloat16, which the loss in its body does only from opset 22.
void RepairCrossEntropy(Graph& body) {
  for (Node& node : body.nodes) {
    if (node.op == "NegativeLogLikelihoodLoss") node.opset = std::max(node.opset, 22);
  }
}

}  // namespace

const onnx::OpSchema* FindSchema(const Node& node) { return FindSchemaAt(node, node.opset); }

int LatestOpset() {
  return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

std::optional<int> SinceVersion(const Node& node) {
  if (const onnx::OpSchema* schema = FindSchema(node)) return schema->since_version();
  return contrib::FindDefinition(node) ? std::optional(1) : std::nullopt;
}

void AddDefaultAttributes(Node& node) {
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr) {
    if (const auto* definition = contrib::FindDefinition(node))
      contrib::AddDefaults(*definition, node);
    return;
  }
  for (const auto& [key, attribute] : schema->attributes()) {
    if (node.Has(key) || attribute.default_value.type() == onnx::AttributeProto::UNDEFINED)
      continue;
    node.attributes[key] = ImportAttribute(attribute.default_value);
  }
}

std::optional<Graph> FunctionBody(const Node& node, std::span<const Type> input_types) {
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr) {
    const auto* definition = contrib::FindDefinition(node);
    return definition ? contrib::WriteBody(*definition, node, input_types) : std::nullopt;
  }
  if (!schema->HasFunction() && !schema->HasContextDependentFunction()) return std::nullopt;
  if (!WhatIsTooNew(node).empty()) return std::nullopt;
  Node call = node;
  AddDefaultAttributes(call);
  if (const OwnBody own = FindOwnBody(call)) return WriteBody(own, call, input_types);

  onnx::FunctionProto built;
  const onnx::FunctionProto* function = &built;
  if (schema->HasContextDependentFunction()) {
    std::vector<onnx::TypeProto> types;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const bool known = i < input_types.size() && input_types[i].known();
      if (call.has_input(i) && !known) return std::nullopt;
      types.push_back(call.has_input(i) ? ExportType(input_types[i]) : onnx::TypeProto());
    }
    // The builders expect the node as a model would have it, without its defaults.
    const onnx::NodeProto proto = ExportNode(node);
    const int version =
        BestVersion(schema->context_dependent_function_opset_versions(), call.opset);
    try {
      const onnx::FunctionBodyBuildContextImpl context(proto, types);
      if (!schema->BuildContextDependentFunction(context, built, version)) return std::nullopt;
    } catch (const std::exception& error) {
      throw InvalidInput(Describe(node), ": ", OneLine(error.what()));
    }
    // FlexAttention's body uses the default domain without importing it.
    const auto is_default = [](const auto& opset) { return opset.domain().empty(); };
    if (std::ranges::none_of(built.opset_import(), is_default)) {
      built.add_opset_import()->set_version(LatestOpset());
    }
  } else {
    function = schema->GetFunction(BestVersion(schema->function_opset_versions(), call.opset));
  }
  Graph body = ImportFunction(*function, call);
  if (call.qualified_op() == "CenterCropPad") RepairCenterCropPad(body);
  if (call.qualified_op() == "SoftmaxCrossEntropyLoss") RepairCrossEntropy(body);
  AdoptOpset(body, call);
  return body;
}

void Verify(const Graph& graph) { VerifyIn(graph, nullptr); }

}  // namespace assay
