#include <algorithm>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/onnx/proto.h"

namespace assay {
namespace {

// The oldest IR version that has the opset, since older runtimes refuse newer ones. From version
// 4 on, an initializer need not be an input.
int IrVersionFor(int opset) {
  constexpr int kFirstOpsetFromVersion5[] = {10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 4 + static_cast<int>(std::ranges::count_if(kFirstOpsetFromVersion5,
                                                    [&](int first) { return opset >= first; }));
}

void ExportMetadata(const Metadata& metadata, auto& entries) {
  for (const auto& [key, text] : metadata) {
    onnx::StringStringEntryProto& entry = *entries.Add();
    entry.set_key(key);
    entry.set_value(text);
  }
}

struct Exporter {
  // Null when a node is exported alone.
  const std::map<std::string, int>* opsets = nullptr;
  bool outline = false;

  void Set(int64_t number, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(number);
  }
  void Set(float number, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(number);
  }
  void Set(const std::string& text, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(text);
  }
  void Set(const Tensor& tensor, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::TENSOR);
    const bool skip_data = outline && tensor.size() > kSmallTensorElements;
    (skip_data ? OutlineTensor : ExportTensor)(tensor, *proto.mutable_t());
  }
  void Set(const Subgraph& graph, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::GRAPH);
    ExportGraph(*graph, *proto.mutable_g(), nullptr);
  }
  void Set(const Type& type, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::TYPE_PROTO);
    *proto.mutable_tp() = ExportType(type);
  }
  void Set(const std::vector<int64_t>& numbers, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const int64_t number : numbers) proto.add_ints(number);
  }
  void Set(const std::vector<float>& numbers, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::FLOATS);
    for (const float number : numbers) proto.add_floats(number);
  }
  void Set(const std::vector<std::string>& texts, onnx::AttributeProto& proto) const {
    proto.set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& text : texts) proto.add_strings(text);
  }

  onnx::NodeProto Export(const Node& node) const {
    onnx::NodeProto proto;
    proto.set_op_type(node.op);
    if (!node.name.empty()) proto.set_name(node.name);
    if (!node.domain.empty()) proto.set_domain(node.domain);
    for (const std::string& input : node.inputs) proto.add_input(input);
    for (const std::string& output : node.outputs) proto.add_output(output);
    for (const auto& [key, attribute] : node.attributes) {
      onnx::AttributeProto& added = *proto.add_attribute();
      added.set_name(key);
      std::visit([&](const auto& content) { Set(content, added); }, attribute);
    }
    ExportMetadata(node.metadata, *proto.mutable_metadata_props());
    if (opsets && (!opsets->contains(node.domain) || opsets->at(node.domain) != node.opset)) {
      ExportMetadata({{kOpsetMetadataKey, StrCat(node.opset)}}, *proto.mutable_metadata_props());
    }
    return proto;
  }

  void ExportGraph(const Graph& graph, onnx::GraphProto& proto, Model::Weights* weights) const {
    // ONNX's checker wants a name.
    proto.set_name(graph.name.empty() ? "graph" : graph.name);
    std::set<std::string_view> declared;
    const auto declare = [&](const std::string& value, onnx::ValueInfoProto& info) {
      declared.insert(value);
      info.set_name(value);
      if (const Type type = graph.TypeOf(value); type.known())
        *info.mutable_type() = ExportType(type);
    };
    for (const std::string& input : graph.inputs) declare(input, *proto.add_input());
    for (const std::string& output : graph.outputs) declare(output, *proto.add_output());
    if (outline) return;
    for (const auto& [value, type] : graph.types) {
      if (!declared.contains(value) && type.known()) declare(value, *proto.add_value_info());
    }
    for (const auto& [name, tensor] : graph.constants) {
      onnx::TensorProto& initializer = *proto.add_initializer();
      initializer.set_name(name);
      if (weights && tensor.dtype() != DType::kString && tensor.size() > kSmallTensorElements) {
        OutlineTensor(tensor, initializer);
        initializer.set_data_location(onnx::TensorProto::EXTERNAL);
        ExportMetadata({{"location", "assay-weights"}}, *initializer.mutable_external_data());
        (*weights)[name] = tensor;
      } else {
        ExportTensor(tensor, initializer);
      }
    }
    for (const Node& node : graph.nodes) *proto.add_node() = Export(node);
    ExportMetadata(graph.metadata, *proto.mutable_metadata_props());
  }
};

}  // namespace

onnx::ModelProto ExportModel(const Graph& graph, Model::Weights* weights) {
  onnx::ModelProto proto;
  proto.set_producer_name("assay");
  proto.set_ir_version(IrVersionFor(graph.opsets.contains("") ? graph.opsets.at("") : 1));
  for (const auto& [domain, version] : graph.opsets) {
    onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  Exporter{.opsets = &graph.opsets}.ExportGraph(graph, *proto.mutable_graph(), weights);
  return proto;
}

onnx::NodeProto ExportNode(const Node& node) { return Exporter().Export(node); }
onnx::NodeProto OutlineNode(const Node& node) { return Exporter{.outline = true}.Export(node); }

}  // namespace assay
