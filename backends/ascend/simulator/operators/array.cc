#include "assay/backends/ascend/simulator/operators/array.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "assay/backends/ascend/simulator/fault.h"
#include "assay/ir/float_format.h"

namespace assay::ascend::sim {
namespace {

int64_t Wrap(DType dtype, uint64_t bits) {
  if (dtype == DType::kBool) return bits != 0;
  const int spare = 64 - Bits(dtype);
  if (IsSignedInteger(dtype)) return static_cast<int64_t>(bits << spare) >> spare;
  return static_cast<int64_t>(bits << spare >> spare);
}

int64_t Truncate(double real, DType to) {
  if (to == DType::kBool) return real != 0;
  if (std::isnan(real)) return 0;
  if (real < 0x1p63) return static_cast<int64_t>(std::max(real, -0x1p63));
  if (to != DType::kUint64) return std::numeric_limits<int64_t>::max();
  return real < 0x1p64 ? static_cast<int64_t>(static_cast<uint64_t>(real)) : -1;
}

int Category(DType dtype) {
  if (dtype == DType::kBool) return 0;
  return IsFloat(dtype) ? 2 : 1;
}

bool IsWideUnsigned(DType dtype) {
  return dtype == DType::kUint16 || dtype == DType::kUint32 || dtype == DType::kUint64;
}

}  // namespace

DType FromAcl(aclDataType type) {
  constexpr std::pair<aclDataType, DType> kTypes[] = {
      {ACL_FLOAT, DType::kFloat32},  {ACL_FLOAT16, DType::kFloat16}, {ACL_BF16, DType::kBFloat16},
      {ACL_DOUBLE, DType::kFloat64}, {ACL_INT8, DType::kInt8},       {ACL_INT16, DType::kInt16},
      {ACL_INT32, DType::kInt32},    {ACL_INT64, DType::kInt64},     {ACL_UINT8, DType::kUint8},
      {ACL_UINT16, DType::kUint16},  {ACL_UINT32, DType::kUint32},   {ACL_UINT64, DType::kUint64},
      {ACL_BOOL, DType::kBool}};
  for (const auto& [acl, dtype] : kTypes) {
    if (acl == type) return dtype;
  }
  return DType::kUndefined;
}

Number Convert(Number number, DType from, DType to) {
  if (!IsFloat(to)) {
    return {.integer = Wrap(to, IsFloat(from) ? Truncate(number.real, to) : number.integer)};
  }
  if (IsFloat(from)) return {RoundTo(to, number.real)};
  const bool negative = from != DType::kUint64 && number.integer < 0;
  auto size = static_cast<uint64_t>(number.integer);
  if (negative) size = -size;
  // One bit stands for all that float64 would drop, so that the number is rounded only once.
  constexpr uint64_t kDropped = 0x7ff;
  if (to != DType::kFloat64 && size >> 53 != 0 && (size & kDropped) != 0)
    size = (size & ~kDropped) | (kDropped + 1);
  return {RoundTo(to, negative ? -static_cast<double>(size) : static_cast<double>(size))};
}

Number Decode(DType dtype, const std::byte* bytes) {
  if (dtype == DType::kFloat32) {
    float real = 0;
    std::memcpy(&real, bytes, sizeof(real));
    return {real};
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, ElementSize(dtype));
  if (IsFloat(dtype)) return {DecodeFloat(dtype, bits)};
  return {.integer = Wrap(dtype, bits)};
}

void Encode(DType dtype, Number number, std::byte* bytes) {
  if (dtype == DType::kFloat32) {
    const auto real = static_cast<float>(number.real);
    std::memcpy(bytes, &real, sizeof(real));
    return;
  }
  const uint64_t bits =
      IsFloat(dtype) ? EncodeFloat(dtype, number.real) : Wrap(dtype, number.integer);
  std::memcpy(bytes, &bits, ElementSize(dtype));
}

std::partial_ordering Compare(DType dtype, Number a, Number b) {
  if (IsFloat(dtype)) return a.real <=> b.real;
  if (dtype != DType::kUint64) return a.integer <=> b.integer;
  return static_cast<uint64_t>(a.integer) <=> static_cast<uint64_t>(b.integer);
}

DType Promote(DType a, DType b) {
  if (a == b) return a;
  Require(!IsWideUnsigned(a) && !IsWideUnsigned(b), a, " does not mix with ", b);
  if (Category(a) != Category(b)) return Category(a) > Category(b) ? a : b;
  if (Bits(a) != Bits(b)) return Bits(a) > Bits(b) ? a : b;
  return IsFloat(a) ? DType::kFloat32 : DType::kInt16;
}

DType PromoteWithScalar(DType tensor, DType scalar) {
  if (Category(scalar) <= Category(tensor)) return tensor;
  return IsFloat(scalar) ? DType::kFloat32 : DType::kInt64;
}

int64_t Array::Count(int first, int last) const {
  return NumElements({dims.begin() + first, dims.begin() + last});
}

void Array::ConvertTo(DType to) {
  if (to == dtype) return;
  for (Number& number : data) number = Convert(number, dtype, to);
  dtype = to;
}

void Array::BroadcastTo(const Dims& to) {
  if (to == dims) return;
  Require(BroadcastDims(dims, to) == to, "the shape ", dims, " does not broadcast to ", to);
  if (!data.empty()) data = Pick(Offsets(to, BroadcastStrides(dims, to)));
  dims = to;
}

std::vector<Number> Array::Pick(const Dims& offsets) const {
  std::vector<Number> picked(offsets.size());
  for (size_t i = 0; i < offsets.size(); ++i) picked[i] = data[offsets[i]];
  return picked;
}

Dims DenseStrides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

Dims BroadcastDims(const Dims& a, const Dims& b) {
  Dims dims = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = dims[dims.size() - shorter.size() + i];
    Require(size == shorter[i] || size == 1 || shorter[i] == 1, "the shapes ", a, " and ", b,
            " do not broadcast");
    if (size == 1) size = shorter[i];
  }
  return dims;
}

Dims BroadcastStrides(const Dims& from, const Dims& to) {
  const Dims dense = DenseStrides(from);
  Dims strides(to.size());
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] != 1) strides[to.size() - from.size() + i] = dense[i];
  }
  return strides;
}

Dims Sums(const std::vector<Dims>& terms) {
  Dims sums = {0};
  for (const Dims& list : terms) {
    Dims longer(sums.size() * list.size());
    size_t next = 0;
    for (const int64_t sum : sums) {
      for (const int64_t term : list) longer[next++] = sum + term;
    }
    sums = std::move(longer);
  }
  return sums;
}

Dims Offsets(const Dims& dims, const Dims& strides, int64_t start) {
  if (NumElements(dims) == 0) return {};
  std::vector<Dims> terms = {{start}};
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Dims& steps = terms.emplace_back(dims[axis]);
    for (int64_t i = 0; i < dims[axis]; ++i) steps[i] = i * strides[axis];
  }
  return Sums(terms);
}

int Axis(int64_t axis, int rank) {
  const int count = std::max(rank, 1);
  Require(axis >= -count && axis < count, "there is no axis ", axis, " at rank ", rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

std::vector<int> Axes(const Dims& axes, int rank) {
  std::vector<int> result;
  for (const int64_t axis : axes) {
    Require(std::ranges::count(result, Axis(axis, rank)) == 0, "an axis is repeated in ", axes);
    result.push_back(Axis(axis, rank));
  }
  return result;
}

Lines::Lines(const Array& array, int axis) {
  if (array.rank() == 0) return;
  length = array.dims[axis];
  inner = array.Count(axis + 1, array.rank());
  count = array.Count(0, axis) * inner;
}

}  // namespace assay::ascend::sim
