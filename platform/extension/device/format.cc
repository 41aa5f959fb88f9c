#include "assay/device/format.h"

#include <algorithm>
#include <cstring>

#include "assay/base/error.h"

namespace assay {
namespace {

constexpr int64_t kFractalRows = 16;

int64_t BlockSize(DType dtype) { return ElementSize(dtype) == 1 ? 32 : 16; }
int64_t Blocks(int64_t size, int64_t block) { return size / block + (size % block != 0 ? 1 : 0); }

// The position of an element in StoredDims(), from its position in the logical tensor.
Dims StoredIndex(Dims at, int64_t block, Format format) {
  if (format == Format::kNHWC) return {at[0], at[2], at[3], at[1]};
  if (format == Format::kNC1HWC0) return {at[0], at[1] / block, at[2], at[3], at[1] % block};
  if (format == Format::kFractalNZ) {
    const int64_t row = at[at.size() - 2];
    const int64_t column = at.back();
    at.resize(at.size() - 2);
    at.insert(at.end(), {column / block, row / kFractalRows, row % kFractalRows, column % block});
  }
  return at;
}

const char* Element(const Tensor& tensor, int64_t index) {
  return static_cast<const char*>(tensor.data()) + index * ElementSize(tensor.dtype());
}

void CopyElement(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index) {
  const int size = ElementSize(from.dtype());
  std::memcpy(static_cast<char*>(to.mutable_data()) + to_index * size, Element(from, from_index),
              size);
}

void CheckStored(const Tensor& stored, const Dims& logical, Format format) {
  const Dims expected = StoredDims(stored.dtype(), logical, format);
  if (stored.dims() == expected) return;
  throw InvalidInput(format, " stores ", stored.dtype(), logical, " as ", expected, ", not as ",
                     stored.dims());
}

}  // namespace

bool IsRowMajor(Format format) { return format == Format::kND || format == Format::kNCHW; }

Dims StoredDims(DType dtype, const Dims& logical, Format format) {
  NumElements(logical);
  if (format == Format::kND) return logical;
  const bool is_fractal = format == Format::kFractalNZ;
  if (is_fractal ? logical.size() < 2 : logical.size() != 4) {
    throw InvalidInput(format, " needs a rank of ", is_fractal ? "2 or more" : "4", ", not ",
                       logical);
  }
  if (dtype == DType::kUndefined || dtype == DType::kString || Bits(dtype) < 8)
    throw InvalidInput(format, " cannot hold ", dtype);
  const int64_t block = BlockSize(dtype);
  if (format == Format::kNC1HWC0)
    return {logical[0], Blocks(logical[1], block), logical[2], logical[3], block};
  if (!is_fractal) return StoredIndex(logical, block, format);
  Dims dims(logical.begin(), logical.end() - 2);
  dims.insert(dims.end(), {Blocks(logical.back(), block),
                           Blocks(logical[logical.size() - 2], kFractalRows), kFractalRows, block});
  return dims;
}

std::vector<int64_t> StoredOffsets(DType dtype, const Dims& logical, Format format) {
  const Dims stored = StoredDims(dtype, logical, format);
  NumElements(stored);
  std::vector<int64_t> offsets(NumElements(logical));
  Dims at(logical.size());
  for (int64_t& offset : offsets) {
    const Dims index = StoredIndex(at, BlockSize(dtype), format);
    for (size_t axis = 0; axis < stored.size(); ++axis)
      offset = offset * stored[axis] + index[axis];
    for (size_t axis = at.size(); axis-- > 0; at[axis] = 0) {
      if (++at[axis] < logical[axis]) break;
    }
  }
  return offsets;
}

Tensor ToFormat(const Tensor& logical, Format format) {
  const Dims dims = StoredDims(logical.dtype(), logical.dims(), format);
  if (IsRowMajor(format)) return logical.Clone();
  Tensor stored(logical.dtype(), dims);
  const std::vector<int64_t> offsets = StoredOffsets(logical.dtype(), logical.dims(), format);
  for (int64_t i = 0; i < logical.size(); ++i) CopyElement(logical, i, stored, offsets[i]);
  return stored;
}

Tensor FromFormat(const Tensor& stored, const Dims& logical, Format format) {
  CheckStored(stored, logical, format);
  if (IsRowMajor(format)) return stored.Clone();
  Tensor result(stored.dtype(), logical);
  const std::vector<int64_t> offsets = StoredOffsets(stored.dtype(), logical, format);
  for (int64_t i = 0; i < result.size(); ++i) CopyElement(stored, offsets[i], result, i);
  return result;
}

std::vector<int64_t> DirtyPadding(const Tensor& stored, const Dims& logical, Format format) {
  CheckStored(stored, logical, format);
  std::vector<bool> used(stored.size());
  for (const int64_t offset : StoredOffsets(stored.dtype(), logical, format)) used[offset] = true;
  std::vector<int64_t> dirty;
  for (int64_t i = 0; i < stored.size(); ++i) {
    if (used[i]) continue;
    const char* bytes = Element(stored, i);
    const int size = ElementSize(stored.dtype());
    // A kernel that negates its padding leaves a zero all the same.
    const bool is_zero = std::count(bytes, bytes + size, 0) == size ||
                         (IsFloat(stored.dtype()) && stored.GetDouble(i) == 0);
    if (!is_zero) dirty.push_back(i);
  }
  return dirty;
}

}  // namespace assay
