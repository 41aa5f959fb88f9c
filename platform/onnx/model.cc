#include "assay/onnx/model.h"

#include <onnx/defs/parser.h>

#include <mutex>
#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/text_form.h"

namespace assay {
namespace {

// A model is many small objects, which an arena frees at once.
const onnx::ModelProto& Parse(const std::string& bytes, google::protobuf::Arena& arena) {
  auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  if (!proto.ParseFromString(bytes)) throw InvalidInput("not an ONNX model, or a truncated one");
  return proto;
}

std::string Serialize(const onnx::ModelProto& proto) {
  if (proto.ByteSizeLong() > INT32_MAX) throw Unsupported("a model of more than 2 GB in one file");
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

Model Model::FromText(std::string_view text) {
  const std::string terminated(text);
  onnx::OnnxParser parser(terminated.c_str());
  onnx::ModelProto proto;
  std::string problem;
  try {
    if (const auto status = parser.Parse(proto); !status.IsOK()) problem = status.ErrorMessage();
  } catch (const std::exception& error) {  // It converts numbers with std::stoll and its like.
    problem = StrCat("a bad number at ", parser.GetCurrentPos(), ": ", error.what());
  }
  if (!problem.empty()) throw InvalidInput("not ONNX text: ", OneLine(problem));
  return FromBytes(Serialize(proto));
}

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
  return weights().empty() ? bytes() : Serialize(ExportModel(graph(), nullptr));
}

std::string Model::ToText() const {
  google::protobuf::Arena arena;
  return ExactText(Parse(SelfContainedBytes(), arena));
}

}  // namespace assay
