#include "assay/onnx/model.h"

#include <mutex>
#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/onnx/nesting.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/text_form.h"

namespace assay {
namespace {

// A model is many small objects, which an arena frees at once.
onnx::ModelProto& Parse(const std::string& bytes, google::protobuf::Arena& arena) {
  auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  if (proto.ParseFromString(bytes)) return proto;
  CheckMessageDepth(bytes);
  throw InvalidInput("not an ONNX model, or a truncated one");
}

void CheckFitsInAFile(size_t size) {
  if (size > INT32_MAX) throw Unsupported("a model of more than 2 GB in one file");
}

std::string Serialize(const onnx::ModelProto& proto) {
  CheckFitsInAFile(proto.ByteSizeLong());
  return proto.SerializeAsString();
}

}  // namespace

struct Model::State {
  std::mutex mutex;
  std::optional<Graph> graph;
  std::optional<std::string> bytes;
  Weights weights;
};

Model::Model(std::shared_ptr<State> state) : state_(std::move(state)) {}

Model::Model(Graph graph) : Model(std::make_shared<State>()) { state_->graph = std::move(graph); }

Model Model::FromBytes(std::string bytes, Weights weights) {
  Model model(std::make_shared<State>());
  model.state_->bytes = std::move(bytes);
  model.state_->weights = std::move(weights);
  return model;
}

Model Model::FromText(std::string_view text) { return FromBytes(Serialize(ParseText(text))); }

const Graph& Model::graph() const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->graph) {
    google::protobuf::Arena arena;
    state_->graph = ImportModel(Parse(*state_->bytes, arena), state_->weights);
  }
  return *state_->graph;
}

const std::string& Model::bytes() const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->bytes) state_->bytes = Serialize(ExportModel(*state_->graph, &state_->weights));
  return *state_->bytes;
}

const Model::Weights& Model::weights() const {
  bytes();
  return state_->weights;
}

std::string Model::SelfContainedBytes() const {
  if (weights().empty()) return bytes();
  size_t size = 0;
  for (const auto& [name, weight] : weights()) size += PackedSize(weight.dtype(), weight.size());
  CheckFitsInAFile(size);
  google::protobuf::Arena arena;
  onnx::ModelProto& proto = Parse(bytes(), arena);
  size_t filled = 0;
  for (onnx::TensorProto& initializer : *proto.mutable_graph()->mutable_initializer()) {
    const auto weight = weights().find(initializer.name());
    if (weight == weights().end()) continue;
    initializer.Clear();
    initializer.set_name(weight->first);
    ExportTensor(weight->second, initializer);
    ++filled;
  }
  // A plugin's model may have weights in subgraphs too, or more than it needs.
  return filled == weights().size() ? Serialize(proto) : Serialize(ExportModel(graph(), nullptr));
}

std::string Model::ToText() const {
  google::protobuf::Arena arena;
  return ExactText(Parse(SelfContainedBytes(), arena));
}

}  // namespace assay
