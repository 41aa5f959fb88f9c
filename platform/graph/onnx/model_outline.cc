#include "assay/onnx/model_outline.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <functional>
#include <set>

#include "assay/base/error.h"
#include "assay/onnx/model.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/shared_weights.h"

namespace assay {
namespace {

using google::protobuf::internal::WireFormatLite;

// Returns the message without its nested fields of this number, whose contents go to `take`.
std::string WithoutField(std::string_view message, int number,
                         const std::function<void(std::string_view)>& take) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  std::string rest;
  for (int start = 0; std::cmp_less(start, message.size()); start = input.CurrentPosition()) {
    const uint32_t tag = input.ReadTag();
    int size = 0;
    const bool is_taken =
        tag == WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
    if (!(is_taken ? input.ReadVarintSizeAsInt(&size) && input.Skip(size)
                   : WireFormatLite::SkipField(&input, tag)))
      throw InvalidInput("not an ONNX model");
    if (is_taken) take(message.substr(input.CurrentPosition() - size, size));
    if (!is_taken) rest += message.substr(start, input.CurrentPosition() - start);
  }
  return rest;
}

template <typename Message>
void MergeInto(Message& message, const std::string& bytes) {
  if (!message.MergeFromString(bytes)) throw InvalidInput("not an ONNX model");
}

// Returns the tensor, which is marked as external if its elements were left out.
onnx::TensorProto OutlineOfInitializer(std::string_view bytes) {
  constexpr size_t kMostBytes = 8 * kSmallTensorElements;
  onnx::TensorProto tensor;
  MergeInto(tensor, WithoutField(bytes, onnx::TensorProto::kRawDataFieldNumber, [&](auto data) {
              if (data.size() <= kMostBytes) tensor.set_raw_data(data);
            }));
  if (bytes.size() > kMostBytes) tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  return tensor;
}

}  // namespace

Graph ReadOutline(const std::string& path) {
  const std::shared_ptr<Region> region = Region::MapFile(path);
  if (region->origin().size > INT32_MAX) throw InvalidInput(path, " is too large for a model");
  const Tensor file = region->View(DType::kUint8, {static_cast<int64_t>(region->origin().size)}, 0);
  onnx::ModelProto model;
  std::vector<onnx::TensorProto> initializers;
  const auto take_graph = [&](std::string_view graph) {
    MergeInto(*model.mutable_graph(),
              WithoutField(graph, onnx::GraphProto::kInitializerFieldNumber, [&](auto bytes) {
                initializers.push_back(OutlineOfInitializer(bytes));
              }));
  };
  MergeInto(model, WithoutField({static_cast<const char*>(file.data()), region->origin().size},
                                onnx::ModelProto::kGraphFieldNumber, take_graph));
  onnx::GraphProto& graph = *model.mutable_graph();
  std::set<std::string> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) inputs.insert(input.name());
  for (onnx::TensorProto& tensor : initializers) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) {
      *graph.add_initializer() = std::move(tensor);
    } else if (!inputs.contains(tensor.name())) {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(tensor.name());
      auto& type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(tensor.data_type());
      onnx::TensorShapeProto& shape = *type.mutable_shape();
      for (const int64_t size : tensor.dims()) shape.add_dim()->set_dim_value(size);
    }
  }
  return Model::FromBytes(model.SerializeAsString()).graph();
}

}  // namespace assay
