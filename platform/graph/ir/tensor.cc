#include "assay/ir/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <ostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/limits.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as ONNX has them");

std::shared_ptr<void> AllocateZeros(DType dtype, const Dims& dims) {
  const int64_t count = NumElements(dims);
  CheckElements(count);
  if (dtype == DType::kString) return std::make_shared<std::string[]>(count);
  constexpr size_t kAlignment = 64;
  const size_t size = count * ElementSize(dtype);
  size_t space = size + kAlignment;
  // calloc leaves large blocks untouched until they are used.
  std::shared_ptr<void> block(std::calloc(space, 1), std::free);
  if (!block) throw Unavailable("out of memory for a tensor of ", dtype, dims);
  void* start = block.get();
  return {block, std::align(kAlignment, size, start, space)};
}

Tensor WithCount(DType dtype, Dims dims, size_t count) {
  if (std::cmp_not_equal(NumElements(dims), count)) {
    throw InvalidInput(dtype, dims, " holds ", NumElements(dims), " elements, not ", count);
  }
  return {dtype, std::move(dims)};
}

int64_t Truncate(double number) {
  if (std::isnan(number)) return 0;
  if (number >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::max(number, -0x1p63));
}

// Keeps the type's own bits, and extends them to 64.
int64_t Wrap(DType dtype, uint64_t bits) {
  const int spare = 64 - Bits(dtype);
  if (IsSignedInteger(dtype)) return static_cast<int64_t>(bits << spare) >> spare;
  return static_cast<int64_t>(bits << spare >> spare);
}

}  // namespace

int64_t NumElements(const Dims& dims) {
  // Small enough that no size in bytes, and no product of some of the sizes, can overflow.
  constexpr int64_t kLargestProduct = int64_t{1} << 56;
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : dims) {
    empty |= size == 0;
    const bool overflows = __builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count);
    if (size >= 0 && !overflows && count <= kLargestProduct) continue;
    CheckRank(dims.size());  // Or the message could be megabytes long.
    if (size < 0) throw InvalidInput("the shape ", dims, " has a negative size");
    throw BeyondLimit(
        StrCat("the shape ", dims, " has too many elements, more than ", kMostTensorElements));
  }
  return empty ? 0 : count;
}

Tensor::Tensor(DType dtype, Dims dims)
    : dtype_(dtype),
      dims_(std::move(dims)),
      size_(NumElements(dims_)),
      data_(AllocateZeros(dtype, dims_)) {}

Tensor::Tensor(DType dtype, Dims dims, std::shared_ptr<void> data)
    : dtype_(dtype), dims_(std::move(dims)), size_(NumElements(dims_)), data_(std::move(data)) {}

// Out of line, like those of Value and Attribute, or every file would compile them again.
Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::FromDoubles(DType dtype, Dims dims, const std::vector<double>& elements) {
  Tensor tensor = WithCount(dtype, std::move(dims), elements.size());
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, elements[i]);
  return tensor;
}

Tensor Tensor::FromInts(DType dtype, Dims dims, const std::vector<int64_t>& elements) {
  Tensor tensor = WithCount(dtype, std::move(dims), elements.size());
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, elements[i]);
  return tensor;
}

Tensor Tensor::FromStrings(Dims dims, const std::vector<std::string>& elements) {
  Tensor tensor = WithCount(DType::kString, std::move(dims), elements.size());
  std::ranges::copy(elements, tensor.mutable_elements<std::string>().begin());
  return tensor;
}

void* Tensor::DataAs(size_t element_size) const {
  if (std::cmp_not_equal(element_size, ElementSize(dtype_))) {
    throw InvalidInput("an element of ", dtype_, " does not have ", element_size, " bytes");
  }
  return data_.get();
}

void* Tensor::Address(int64_t index) const {
  if (index < 0 || index >= size_) throw InvalidInput(dtype_, dims_, " has no element ", index);
  if (dtype_ == DType::kString || IsComplex(dtype_)) {
    throw InvalidInput("an element of ", dtype_, " is not a real number");
  }
  return static_cast<char*>(data_.get()) + index * ElementSize(dtype_);
}

uint64_t Tensor::LoadBits(int64_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, Address(index), ElementSize(dtype_));
  return bits;
}

void Tensor::StoreBits(int64_t index, uint64_t bits) {
  std::memcpy(Address(index), &bits, ElementSize(dtype_));
}

double Tensor::GetDouble(int64_t index) const {
  if (IsFloat(dtype_)) return DecodeFloat(dtype_, LoadBits(index));
  if (dtype_ == DType::kUint64) return static_cast<double>(LoadBits(index));
  return static_cast<double>(GetInt(index));
}

int64_t Tensor::GetInt(int64_t index) const {
  if (IsFloat(dtype_)) return Truncate(GetDouble(index));
  const uint64_t bits = LoadBits(index);
  return dtype_ == DType::kBool ? bits != 0 : Wrap(dtype_, bits);
}

void Tensor::SetDouble(int64_t index, double number) {
  if (IsFloat(dtype_)) {
    StoreBits(index, EncodeFloat(dtype_, number));
  } else if (dtype_ == DType::kUint64 && number >= 0x1p63) {
    StoreBits(index, number < 0x1p64 ? static_cast<uint64_t>(number) : ~uint64_t{0});
  } else {
    SetInt(index, dtype_ == DType::kBool ? number != 0 : Truncate(number));
  }
}

void Tensor::SetInt(int64_t index, int64_t number) {
  if (IsFloat(dtype_)) {
    StoreBits(index, EncodeFloat(dtype_, static_cast<double>(number)));
  } else {
    StoreBits(index, !IsInteger(dtype_) ? number != 0 : Wrap(dtype_, number));
  }
}

std::vector<double> Tensor::ToDoubles() const {
  if (dtype_ == DType::kFloat32) return {elements<float>().begin(), elements<float>().end()};
  std::vector<double> numbers(size_);
  for (int64_t i = 0; i < size_; ++i) numbers[i] = GetDouble(i);
  return numbers;
}

std::vector<int64_t> Tensor::ToInts() const {
  std::vector<int64_t> numbers(size_);
  for (int64_t i = 0; i < size_; ++i) numbers[i] = GetInt(i);
  return numbers;
}

Tensor Tensor::Reshaped(Dims dims) const {
  if (NumElements(dims) != size_) throw InvalidInput("cannot reshape ", dims_, " to ", dims);
  return {dtype_, std::move(dims), data_};
}

Tensor Tensor::Parts() const {
  if (!IsComplex(dtype_)) return *this;
  Dims dims = dims_;
  dims.push_back(2);
  return {dtype_ == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64, dims, data_};
}

Tensor Tensor::Clone() const {
  if (dtype_ == DType::kUndefined) return {};
  Tensor clone(dtype_, dims_);
  if (dtype_ == DType::kString) {
    std::ranges::copy(elements<std::string>(), clone.mutable_elements<std::string>().begin());
  } else if (size_ > 0) {
    std::memcpy(clone.mutable_data(), data(), byte_size());
  }
  return clone;
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || dims_ != other.dims_) return false;
  if (size_ == 0 || data_ == other.data_) return true;
  if (dtype_ == DType::kString) {
    return std::ranges::equal(elements<std::string>(), other.elements<std::string>());
  }
  return std::memcmp(data(), other.data(), byte_size()) == 0;
}

size_t PackedSize(DType dtype, int64_t count) { return (count * Bits(dtype) + 7) / 8; }

std::string PackBits(const Tensor& tensor) {
  const int bits = Bits(tensor.dtype());
  std::string packed(PackedSize(tensor.dtype(), tensor.size()), '\0');
  int64_t position = 0;
  for (const uint8_t element : tensor.elements<uint8_t>()) {
    packed[position / 8] |= static_cast<char>((element & ((1 << bits) - 1)) << position % 8);
    position += bits;
  }
  return packed;
}

Tensor UnpackBits(DType dtype, Dims dims, const void* packed) {
  Tensor tensor(dtype, std::move(dims));
  int64_t position = 0;
  for (uint8_t& element : tensor.mutable_elements<uint8_t>()) {
    element = Wrap(dtype, static_cast<const uint8_t*>(packed)[position / 8] >> position % 8);
    position += Bits(dtype);
  }
  return tensor;
}

std::string ElementToString(const Tensor& tensor, int64_t index) {
  if (index < 0 || index >= tensor.size()) {
    throw InvalidInput(tensor.dtype(), tensor.dims(), " has no element ", index);
  }
  const auto complex = [&](const auto* parts) {
    return StrCat("(", parts[2 * index], ", ", parts[2 * index + 1], ")");
  };
  switch (tensor.dtype()) {
    case DType::kString:
      return StrCat('"', tensor.elements<std::string>()[index], '"');
    case DType::kBool:
      return tensor.GetInt(index) ? "true" : "false";
    case DType::kComplex64:
      return complex(static_cast<const float*>(tensor.data()));
    case DType::kComplex128:
      return complex(static_cast<const double*>(tensor.data()));
    case DType::kUint64:
      return StrCat(tensor.elements<uint64_t>()[index]);
    case DType::kFloat64:
      return ToString(tensor.GetDouble(index));
    default:
      return IsFloat(tensor.dtype()) ? ToString(static_cast<float>(tensor.GetDouble(index)))
                                     : StrCat(tensor.GetInt(index));
  }
}

std::string ToString(const Tensor& tensor) {
  constexpr int64_t kShown = 8;
  std::vector<std::string> shown;
  for (int64_t i = 0; i < std::min(tensor.size(), kShown); ++i) {
    shown.push_back(ElementToString(tensor, i));
  }
  if (tensor.size() > kShown) shown.emplace_back("...");
  return StrCat(tensor.dtype(), tensor.dims(), " {", StrJoin(shown, ", "), "}");
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << ToString(tensor);
}

}  // namespace assay
