#include "assay/plugin/dlpack.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "assay/base/error.h"
#include "assay/plugin/float_mode.h"

namespace assay {
namespace {

uint8_t CodeOf(DType dtype) {
  switch (dtype) {
    case DType::kString:
      return kDLOpaqueHandle;
    case DType::kBool:
      return kDLBool;
    case DType::kBFloat16:
      return kDLBfloat;
    case DType::kFloat8E4M3FN:
      return kDLFloat8_e4m3fn;
    case DType::kFloat8E4M3FNUZ:
      return kDLFloat8_e4m3fnuz;
    case DType::kFloat8E5M2:
      return kDLFloat8_e5m2;
    case DType::kFloat8E5M2FNUZ:
      return kDLFloat8_e5m2fnuz;
    case DType::kFloat8E8M0:
      return kDLFloat8_e8m0fnu;
    case DType::kFloat4E2M1:
      return kDLFloat4_e2m1fn;
    default:
      break;
  }
  if (IsComplex(dtype)) return kDLComplex;
  if (IsFloat(dtype)) return kDLFloat;
  return IsSignedInteger(dtype) ? kDLInt : kDLUInt;
}

DLDataType ToDlType(DType dtype) {
  const int bits = dtype == DType::kString ? 8 * sizeof(AssayString) : Bits(dtype);
  return {CodeOf(dtype), static_cast<uint8_t>(bits), 1};
}

DType FromDlType(DLDataType type) {
  for (const DType dtype : AllDTypes()) {
    const DLDataType candidate = ToDlType(dtype);
    if (candidate.code == type.code && candidate.bits == type.bits && type.lanes == 1) return dtype;
  }
  throw InvalidInput("a tensor has the DLPack type {", type.code, ", ", type.bits, ", ", type.lanes,
                     "}, which ONNX lacks");
}

Dims RowMajorStrides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  // Unsigned, since the sizes of an empty tensor may have any product.
  for (size_t axis = dims.size(); axis-- > 1;)
    strides[axis - 1] = static_cast<int64_t>(static_cast<uint64_t>(strides[axis]) * dims[axis]);
  return strides;
}

struct Exported {
  DLManagedTensorVersioned managed;
  Tensor tensor;
  Dims dims;
  Dims strides;
  std::vector<AssayString> strings;
};

Tensor CopyElements(DType dtype, const Dims& dims, const Dims& strides, const char* data) {
  Tensor tensor(dtype, dims);
  const int64_t width = (ToDlType(dtype).bits + 7) / 8;
  Dims index(dims.size());
  int64_t offset = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const char* element = data + offset * width;
    if (dtype == DType::kString) {
      AssayString text;
      std::memcpy(&text, element, sizeof(text));
      if (text.size > 0) tensor.mutable_elements<std::string>()[i].assign(text.data, text.size);
    } else if (Bits(dtype) < 8 && IsInteger(dtype)) {
      tensor.SetInt(i, *element);  // The sender need not have extended the sign.
    } else {
      std::memcpy(static_cast<char*>(tensor.mutable_data()) + i * width, element, width);
    }
    for (size_t axis = dims.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < dims[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return tensor;
}

}  // namespace

DLManagedTensorVersioned* ToDlpack(const Tensor& tensor) {
  if (tensor.dtype() == DType::kUndefined) throw InvalidInput("a tensor has no element type");
  auto owner = std::make_unique<Exported>(
      Exported{.tensor = tensor, .dims = tensor.dims(), .strides = RowMajorStrides(tensor.dims())});
  void* data = owner->tensor.mutable_data();
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.elements<std::string>()) {
      owner->strings.push_back({text.data(), text.size()});
    }
    data = owner->strings.data();
  }
  const uint64_t padded = Bits(tensor.dtype()) < 8 ? DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED : 0;
  owner->managed = {
      .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      .manager_ctx = owner.get(),
      .deleter =
          [](DLManagedTensorVersioned* self) { delete static_cast<Exported*>(self->manager_ctx); },
      .flags = DLPACK_FLAG_BITMASK_READ_ONLY | padded,
      .dl_tensor = {.data = tensor.size() == 0 ? nullptr : data,
                    .device = {kDLCPU, 0},
                    .ndim = tensor.rank(),
                    .dtype = ToDlType(tensor.dtype()),
                    .shape = owner->dims.data(),
                    .strides = owner->strides.data()}};
  return &owner.release()->managed;
}

Tensor FromDlpack(DLManagedTensorVersioned*& slot) {
  if (slot == nullptr) throw InvalidInput("a tensor is null");
  if (slot->version.major != DLPACK_MAJOR_VERSION) {
    throw InvalidInput("a tensor has DLPack version ", slot->version.major, ", not ",
                       DLPACK_MAJOR_VERSION);
  }
  const DLTensor& source = slot->dl_tensor;
  if (source.device.device_type != kDLCPU) throw InvalidInput("a tensor is not in host memory");
  if (source.ndim < 0 || (source.ndim > 0 && !source.shape))
    throw InvalidInput("a tensor has no shape");
  const DType dtype = FromDlType(source.dtype);
  const Dims dims(source.shape, source.shape + source.ndim);
  if (NumElements(dims) == 0) return {dtype, dims};
  if (source.data == nullptr) throw InvalidInput("a tensor of ", dtype, dims, " has no data");
  char* data = static_cast<char*>(source.data) + source.byte_offset;

  const Dims row_major = RowMajorStrides(dims);
  Dims strides = row_major;
  for (int axis = 0; source.strides && axis < source.ndim; ++axis) {
    if (dims[axis] > 1) strides[axis] = source.strides[axis];
  }
  if (Bits(dtype) < 8 && !(slot->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED)) {
    if (strides != row_major) throw InvalidInput("a packed tensor is not row-major");
    return UnpackBits(dtype, dims, data);
  }
  if (strides != row_major || dtype == DType::kString || Bits(dtype) < 8) {
    return CopyElements(dtype, dims, strides, data);
  }
  const bool aligned = reinterpret_cast<uintptr_t>(data) % std::min(ElementSize(dtype), 8) == 0;
  if (slot->deleter == nullptr || !aligned) {
    return Tensor(dtype, dims, std::shared_ptr<void>(data, [](void*) {})).Clone();
  }
  DLManagedTensorVersioned* taken = std::exchange(slot, nullptr);
  const auto release = [taken](void*) {
    const ScopedFloatMode scope(FloatMode::Current());
    taken->deleter(taken);
  };
  return {dtype, dims, std::shared_ptr<void>(data, release)};
}

Tensor ViewOfDlpack(const DLTensor& source) {
  if (source.device.device_type != kDLCPU) throw InvalidInput("a tensor is not in host memory");
  const DType dtype = FromDlType(source.dtype);
  const Dims dims(source.shape, source.shape + source.ndim);
  const Dims row_major = RowMajorStrides(dims);
  for (int axis = 0; source.strides && axis < source.ndim; ++axis) {
    if (dims[axis] > 1 && source.strides[axis] != row_major[axis])
      throw InvalidInput("a block's tensor is not row-major");
  }
  if (NumElements(dims) == 0) return {dtype, dims};
  return {
      dtype, dims, {std::shared_ptr<void>(), static_cast<char*>(source.data) + source.byte_offset}};
}

}  // namespace assay
