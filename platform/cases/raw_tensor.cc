#include "assay/cases/raw_tensor.h"

#include <algorithm>

#include "assay/base/error.h"

namespace assay {
namespace {

Type WithoutOptional(Type type) {
  type.optional = false;
  return type;
}

bool FixesTheSize(const Type& type) { return type.is_static() && type.dtype != DType::kString; }

// A type of fewer than 8 bits may be packed or not, so its bytes do not tell the size.
Type WithOpenDimensionFrom(uint64_t size, const Type& declared) {
  Type type = WithoutOptional(declared);
  const auto is_open = [](const Dim& dim) { return !dim.known(); };
  if (!type.shape || std::ranges::count_if(*type.shape, is_open) != 1) return declared;
  Dim& open = *std::ranges::find_if(*type.shape, is_open) = 1;
  if (!FixesTheSize(type) || Bits(type.dtype) < 8) return declared;
  const uint64_t step = PackedSize(type.dtype, NumElements(type.dims()));
  if (step == 0) return declared;
  if (size == 0 || size % step != 0) {
    throw InvalidInput("it has ", size, " bytes, but the model's ", declared,
                       " takes a positive multiple of ", step,
                       "; raw data must have that element type and shape, and no header");
  }
  open = static_cast<int64_t>(size / step);
  return type;
}

}  // namespace

bool HasRawSize(const Type& type, uint64_t size) {
  const Type tensor = WithoutOptional(type);
  if (!FixesTheSize(tensor)) return false;
  const int64_t count = NumElements(tensor.dims());
  return size == static_cast<__uint128_t>(count) * ElementSize(type.dtype) ||
         (Bits(type.dtype) < 8 && size == PackedSize(type.dtype, count));
}

Tensor ParseRawTensor(std::string_view bytes, const Type& declared) {
  const Type type = WithOpenDimensionFrom(bytes.size(), declared);
  if (!FixesTheSize(WithoutOptional(type))) {
    throw InvalidInput("raw data has no shape of its own, and the model's ", type,
                       " does not fix its size; save it as .npy or .pb");
  }
  const DType dtype = type.dtype;
  const Dims dims = WithoutOptional(type).dims();
  if (!HasRawSize(type, bytes.size())) {
    throw InvalidInput("it has ", bytes.size(), " bytes, but the model's ", type, " takes ",
                       PackedSize(dtype, NumElements(dims)),
                       "; raw data must have that element type and shape, and no header");
  }
  if (Bits(dtype) < 8 && bytes.size() == PackedSize(dtype, NumElements(dims)))
    return UnpackBits(dtype, dims, bytes.data());
  Tensor tensor(dtype, dims);
  bytes.copy(static_cast<char*>(tensor.mutable_data()), bytes.size());
  // These do not use every bit of their byte, and a Tensor has one form of each value.
  if (dtype == DType::kBool) {
    for (uint8_t& flag : tensor.mutable_elements<uint8_t>()) flag = flag != 0;
  }
  return Bits(dtype) < 8 ? UnpackBits(dtype, dims, PackBits(tensor).data()) : tensor;
}

}  // namespace assay
