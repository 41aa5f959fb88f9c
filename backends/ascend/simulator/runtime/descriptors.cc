// Tensors, scalars, arrays and lists.
#include <algorithm>
#include <cstring>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/aclnn.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"

namespace assay::ascend::sim {
namespace {

void CheckPointer(const void* values, uint64_t count) {
  CheckArgument(values != nullptr || count == 0, ACLNN_ERR_PARAM_NULLPTR, "an array of ", count,
                " values is null");
}

Dims CopyOf(const int64_t* values, uint64_t count) {
  CheckPointer(values, count);
  return {values, values + count};
}

// Sizes, strides and offsets alike.
void CheckSizes(const char* name, const Dims& sizes) {
  for (const int64_t size : sizes) {
    CheckArgument(size >= 0 && size <= kMaxElements, ACLNN_ERR_PARAM_INVALID, name, " ", sizes,
                  " is negative or beyond any memory");
  }
}

Dims Shape(const char* name, const int64_t* values, uint64_t count) {
  Dims dims = CopyOf(values, count);
  CheckSizes(name, dims);
  double product = 1;
  for (const int64_t size : dims) product *= static_cast<double>(std::max<int64_t>(size, 1));
  CheckArgument(product <= kMaxElements, ACLNN_ERR_PARAM_INVALID, name, " ", dims,
                " is beyond any memory");
  return dims;
}

int64_t Extent(const View& view) {
  if (NumElements(view.dims) == 0) return 0;
  // A double cannot overflow here, and is exact up to the bound.
  auto extent = static_cast<double>(view.offset + 1);
  for (size_t i = 0; i < view.dims.size(); ++i) {
    extent += static_cast<double>(view.dims[i] - 1) * static_cast<double>(view.strides[i]);
  }
  CheckArgument(extent <= kMaxElements, ACLNN_ERR_PARAM_INVALID, "the strides ", view.strides,
                " reach beyond any memory");
  return static_cast<int64_t>(extent);
}

void* Create(Kind kind, Descriptor descriptor) {
  return Register(kind, std::make_shared<Descriptor>(std::move(descriptor)));
}

// No simulated operator reads the values of these.
void* CreateUnread(Kind kind, const void* values, uint64_t count) {
  CheckPointer(values, count);
  return Create(kind, {});
}

void* CreateList(Kind kind, Kind member_kind, std::vector<const void*> members) {
  for (const void* member : members) {
    if (member != nullptr) Use(member_kind, member);
  }
  Descriptor list;
  list.members = std::move(members);
  return Create(kind, std::move(list));
}

aclnnStatus Destroy(Kind kind, const void* handle) {
  if (handle != nullptr) Release(kind, handle);
  return ACLNN_SUCCESS;
}

// A list owns its members. One that is already gone does not keep the others alive.
aclnnStatus DestroyList(Kind kind, Kind member_kind, const void* handle) {
  if (handle == nullptr) return ACLNN_SUCCESS;
  const auto list = As<Descriptor>(Release(kind, handle));
  bool twice = false;
  for (const void* member : list->members) {
    if (Lookup(member_kind, member)) {
      Release(member_kind, member);
    } else {
      twice |= member != nullptr;
    }
  }
  if (twice) {
    Misuse(ASSAY_SIM_DOUBLE_FREE, ACLNN_ERR_PARAM_INVALID,
           "a list owns its members, and one was destroyed before it or is listed twice");
  }
  return ACLNN_SUCCESS;
}

std::shared_ptr<Descriptor> UseTensor(const aclTensor* tensor) {
  return As<Descriptor>(Use(Kind::kTensor, tensor));
}

aclnnStatus HandOut(const Dims& values, int64_t** array, uint64_t* count) {
  CheckArgument(array != nullptr && count != nullptr, ACLNN_ERR_PARAM_NULLPTR, "a pointer is null");
  *array = new int64_t[values.size()];
  *count = values.size();
  std::ranges::copy(values, *array);
  return ACLNN_SUCCESS;
}

}  // namespace

aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_dims, uint64_t storage_rank, void* address) {
  View view = {type, format, Shape("viewDims", dims, rank)};
  view.strides = strides == nullptr ? DenseStrides(view.dims) : CopyOf(strides, rank);
  view.offset = offset;
  CheckSizes("stride", view.strides);
  CheckSizes("offset", {offset});
  view.extent = Extent(view);
  Descriptor tensor;
  tensor.storage_dims = Shape("storageDims", storage_dims, storage_rank);
  if (storage_rank > 0 && view.extent > NumElements(tensor.storage_dims)) {
    Misuse(ASSAY_SIM_OUT_OF_BOUNDS, ACLNN_ERR_PARAM_INVALID, "the view reaches ", view.extent,
           " elements into a storage of ", tensor.storage_dims);
  }
  tensor.detail = StrCat("of shape ", view.dims);
  tensor.address = address;
  tensor.view = view;
  return static_cast<aclTensor*>(Create(Kind::kTensor, std::move(tensor)));
}

aclScalar* aclCreateScalar(void* value, aclDataType type) {
  CheckArgument(value != nullptr, ACLNN_ERR_PARAM_NULLPTR, "the value is null");
  if (WasIssued(Kind::kDeviceMemory, value)) {
    Misuse(ASSAY_SIM_WRONG_DIRECTION, ACLNN_ERR_PARAM_INVALID, "the value is in device memory");
  }
  Descriptor scalar;
  if (FromAcl(type) != DType::kUndefined) {
    scalar.elements = Tensor(FromAcl(type), {});
    std::memcpy(scalar.elements.mutable_data(), value, scalar.elements.byte_size());
  }
  return static_cast<aclScalar*>(Create(Kind::kScalar, std::move(scalar)));
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  Descriptor array;
  const Dims ints = CopyOf(values, count);
  array.elements = Tensor::FromInts(DType::kInt64, {std::ssize(ints)}, ints);
  array.detail = StrCat(ints);
  return static_cast<aclIntArray*>(Create(Kind::kIntArray, std::move(array)));
}

aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return static_cast<aclFloatArray*>(CreateUnread(Kind::kFloatArray, values, count));
}

aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return static_cast<aclBoolArray*>(CreateUnread(Kind::kBoolArray, values, count));
}

aclTensorList* aclCreateTensorList(const aclTensor* const* members, uint64_t count) {
  CheckPointer(static_cast<const void*>(members), count);
  return static_cast<aclTensorList*>(CreateList(
      Kind::kTensorList, Kind::kTensor, std::vector<const void*>(members, members + count)));
}

aclScalarList* aclCreateScalarList(const aclScalar* const* members, uint64_t count) {
  CheckPointer(static_cast<const void*>(members), count);
  return static_cast<aclScalarList*>(CreateList(
      Kind::kScalarList, Kind::kScalar, std::vector<const void*>(members, members + count)));
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy(Kind::kTensor, tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy(Kind::kScalar, scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy(Kind::kIntArray, array); }

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return Destroy(Kind::kFloatArray, array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return Destroy(Kind::kBoolArray, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  return DestroyList(Kind::kTensorList, Kind::kTensor, list);
}

aclnnStatus aclDestroyScalarList(const aclScalarList* list) {
  return DestroyList(Kind::kScalarList, Kind::kScalar, list);
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* count) {
  return HandOut(UseTensor(tensor)->view.dims, dims, count);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** dims, uint64_t* count) {
  return HandOut(UseTensor(tensor)->storage_dims, dims, count);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* count) {
  return HandOut(UseTensor(tensor)->view.strides, strides, count);
}

}  // namespace assay::ascend::sim
