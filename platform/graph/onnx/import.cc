#include <tuple>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/nesting.h"
#include "assay/onnx/proto.h"

namespace assay {
namespace {

// Holds the overload of a call to a local function, until the call is inlined.
constexpr char kOverloadMetadataKey[] = "assay.overload";

std::string Domain(const std::string& name) { return name == "ai.onnx" ? "" : name; }

std::map<std::string, int> ImportOpsets(const auto& imports) {
  std::map<std::string, int> opsets;
  for (const onnx::OperatorSetIdProto& opset : imports) {
    if (opset.version() < 1 || opset.version() > INT32_MAX) {
      throw InvalidInput("domain '", opset.domain(), "' is imported at version ", opset.version());
    }
    opsets[Domain(opset.domain())] = static_cast<int>(opset.version());
  }
  return opsets;
}

Metadata ImportMetadata(const auto& entries) {
  Metadata metadata;
  for (const auto& entry : entries) metadata[entry.key()] = entry.value();
  return metadata;
}

template <typename Field>
auto ToVector(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

// In IR version 1 an attribute does not state its type.
onnx::AttributeProto::AttributeType TypeOfContent(const onnx::AttributeProto& proto) {
  if (proto.has_f()) return onnx::AttributeProto::FLOAT;
  if (proto.has_i()) return onnx::AttributeProto::INT;
  if (proto.has_s()) return onnx::AttributeProto::STRING;
  if (proto.has_t()) return onnx::AttributeProto::TENSOR;
  if (proto.has_g()) return onnx::AttributeProto::GRAPH;
  if (proto.floats_size() > 0) return onnx::AttributeProto::FLOATS;
  if (proto.ints_size() > 0) return onnx::AttributeProto::INTS;
  return proto.strings_size() > 0 ? onnx::AttributeProto::STRINGS : proto.type();
}

struct Importer {
  std::map<std::string, int> opsets;
  const Model::Weights* weights = nullptr;
  // Inside a function: the attributes of its call.
  Attributes arguments;
  bool untyped_attributes = false;

  Attribute ImportAttribute(const onnx::AttributeProto& proto) const {
    switch (untyped_attributes && !proto.has_type() ? TypeOfContent(proto) : proto.type()) {
      case onnx::AttributeProto::INT:
        return proto.i();
      case onnx::AttributeProto::FLOAT:
        return proto.f();
      case onnx::AttributeProto::STRING:
        return proto.s();
      case onnx::AttributeProto::TENSOR:
        return ImportTensor(proto.t());
      case onnx::AttributeProto::SPARSE_TENSOR:
        return ImportTensor(proto.sparse_tensor());
      case onnx::AttributeProto::GRAPH:
        return Subgraph(ImportGraph(proto.g()));
      case onnx::AttributeProto::TYPE_PROTO:
        return ImportType(proto.tp());
      case onnx::AttributeProto::INTS:
        return ToVector(proto.ints());
      case onnx::AttributeProto::FLOATS:
        return ToVector(proto.floats());
      case onnx::AttributeProto::STRINGS:
        return ToVector(proto.strings());
      case onnx::AttributeProto::UNDEFINED:
        throw InvalidInput("it has no type");
      default:
        throw Unsupported("a list of tensors, graphs or types");
    }
  }

  Node ImportNode(const onnx::NodeProto& proto) const {
    Node node{.op = proto.op_type(),
              .inputs = ToVector(proto.input()),
              .outputs = ToVector(proto.output()),
              .name = proto.name(),
              .domain = Domain(proto.domain()),
              .metadata = ImportMetadata(proto.metadata_props())};
    if (const auto own = node.metadata.extract(kOpsetMetadataKey)) {
      node.opset = ParseNumber<int>(own.mapped()).value_or(0);
    } else if (opsets.contains(node.domain)) {
      node.opset = opsets.at(node.domain);
    }
    if (node.opset < 1) throw InvalidInput("no opset is imported for ", Describe(node));
    node.metadata.erase(kOverloadMetadataKey);
    if (!proto.overload().empty()) node.metadata[kOverloadMetadataKey] = proto.overload();

    for (const onnx::AttributeProto& attribute : proto.attribute()) {
      // Constant's sparse value is dense from here on.
      const bool sparse = attribute.name() == "sparse_value" && node.qualified_op() == "Constant";
      const std::string key = sparse ? "value" : attribute.name();
      try {
        if (attribute.ref_attr_name().empty()) {
          node.attributes[key] = ImportAttribute(attribute);
        } else if (arguments.contains(attribute.ref_attr_name())) {
          const Attribute& passed = node.attributes[key] = arguments.at(attribute.ref_attr_name());
          if (std::holds_alternative<Subgraph>(passed) && !MayReferToGraph(attribute))
            throw InvalidInput("it is passed a graph, but has another type");
        }
      } catch (const Error& error) {
        throw error.In("attribute '", key, "' of ", Describe(node));
      }
    }
    return node;
  }

  Tensor ImportInitializer(const onnx::TensorProto& proto) const {
    const bool external = proto.data_location() == onnx::TensorProto::EXTERNAL;
    if (external && weights && weights->contains(proto.name())) return weights->at(proto.name());
    try {
      return ImportTensor(proto);
    } catch (const Error& error) {
      throw error.In("initializer '", proto.name(), "'");
    }
  }

  static void Declare(const onnx::ValueInfoProto& info, Graph& graph) {
    if (graph.constants.contains(info.name())) return;
    try {
      const Type type = ImportType(info.type());
      const Type earlier = graph.TypeOf(info.name());
      if (type.known() || type.sequence)
        graph.types[info.name()] = MergeTypes(earlier, type).value_or(earlier);
    } catch (const Error& error) {
      throw error.In("value '", info.name(), "'");
    }
  }

  Graph ImportGraph(const onnx::GraphProto& proto) const {
    Graph graph{.name = proto.name(), .metadata = ImportMetadata(proto.metadata_props())};
    for (const auto& tensor : proto.initializer()) {
      graph.constants[tensor.name()] = ImportInitializer(tensor);
    }
    for (const auto& tensor : proto.sparse_initializer()) {
      try {
        graph.constants[tensor.values().name()] = ImportTensor(tensor);
      } catch (const Error& error) {
        throw error.In("sparse initializer '", tensor.values().name(), "'");
      }
    }
    for (const auto& input : proto.input()) {
      if (!graph.constants.contains(input.name())) graph.inputs.push_back(input.name());
      Declare(input, graph);
    }
    for (const auto& output : proto.output()) {
      graph.outputs.push_back(output.name());
      Declare(output, graph);
    }
    for (const auto& info : proto.value_info()) Declare(info, graph);
    graph.nodes.reserve(proto.node_size());
    for (const auto& node : proto.node()) graph.nodes.push_back(ImportNode(node));
    return graph;
  }
};

using LocalFunctions =
    std::map<std::tuple<std::string, std::string, std::string>, const onnx::FunctionProto*>;

// CheckExtent() has seen that this ends.
void InlineLocalFunctions(Graph& graph, const LocalFunctions& functions, NameSource& node_names) {
  Graph taken;
  ForEachNode(graph, [&](const Node& node) { taken.outputs.push_back(node.name); });
  node_names.Reserve(taken);
  ReplaceNodes(graph, [&](const Node& node, const Graph&) -> std::optional<Graph> {
    const auto overload = node.metadata.find(kOverloadMetadataKey);
    const auto found = functions.find(
        {node.domain, node.op, overload == node.metadata.end() ? "" : overload->second});
    if (found == functions.end()) return std::nullopt;
    Graph body = ImportFunction(*found->second, node);
    // Each call copies the function's nodes, and ONNX Runtime refuses two nodes of one name.
    for (Node& copy : body.nodes) {
      if (!copy.name.empty()) copy.name = node_names.Fresh(copy.name);
    }
    InlineLocalFunctions(body, functions, node_names);
    return body;
  });
}

}  // namespace

Attribute ImportAttribute(const onnx::AttributeProto& proto) {
  return Importer().ImportAttribute(proto);
}

Graph ImportModel(const onnx::ModelProto& proto, const Model::Weights& weights) {
  if (!proto.has_graph())
    throw InvalidInput("not an ONNX model, or a truncated one: it has no graph");
  Importer importer{ImportOpsets(proto.opset_import()), &weights};
  importer.untyped_attributes = proto.ir_version() < 2;
  if (importer.opsets.empty()) {
    // Opsets came with IR version 3.
    if (proto.ir_version() >= 3) throw InvalidInput("the model is truncated, or imports no opset");
    importer.opsets[""] = 1;
  }
  LocalFunctions functions;
  for (const onnx::FunctionProto& function : proto.functions()) {
    functions[{Domain(function.domain()), function.name(), function.overload()}] = &function;
  }
  CheckExtent(proto.graph(), [&](const onnx::NodeProto& node) -> const onnx::FunctionProto* {
    if (functions.empty()) return nullptr;
    const auto found = functions.find({Domain(node.domain()), node.op_type(), node.overload()});
    return found == functions.end() ? nullptr : found->second;
  });

  Graph graph = importer.ImportGraph(proto.graph());
  graph.opsets = importer.opsets;
  NameSource node_names;
  if (!functions.empty()) InlineLocalFunctions(graph, functions, node_names);
  return graph;
}

Graph ImportFunction(const onnx::FunctionProto& proto, const Node& call) {
  Importer importer{ImportOpsets(proto.opset_import())};
  Attributes arguments = call.attributes;
  for (const onnx::AttributeProto& fallback : proto.attribute_proto()) {
    if (!call.Has(fallback.name())) arguments[fallback.name()] = importer.ImportAttribute(fallback);
  }
  importer.arguments = std::move(arguments);
  Graph body{.name = proto.name(),
             .inputs = ToVector(proto.input()),
             .outputs = ToVector(proto.output()),
             .opsets = importer.opsets};
  for (const auto& node : proto.node()) body.nodes.push_back(importer.ImportNode(node));
  return body;
}

}  // namespace assay
