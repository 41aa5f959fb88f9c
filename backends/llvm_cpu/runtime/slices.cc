#include "assay/backends/llvm_cpu/runtime/slices.h"

#include <cstring>
#include <memory>

#include "assay/backends/llvm_cpu/loop/encoding.h"
#include "assay/backends/llvm_cpu/lower/op.h"

namespace assay::llvm_cpu {
namespace {

// The tensors are alike but for their size along `axis`.
void Copy(const Tensor& from, int64_t from_start, Tensor& to, int64_t to_start, int axis,
          int64_t length) {
  const int64_t slab =
      NumElements(Part(from.dims(), axis + 1)) * ElementSize(StorageType(from.dtype()));
  const int64_t rows = NumElements(Part(from.dims(), 0, axis));
  for (int64_t row = 0; row < rows && slab * length > 0; ++row) {
    std::memcpy(
        static_cast<char*>(to.mutable_data()) + (row * to.dims()[axis] + to_start) * slab,
        static_cast<const char*>(from.data()) + (row * from.dims()[axis] + from_start) * slab,
        length * slab);
  }
}

}  // namespace

Tensor ViewAs(const Tensor& tensor, DType dtype, const Dims& dims) {
  const auto owner = std::make_shared<Tensor>(tensor);
  return {dtype, dims, std::shared_ptr<void>(owner, owner->mutable_data())};
}

Tensor SliceAlong(const Tensor& tensor, int64_t axis, int64_t start, int64_t length) {
  const int along = NormalizeAxis(axis, tensor.rank());
  Expect(start >= 0 && length >= 0 && length <= tensor.dims()[along] - start, "cannot take ",
         length, " elements from ", start, " on along axis ", axis, " of ", tensor.dims());
  Tensor slice(tensor.dtype(), With(tensor.dims(), along, length));
  Copy(tensor, start, slice, 0, along, length);
  return slice;
}

Tensor Concatenate(const TensorList& parts, int64_t axis) {
  Expect(!parts.empty(), "there is nothing to concatenate");
  const Tensor& first = parts[0];
  const int along = NormalizeAxis(axis, first.rank());
  int64_t total = 0;
  for (const Tensor& part : parts) {
    Expect(part.dtype() == first.dtype() && part.rank() == first.rank() &&
               With(part.dims(), along, 0) == With(first.dims(), along, 0),
           "cannot join ", Type::Of(first), " and ", Type::Of(part));
    total += part.dims()[along];
  }
  Tensor whole(first.dtype(), With(first.dims(), along, total));
  int64_t start = 0;
  for (const Tensor& part : parts) {
    Copy(part, 0, whole, start, along, part.dims()[along]);
    start += part.dims()[along];
  }
  return whole;
}

TensorList Unstack(const Tensor& tensor, int64_t axis) {
  const int along = NormalizeAxis(axis, tensor.rank());
  const Dims dims = Join(Part(tensor.dims(), 0, along), Part(tensor.dims(), along + 1));
  TensorList parts;
  for (int64_t i = 0; i < tensor.dims()[along]; ++i) {
    parts.push_back(SliceAlong(tensor, along, i, 1).Reshaped(dims));
  }
  return parts;
}

Tensor Stack(TensorList parts, int64_t axis) {
  for (Tensor& part : parts) {
    Dims dims = part.dims();
    dims.insert(dims.begin() + NormalizeAxis(axis, part.rank() + 1), 1);
    part = part.Reshaped(dims);
  }
  return Concatenate(parts, axis);
}

}  // namespace assay::llvm_cpu
