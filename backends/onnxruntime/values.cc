#include "assay/backends/onnxruntime/values.h"

#include <cstring>

#include "assay/base/error.h"

namespace assay::ort {
namespace {

// It takes ONNX's numbers, but reports the 2-bit types by its header's, which are one lower.
DType ReportedType(ONNXTensorElementDataType type) {
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2) return DType::kUint2;
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2) return DType::kInt2;
  return DTypeFromOnnx(type);
}

Ort::Value TensorToOrt(const Tensor& tensor) {
  const auto type = static_cast<ONNXTensorElementDataType>(tensor.dtype());
  const Dims& dims = tensor.dims();
  if (tensor.dtype() != DType::kString && Bits(tensor.dtype()) >= 8 && tensor.size() > 0) {
    return Ort::Value::CreateTensor(
        Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
        const_cast<void*>(tensor.data()), tensor.byte_size(), dims.data(), dims.size(), type);
  }
  Ort::Value value =
      Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), dims.data(), dims.size(), type);
  if (tensor.dtype() == DType::kString) {
    size_t index = 0;
    for (const std::string& text : tensor.elements<std::string>()) {
      text.copy(value.GetResizedStringTensorElementBuffer(index++, text.size()), text.size());
    }
  } else if (tensor.size() > 0) {
    const std::string packed = PackBits(tensor);
    packed.copy(static_cast<char*>(value.GetTensorMutableRawData()), packed.size());
  }
  return value;
}

// Releases before 1.23 give only mutable access to the data.
Tensor TensorFromOrt(Ort::Value& value) {
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  const DType dtype = ReportedType(info.GetElementType());
  if (Bits(dtype) < 8) return UnpackBits(dtype, info.GetShape(), value.GetTensorMutableRawData());
  Tensor tensor(dtype, info.GetShape());
  if (dtype == DType::kString) {
    size_t index = 0;
    for (std::string& text : tensor.mutable_elements<std::string>())
      text = value.GetStringTensorElement(index++);
  } else if (tensor.size() > 0) {
    std::memcpy(tensor.mutable_data(), value.GetTensorMutableRawData(), tensor.byte_size());
  }
  return tensor;
}

// The items of a map are its keys and its values.
void AppendTensors(Ort::Value value, TensorList& tensors) {
  if (value.IsTensor()) return tensors.push_back(TensorFromOrt(value));
  for (size_t i = 0; i < value.GetCount(); ++i)
    AppendTensors(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()), tensors);
}

}  // namespace

Ort::Value MapToOrt(const TensorList& keys_and_values) {
  if (keys_and_values.size() != 2) throw InvalidInput("a map needs its keys and its values");
  return Ort::Value::CreateMap(TensorToOrt(keys_and_values[0]), TensorToOrt(keys_and_values[1]));
}

Ort::Value ToOrt(const Value& value) {
  if (value.is_tensor()) return TensorToOrt(value.tensor());
  if (value.sequence().empty())
    throw Unsupported("an empty sequence as an input, which its C API cannot make");
  std::vector<Ort::Value> items;
  for (const Tensor& item : value.sequence()) items.push_back(TensorToOrt(item));
  return Ort::Value::CreateSequence(items);
}

Value FromOrt(Ort::Value value, std::span<const Value> inputs) {
  if (value == nullptr || !value.HasValue()) return {};
  if (value.IsTensor()) {
    constexpr size_t kWorthKeeping = 1 << 20;
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    const DType dtype = ReportedType(info.GetElementType());
    if (dtype == DType::kString || Bits(dtype) < 8 || info.GetElementCount() < kWorthKeeping)
      return TensorFromOrt(value);
    // No copy. The value keeps its allocator alive, but may be a view of an input.
    void* data = value.GetTensorMutableRawData();
    const auto owner = std::make_shared<std::pair<Ort::Value, std::vector<Value>>>(
        std::move(value), std::vector(inputs.begin(), inputs.end()));
    return Tensor(dtype, info.GetShape(), {owner, data});
  }
  TensorList sequence;
  AppendTensors(std::move(value), sequence);
  return sequence;
}

}  // namespace assay::ort
