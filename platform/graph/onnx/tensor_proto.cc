#include <cstring>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/limits.h"
#include "assay/onnx/proto.h"

namespace assay {
namespace {

void CheckSize(const char* unit, size_t actual, size_t expected, DType dtype, const Dims& dims) {
  if (actual != expected) {
    throw InvalidInput(dtype, dims, " needs ", expected, " ", unit, " of data, but has ", actual);
  }
}

Tensor FromRawData(DType dtype, Dims dims, std::string_view bytes) {
  const int64_t count = NumElements(dims);
  const bool packed = Bits(dtype) < 8;
  CheckSize("bytes", bytes.size(), packed ? PackedSize(dtype, count) : count * ElementSize(dtype),
            dtype, dims);
  if (packed) return UnpackBits(dtype, std::move(dims), bytes.data());
  Tensor tensor(dtype, std::move(dims));
  if (count > 0) std::memcpy(tensor.mutable_data(), bytes.data(), bytes.size());
  if (dtype == DType::kBool) {
    for (uint8_t& flag : tensor.mutable_elements<uint8_t>()) flag = flag != 0;
  }
  return tensor;
}

// Each entry of a typed field holds, in its low bytes, one element, one half of a complex one, or
// one byte of packed ones.
template <typename Field>
Tensor FromField(DType dtype, Dims dims, const Field& field) {
  const size_t width = ElementSize(dtype) / (IsComplex(dtype) ? 2 : 1);
  std::string bytes;
  for (const auto& entry : field) bytes.append(reinterpret_cast<const char*>(&entry), width);
  return FromRawData(dtype, std::move(dims), bytes);
}

}  // namespace

Tensor ImportTensor(const onnx::TensorProto& proto) {
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    throw InvalidInput("its data is in an external file, and did not come with it");
  }
  const DType dtype = DTypeFromOnnx(proto.data_type());
  CheckRank(proto.dims_size());
  Dims dims(proto.dims().begin(), proto.dims().end());
  if (dtype == DType::kString) {
    CheckSize("strings", proto.string_data_size(), NumElements(dims), dtype, dims);
    return Tensor::FromStrings(std::move(dims),
                               {proto.string_data().begin(), proto.string_data().end()});
  }
  if (proto.has_raw_data()) return FromRawData(dtype, std::move(dims), proto.raw_data());
  switch (dtype) {
    case DType::kFloat32:
    case DType::kComplex64:
      return FromField(dtype, std::move(dims), proto.float_data());
    case DType::kFloat64:
    case DType::kComplex128:
      return FromField(dtype, std::move(dims), proto.double_data());
    case DType::kInt64:
      return FromField(dtype, std::move(dims), proto.int64_data());
    case DType::kUint32:
    case DType::kUint64:
      return FromField(dtype, std::move(dims), proto.uint64_data());
    default:
      return FromField(dtype, std::move(dims), proto.int32_data());
  }
}

Tensor ImportTensor(const onnx::SparseTensorProto& proto) {
  const Tensor values = ImportTensor(proto.values());
  CheckRank(proto.dims_size());
  Tensor dense(values.dtype(), Dims(proto.dims().begin(), proto.dims().end()));
  // A tensor that is all zeros may leave its indices out.
  if (proto.indices().data_type() == onnx::TensorProto::UNDEFINED) {
    if (values.size() > 0) throw InvalidInput("a sparse tensor has values, but no indices");
    return dense;
  }
  const Tensor indices = ImportTensor(proto.indices());
  // An index is either one row-major position or one coordinate for each axis.
  const Dims limits = indices.rank() == 2 ? dense.dims() : Dims{dense.size()};
  CheckSize("indices", indices.size(), values.size() * limits.size(), dense.dtype(), dense.dims());
  const size_t width = ElementSize(values.dtype());
  for (int64_t i = 0, next = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t limit : limits) {
      const int64_t index = indices.GetInt(next++);
      if (index < 0 || index >= limit)
        throw InvalidInput("sparse index ", index, " is out of range");
      position = position * limit + index;
    }
    if (values.dtype() == DType::kString) {
      dense.mutable_elements<std::string>()[position] = values.elements<std::string>()[i];
    } else {
      std::memcpy(static_cast<char*>(dense.mutable_data()) + position * width,
                  static_cast<const char*>(values.data()) + i * width, width);
    }
  }
  return dense;
}

void OutlineTensor(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(static_cast<int>(tensor.dtype()));
  for (const int64_t size : tensor.dims()) proto.add_dims(size);
}

void ExportTensor(const Tensor& tensor, onnx::TensorProto& proto) {
  OutlineTensor(tensor, proto);
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.elements<std::string>()) proto.add_string_data(text);
  } else if (tensor.size() > 0 && Bits(tensor.dtype()) < 8) {
    proto.set_raw_data(PackBits(tensor));
  } else if (tensor.size() > 0) {
    proto.set_raw_data(
        std::string_view(static_cast<const char*>(tensor.data()), tensor.byte_size()));
  }
}

Type ImportType(const onnx::TypeProto& proto) {
  Type type;
  const onnx::TypeProto* inner = &proto;
  if (inner->has_optional_type()) {
    type.optional = true;
    inner = &inner->optional_type().elem_type();
  }
  if (inner->has_sequence_type()) {
    type.sequence = true;
    inner = &inner->sequence_type().elem_type();
  }
  if (inner->value_case() == onnx::TypeProto::VALUE_NOT_SET) return type;
  // A map is held as a sequence of its keys and its values, which have no one element type.
  if (inner->has_map_type() && inner->map_type().value_type().has_tensor_type() && !type.optional)
    return {.sequence = true};
  if (!inner->has_tensor_type()) throw Unsupported("a sparse or nested type");
  const onnx::TypeProto::Tensor& tensor = inner->tensor_type();
  if (tensor.elem_type() != 0) type.dtype = DTypeFromOnnx(tensor.elem_type());
  if (!tensor.has_shape()) return type;
  CheckRank(tensor.shape().dim_size());
  type.shape.emplace();
  for (const auto& dim : tensor.shape().dim()) {
    // Some exporters write -1 for a size that they do not know.
    const bool known = dim.has_dim_value() && dim.dim_value() >= 0;
    type.shape->push_back(known ? Dim(dim.dim_value()) : Dim(dim.dim_param()));
  }
  return type;
}

onnx::TypeProto ExportType(const Type& type) {
  onnx::TypeProto proto;
  onnx::TypeProto* inner = &proto;
  if (type.optional) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (type.sequence) inner = inner->mutable_sequence_type()->mutable_elem_type();
  if (!type.known()) return proto;
  inner->mutable_tensor_type()->set_elem_type(static_cast<int>(type.dtype));
  if (!type.shape) return proto;
  onnx::TensorShapeProto& shape = *inner->mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : *type.shape) {
    auto& added = *shape.add_dim();
    if (dim.known()) {
      added.set_dim_value(dim.size);
    } else if (!dim.symbol.empty()) {
      added.set_dim_param(dim.symbol);
    }
  }
  return proto;
}

}  // namespace assay
