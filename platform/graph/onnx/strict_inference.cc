#include "assay/onnx/strict_inference.h"

#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace assay {
namespace {

// ONNX copies the types of all outer values for each subgraph, so a graph with more is split.
constexpr int kMostSubgraphs = 100;

bool HasSubgraph(const onnx::NodeProto& node) {
  return std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g);
}

// ONNX also compares a subgraph's own values with outer ones of the same name.
void AddNamesUsed(const onnx::NodeProto& node, std::set<std::string>& names) {
  names.insert(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const onnx::GraphProto& graph = attribute.g();
    for (const onnx::NodeProto& inner : graph.node()) {
      AddNamesUsed(inner, names);
      names.insert(inner.output().begin(), inner.output().end());
    }
    for (const onnx::TensorProto& tensor : graph.initializer()) names.insert(tensor.name());
    for (const auto* infos : {&graph.value_info(), &graph.input(), &graph.output()}) {
      for (const onnx::ValueInfoProto& info : *infos) names.insert(info.name());
    }
  }
}

void InferWhole(onnx::ModelProto& model) {
  const onnx::ShapeInferenceOptions options(/*check_type_val=*/true, /*strict_mode_val=*/1);
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), options);
}

// It holds what the later parts of a graph need to know of the earlier ones.
class GraphParts {
 public:
  explicit GraphParts(onnx::GraphProto whole) : whole_(std::move(whole)) {
    for (const auto* infos : {&whole_.value_info(), &whole_.input(), &whole_.output()}) {
      for (const onnx::ValueInfoProto& info : *infos) types_[info.name()] = info;
    }
    for (const onnx::TensorProto& tensor : whole_.initializer())
      initializers_[tensor.name()] = &tensor;
  }

  bool AtEnd() const { return next_ == whole_.node_size(); }

  onnx::GraphProto Next() {
    const int begin = next_;
    std::set<std::string> read;
    std::set<std::string> written;
    for (int subgraphs = 0; !AtEnd() && subgraphs < kMostSubgraphs; ++next_) {
      const onnx::NodeProto& node = whole_.node(next_);
      subgraphs += HasSubgraph(node) ? 1 : 0;
      AddNamesUsed(node, read);
      written.insert(node.output().begin(), node.output().end());
    }
    onnx::GraphProto part;
    *part.mutable_sparse_initializer() = whole_.sparse_initializer();
    for (const std::string& name : read) {
      if (written.contains(name)) continue;
      // Inference reads the values of both kinds of constant.
      if (initializers_.contains(name)) *part.add_initializer() = *initializers_[name];
      if (constants_.contains(name)) *part.add_node() = *constants_[name];
      if (types_.contains(name)) *part.add_input() = types_[name];
    }
    for (const std::string& name : written) {
      if (types_.contains(name)) *part.add_value_info() = types_[name];
    }
    for (int i = begin; i < next_; ++i) {
      const onnx::NodeProto& node = whole_.node(i);
      *part.add_node() = node;
      if (node.op_type() == "Constant" && node.output_size() == 1)
        constants_[node.output(0)] = &node;
    }
    return part;
  }

  void KeepTypesOf(const onnx::GraphProto& inferred) {
    for (const onnx::ValueInfoProto& info : inferred.value_info()) types_[info.name()] = info;
  }

 private:
  const onnx::GraphProto whole_;
  int next_ = 0;
  std::map<std::string, onnx::ValueInfoProto> types_;
  std::map<std::string, const onnx::TensorProto*> initializers_;
  std::map<std::string, const onnx::NodeProto*> constants_;
};

}  // namespace

void InferStrictly(onnx::ModelProto model) {
  if (std::ranges::count_if(model.graph().node(), HasSubgraph) <= kMostSubgraphs)
    return InferWhole(model);
  const auto is_unknown = [&](const onnx::NodeProto& node) {
    return onnx::OpSchemaRegistry::Schema(node.op_type(), node.domain()) == nullptr &&
           std::ranges::count(model.functions(), node.op_type(), &onnx::FunctionProto::name) == 0;
  };
  GraphParts parts(std::move(*model.mutable_graph()));
  while (!parts.AtEnd()) {
    *model.mutable_graph() = parts.Next();
    InferWhole(model);
    // ONNX reports no failure of inference after an operator that it does not know.
    if (std::ranges::any_of(model.graph().node(), is_unknown)) return;
    parts.KeepTypesOf(model.graph());
  }
}

}  // namespace assay
