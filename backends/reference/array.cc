#include "assay/backends/reference/array.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "assay/backends/reference/require.h"
#include "assay/backends/reference/widening.h"
#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "Number() must hold any integer");

// A smaller weight takes little room when it is wide.
constexpr int64_t kFewestDeferredElements = 1 << 18;

template <typename Bits>
void TransposeInTiles(const Tensor& source, Tensor& target) {
  constexpr int64_t kTile = 32;
  const int64_t rows = source.dims()[0];
  const int64_t columns = source.dims()[1];
  const Bits* from = source.elements<Bits>().data();
  Bits* to = target.mutable_elements<Bits>().data();
  for (int64_t top = 0; top < rows; top += kTile) {
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = top; i < std::min(top + kTile, rows); ++i)
        to[j * rows + i] = from[i * columns + j];
    }
  }
}

// Strings and complex numbers are stored as they are.
DType StorageFor(DType dtype) {
  Require(dtype != DType::kUndefined, "a tensor has no element type");
  if (IsFloat(dtype)) return DType::kFloat64;
  return IsInteger(dtype) || dtype == DType::kBool ? DType::kInt64 : dtype;
}

int64_t ToInteger(DType dtype, long double number) {
  if (dtype == DType::kBool) return number != 0;
  if (std::isnan(number)) return 0;
  if (dtype == DType::kUint64 && number > 0) {
    return static_cast<int64_t>(static_cast<uint64_t>(std::min(number, 0x1p64L - 1)));
  }
  return static_cast<int64_t>(std::clamp(number, -0x1p63L, 0x1p63L - 1));
}

}  // namespace

struct Array::Deferred {
  // This applies to each element as it is read.
  Function function;
  std::optional<Tensor> wide;
};

Array::Array(DType dtype, Tensor narrow, Function function)
    : dtype_(dtype), wide_(std::move(narrow)), deferred_(std::make_shared<Deferred>(function)) {}
Array::Array(DType dtype, Dims dims) : dtype_(dtype), wide_(StorageFor(dtype), std::move(dims)) {}
Array::Array(DType dtype, Tensor wide) : dtype_(dtype), wide_(std::move(wide)) {}

// Out of line, since every kernel would otherwise compile them many times over.
Array::Array(const Array& other) = default;
Array::Array(Array&& other) noexcept = default;
Array& Array::operator=(const Array& other) = default;
Array& Array::operator=(Array&& other) noexcept = default;
Array::~Array() = default;

Array Array::Widen(const Tensor& tensor) {
  if (StorageFor(tensor.dtype()) == tensor.dtype()) return {tensor.dtype(), tensor};
  Array array(tensor.dtype(), tensor.dims());
  if (IsFloat(tensor.dtype())) {
    WidenFloats(tensor, 0, tensor.size(), array.mutable_reals().data());
  } else {
    int64_t i = 0;
    for (int64_t& number : array.mutable_ints()) number = tensor.GetInt(i++);
  }
  return array;
}

Array Array::OfConstant(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  const bool defers =
      tensor.size() >= kFewestDeferredElements &&
      (IsFloat(dtype) ? Bits(dtype) == 16 || Bits(dtype) == 32 : dtype == DType::kUint8);
  return defers ? Array(dtype, tensor, Function::kNone) : Widen(tensor);
}

const Tensor& Array::stored() const {
  if (!deferred_) return wide_;
  if (!deferred_->wide) deferred_->wide = Clone().wide_;
  return deferred_->wide.value();
}

const Tensor& Array::held() const {
  return deferred_ && deferred_->function != Function::kNone ? stored() : wide_;
}

void Array::Apply(Function function, std::span<double> numbers) {
  if (function == Function::kAbsolute) TakeAbsolutes(numbers);
  if (function == Function::kSquare) TakeSquares(numbers);
}

void Array::Read(int64_t from, int64_t count, double* to) const {
  if (!is_deferred()) {
    std::copy_n(reals().data() + from, count, to);
    return;
  }
  WidenFloats(wide_, from, count, to);
  Apply(deferred_->function, {to, static_cast<size_t>(count)});
}

void Array::Prefetch(int64_t from, int64_t count) const {
  constexpr int64_t kCacheLine = 64;
  const int64_t bytes = ElementSize(wide_.dtype());
  const char* elements = static_cast<const char*>(wide_.data());
  for (int64_t at = from * bytes; at < (from + count) * bytes; at += kCacheLine)
    __builtin_prefetch(elements + at);
}

Array Array::With(Function function) const {
  if (is_deferred() && deferred_->function != Function::kSquare) return {dtype_, wide_, function};
  Array result = Clone();
  Apply(function, result.mutable_reals());
  return result;
}

Array Array::Absolute() const { return With(Function::kAbsolute); }
Array Array::Squared() const { return With(Function::kSquare); }

Array Array::DeferredTranspose() const {
  Tensor transposed(wide_.dtype(), {dim(1), dim(0)});
  (Bits(wide_.dtype()) == 16 ? TransposeInTiles<uint16_t> : TransposeInTiles<uint32_t>)(wide_,
                                                                                        transposed);
  return {dtype_, std::move(transposed), deferred_->function};
}

Array Array::OfInts(Dims dims, const std::vector<int64_t>& elements) {
  return {DType::kInt64, Tensor::FromInts(DType::kInt64, std::move(dims), elements)};
}

Array Array::Scalar(DType dtype, long double number) {
  Array scalar(dtype, Dims());
  scalar.SetNumber(0, number);
  return scalar;
}

Tensor Array::Narrow() const {
  if (held().dtype() == dtype_) return held().Clone();
  Tensor tensor(dtype_, dims());
  int64_t i = 0;
  if (dtype_ == DType::kFloat32) {
    std::ranges::copy(reals(), tensor.mutable_elements<float>().begin());
  } else if (IsFloat(dtype_) && Bits(dtype_) == 16) {
    std::ranges::transform(reals(), tensor.mutable_elements<uint16_t>().begin(),
                           [&](double number) { return EncodeFloat(dtype_, number); });
  } else if (IsFloat(dtype_)) {
    for (const double number : reals()) tensor.SetDouble(i++, number);
  } else {
    for (const int64_t number : ints()) tensor.SetInt(i++, number);
  }
  return tensor;
}

int64_t Array::dim(int64_t axis) const {
  Require(axis >= -rank() && axis < rank(), *this, " has no axis ", axis);
  return dims()[Axis(axis, rank())];
}

const void* Array::Data(DType storage) const {
  if (wide_.dtype() == storage) return wide_.data();
  if (deferred_ && storage == StorageFor(dtype_)) return stored().data();
  if (storage == DType::kString) Reject("expected strings, not ", *this);
  Reject("expected ", storage == DType::kInt64 ? "integers" : "floating point", ", not ", *this);
}

long double Array::Number(int64_t index) const {
  if (is_deferred()) {
    double number = 0;
    Read(index, 1, &number);
    return number;
  }
  if (wide_.dtype() == DType::kFloat64) return reals()[index];
  if (dtype_ == DType::kUint64) return as<uint64_t>()[index];
  return ints()[index];
}

void Array::SetNumber(int64_t index, long double number) {
  if (wide_.dtype() == DType::kFloat64) {
    mutable_reals()[index] = static_cast<double>(number);
  } else {
    mutable_ints()[index] = ToInteger(dtype_, number);
  }
}

long double Array::OnlyNumber() const {
  Require(size() == 1, "expected one element, not ", *this);
  return Number(0);
}

int64_t Array::OnlyInt() const { return ToInteger(DType::kInt64, OnlyNumber()); }

void Array::Copy(int64_t to, const Array& source, int64_t from, int64_t count) {
  Require(source.dtype_ == dtype_, "the types ", dtype_, " and ", source.dtype_, " differ");
  if (count == 0) return;
  if (dtype_ == DType::kString) {
    std::copy_n(&source.strings()[from], count, &mutable_as<std::string>()[to]);
    return;
  }
  if (source.is_deferred()) return source.Read(from, count, &mutable_reals()[to]);
  if (source.deferred_) {
    std::copy_n(source.wide_.elements<uint8_t>().data() + from, count, &mutable_ints()[to]);
    return;
  }
  const int64_t bytes = dtype_ == DType::kComplex128 ? 16 : 8;
  std::memcpy(static_cast<char*>(wide_.mutable_data()) + to * bytes,
              static_cast<const char*>(source.wide_.data()) + from * bytes, count * bytes);
}

void Array::Wrap() {
  if (!IsInteger(dtype_) || Bits(dtype_) == 64 || deferred_) return;
  const int spare = 64 - Bits(dtype_);
  const bool is_signed = IsSignedInteger(dtype_);
  for (uint64_t& bits : mutable_as<uint64_t>()) {
    bits = is_signed ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
  }
}

Array Array::Clone() const {
  if (!deferred_) return {dtype_, wide_.Clone()};
  if (!IsFloat(dtype_)) return Widen(wide_);
  Array clone(dtype_, dims());
  Read(0, size(), clone.mutable_reals().data());
  return clone;
}

Array Array::Reshaped(Dims dims) const {
  Tensor reshaped = wide_.Reshaped(std::move(dims));
  if (deferred_) return {dtype_, std::move(reshaped), deferred_->function};
  return {dtype_, std::move(reshaped)};
}

Array Array::As(DType dtype) const {
  if (dtype == dtype_ || (IsFloat(dtype) && IsFloat(dtype_))) {
    Array same = *this;
    same.dtype_ = dtype;
    return same;
  }
  Array result(dtype, dims());
  for (int64_t i = 0; i < size(); ++i) result.SetNumber(i, Number(i));
  result.Wrap();
  return result;
}

Array Array::Rounded() const {
  if (!IsFloat(dtype_) || dtype_ == DType::kFloat64) return *this;
  Array result = Clone();
  RoundInPlace(dtype_, result.mutable_reals());
  return result;
}

void RoundInPlace(DType dtype, std::span<double> numbers) {
  if (dtype == DType::kFloat32) {
    for (double& number : numbers) number = static_cast<float>(number);
  } else if (Bits(dtype) == 16) {
    // Within the normal numbers it is enough to round the double's own bits, with ties to even.
    const uint64_t step = static_cast<uint64_t>(Epsilon(dtype) * 0x1p52);
    const double largest = LargestFinite(dtype);
    const double smallest = DecodeFloat(dtype, 1) / Epsilon(dtype);
    for (double& number : numbers) {
      const auto bits = std::bit_cast<uint64_t>(number);
      const uint64_t rounded = (bits + step / 2 - ((bits & step) == 0)) & ~(step - 1);
      const bool normal = std::fabs(number) >= smallest && std::fabs(number) <= largest;
      if (number != 0) number = normal ? std::bit_cast<double>(rounded) : RoundTo(dtype, number);
    }
  } else if (dtype != DType::kFloat64) {
    for (double& number : numbers) number = RoundTo(dtype, number);
  }
}

std::string ToString(const Array& array) { return StrCat(array.dtype(), array.dims()); }

Datum Datum::Widen(const Value& value) {
  if (value.is_none()) return {};
  if (value.is_tensor()) return Array::Widen(value.tensor());
  Arrays arrays;
  for (const Tensor& tensor : value.sequence()) arrays.push_back(Array::Widen(tensor));
  return arrays;
}

Value Datum::Narrow() const {
  if (is_none()) return {};
  if (is_array()) return array().Narrow();
  TensorList tensors;
  for (const Array& item : sequence()) tensors.push_back(item.Narrow());
  return tensors;
}

const Array& Datum::array() const {
  Require(is_array(), "expected a tensor, not ", is_none() ? "none" : "a sequence");
  return std::get<Array>(content_);
}

const Arrays& Datum::sequence() const {
  Require(!is_none() && !is_array(), "expected a sequence, not ", is_none() ? "none" : "a tensor");
  return *std::get<std::shared_ptr<const Arrays>>(content_);
}

Type Datum::type() const {
  if (is_none()) return {};
  if (is_array()) return Type::Of(array().dtype(), array().dims());
  return {.dtype = sequence().empty() ? DType::kUndefined : sequence()[0].dtype(),
          .sequence = true};
}

}  // namespace assay::reference
