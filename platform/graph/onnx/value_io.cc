#include "assay/onnx/value_io.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <onnx/onnx-data.pb.h>

#include "assay/base/error.h"
#include "assay/onnx/proto.h"

namespace assay {
namespace {

template <typename Proto>
Proto Parse(std::string_view bytes, const char* what) {
  Proto proto;
  if (!proto.ParseFromString(bytes))
    throw InvalidInput("not an ONNX ", what, ", or a truncated one");
  return proto;
}

// Appends the keys in rising order, and then their values.
void ImportMap(const onnx::MapProto& proto, TensorList& sequence) {
  const bool has_texts = proto.key_type() == onnx::TensorProto::STRING;
  const int64_t count = has_texts ? proto.string_keys_size() : proto.keys_size();
  if (proto.values().tensor_values_size() != count)
    throw InvalidInput("a map needs one tensor for each key");
  std::map<std::pair<int64_t, std::string>, Tensor> sorted;
  for (int i = 0; i < count; ++i) {
    sorted[{has_texts ? 0 : proto.keys(i), has_texts ? proto.string_keys(i) : ""}] =
        ImportTensor(proto.values().tensor_values(i));
  }
  Tensor keys(has_texts ? DType::kString : DType::kInt64, {std::ssize(sorted)});
  Tensor values(sorted.empty() ? DType::kFloat32 : sorted.begin()->second.dtype(), keys.dims());
  for (int64_t i = 0; const auto& [key, value] : sorted) {
    if (value.size() != 1 || value.dtype() != values.dtype())
      throw InvalidInput("the values of a map must be single elements of one type");
    if (has_texts) {
      keys.mutable_elements<std::string>()[i] = key.second;
    } else {
      keys.SetInt(i, key.first);
    }
    if (value.dtype() == DType::kString) {
      values.mutable_elements<std::string>()[i] = value.elements<std::string>()[0];
    } else {
      std::memcpy(static_cast<char*>(values.mutable_data()) + i * value.byte_size(), value.data(),
                  value.byte_size());
    }
    ++i;
  }
  sequence.insert(sequence.end(), {keys, values});
}

TensorList ImportSequence(const onnx::SequenceProto& proto) {
  const int kind = proto.elem_type();
  if (kind == onnx::SequenceProto::MAP) {
    TensorList maps;
    for (const onnx::MapProto& map : proto.map_values()) ImportMap(map, maps);
    return maps;
  }
  if (kind != onnx::SequenceProto::TENSOR && kind != onnx::SequenceProto::UNDEFINED) {
    throw InvalidInput("not a sequence of tensors");
  }
  TensorList sequence;
  for (const auto& tensor : proto.tensor_values()) sequence.push_back(ImportTensor(tensor));
  return sequence;
}

void ExportSequence(const TensorList& sequence, onnx::SequenceProto& proto) {
  proto.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Tensor& tensor : sequence) ExportTensor(tensor, *proto.add_tensor_values());
}

template <typename Proto>
std::string Serialize(Proto& proto, const std::string& name) {
  proto.set_name(name);
  return proto.SerializeAsString();
}

}  // namespace

Value ParseValue(std::string_view bytes, const Type& type) {
  if (type.optional) {
    const auto proto = Parse<onnx::OptionalProto>(bytes, "optional");
    if (proto.has_tensor_value()) return ImportTensor(proto.tensor_value());
    if (proto.has_sequence_value()) return ImportSequence(proto.sequence_value());
    return {};
  }
  // A map has its type of keys where a sequence has its kind, and the numbers differ.
  if (onnx::MapProto map;
      type.sequence && !type.known() && map.ParseFromString(bytes) &&
      (map.key_type() == onnx::TensorProto::INT64 || map.key_type() == onnx::TensorProto::STRING)) {
    TensorList keys_and_values;
    ImportMap(map, keys_and_values);
    return keys_and_values;
  }
  if (type.sequence) return ImportSequence(Parse<onnx::SequenceProto>(bytes, "sequence"));
  return ImportTensor(Parse<onnx::TensorProto>(bytes, "tensor"));
}

std::string SerializeValue(const Value& value, const std::string& name, const Type& type) {
  if (type.optional || value.is_none()) {
    onnx::OptionalProto proto;
    const bool sequence = value.is_none() ? type.sequence : value.is_sequence();
    proto.set_elem_type(sequence ? onnx::OptionalProto::SEQUENCE : onnx::OptionalProto::TENSOR);
    if (value.is_tensor()) ExportTensor(value.tensor(), *proto.mutable_tensor_value());
    if (value.is_sequence()) ExportSequence(value.sequence(), *proto.mutable_sequence_value());
    return Serialize(proto, name);
  }
  if (value.is_sequence()) {
    onnx::SequenceProto proto;
    ExportSequence(value.sequence(), proto);
    return Serialize(proto, name);
  }
  onnx::TensorProto proto;
  ExportTensor(value.tensor(), proto);
  return Serialize(proto, name);
}

// The name decides which message the bytes are, so they cannot be parsed as one yet.
std::string NameOfSerializedValue(std::string_view bytes) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               std::min<size_t>(bytes.size(), INT_MAX));
  std::string name;
  while (const uint32_t tag = input.ReadTag()) {
    const int field = Wire::GetTagFieldNumber(tag);
    const bool is_tensors = field == onnx::TensorProto::kNameFieldNumber;
    const bool is_name = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED &&
                         (is_tensors || field == onnx::SequenceProto::kNameFieldNumber);
    if (!(is_name ? Wire::ReadBytes(&input, &name) : Wire::SkipField(&input, tag))) return "";
    if (is_name && is_tensors) break;
  }
  return name;
}

}  // namespace assay
