#include "assay/operator/node_values.h"

#include <algorithm>
#include <cmath>

namespace assay::operators {
namespace {

const Tensor& NoTensor() {
  static const Tensor none;
  return none;
}

}  // namespace

Operand::Operand() : dtype_(DType::kUndefined), stored_(&NoTensor()) {}

Operand::Operand(DType dtype, const Tensor& stored) : dtype_(dtype), stored_(&stored) {
  if (stored.dtype() == DType::kFloat64) doubles_ = static_cast<const double*>(stored.data());
}

long double Operand::Number(int64_t index) const {
  if (IsFloat(dtype_)) return stored_->GetDouble(index);
  if (dtype_ == DType::kUint64) return static_cast<uint64_t>(stored_->GetInt(index));
  return stored_->GetInt(index);
}

bool Operand::AllFinite() const {
  for (int64_t i = 0, count = IsFloat(dtype_) ? size() : 0; i < count; ++i) {
    if (!std::isfinite(Real(i))) return false;
  }
  return true;
}

bool Operand::HasNan() const {
  for (int64_t i = 0, count = IsFloat(dtype_) ? size() : 0; i < count; ++i) {
    if (std::isnan(Real(i))) return true;
  }
  return false;
}

int64_t Operand::CountZeros() const {
  int64_t zeros = 0;
  for (int64_t i = 0, count = IsFloat(dtype_) ? size() : 0; i < count; ++i) zeros += Real(i) == 0;
  return zeros;
}

double Operand::Least() const {
  double least = HUGE_VAL;
  for (int64_t i = 0, count = size(); i < count; ++i) least = std::min(least, Real(i));
  return least;
}

double Operand::Magnitude() const {
  if (dtype_ == DType::kString || IsComplex(dtype_)) return 0;
  double most = 0;
  for (int64_t i = 0, count = size(); i < count; ++i) {
    const double number = Real(i);
    most = std::isnan(number) ? HUGE_VAL : std::max(most, std::fabs(number));
  }
  return most;
}

double Operand::LargestFiniteMagnitude() const {
  double largest = 0;
  for (int64_t i = 0, count = size(); i < count; ++i) {
    const double number = Real(i);
    if (std::isfinite(number)) largest = std::max(largest, std::fabs(number));
  }
  return largest;
}

int64_t NodeValues::Int(const char* key, int64_t fallback) const { return node.Get(key, fallback); }

float NodeValues::Float(const char* key, float fallback) const { return node.Get(key, fallback); }

std::string NodeValues::Text(const char* key, const char* fallback) const {
  return node.Get<std::string>(key, fallback);
}

Dims NodeValues::List(const char* key) const { return node.Get<Dims>(key, {}); }

int64_t NodeValues::At(const char* key, size_t index, int64_t fallback) const {
  const Dims list = List(key);
  return index < list.size() ? list[index] : fallback;
}

double NodeValues::Extent(size_t input, int64_t from, int64_t to) const {
  if (!(*this)[input].is_tensor()) return 1;
  const Dims& dims = inputs[input].dims();
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + std::ssize(dims) : axis, 0, std::ssize(dims));
  };
  double product = 1;
  for (int64_t axis = place(from); axis < place(to); ++axis)
    product *= static_cast<double>(dims[axis]);
  return product;
}

double NodeValues::SizeOfAxis(int64_t axis) const {
  // The axis is the user's, and the kernel has not checked it yet.
  axis = std::clamp<int64_t>(axis, -64, 64);
  return Extent(0, axis, axis == -1 ? INT32_MAX : axis + 1);
}

double NodeValues::LongestAxis() const {
  const Operand x = (*this)[0];
  double longest = 1;
  for (int axis = 0; IsFloat(x.dtype()) && axis < x.rank(); ++axis)
    longest = std::max(longest, SizeOfAxis(axis));
  return longest;
}

double NodeValues::SizeOfLargestInput() const {
  double largest = 1;
  for (size_t i = 0; i < inputs.size(); ++i) largest = std::max(largest, Extent(i, 0));
  return largest;
}

bool IsOrdinary(DType dtype) {
  return dtype == DType::kBool || (IsInteger(dtype) && Bits(dtype) >= 8) ||
         (IsFloat(dtype) && Bits(dtype) >= 16);
}

}  // namespace assay::operators
