#include "assay/op/kernel_memory.h"

#include <algorithm>
#include <cstring>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay::internal {
namespace {

constexpr int64_t kGuardBytes = 4096;
constexpr uint8_t kGuardByte = 0xdb;

// The high bytes make a NaN of each float from 16 bits up, which no arithmetic gives.
std::span<const uint8_t> PoisonOf(DType dtype) {
  static constexpr uint8_t kBytes[] = {0x5a, 0xa5, 0x5a, 0xa5, 0x5a, 0xa5, 0xfa, 0x7f};
  return std::span(kBytes).last(std::min<size_t>(ElementSize(dtype), sizeof(kBytes)));
}

bool HasTellingPoison(DType dtype) {
  return (IsFloat(dtype) && Bits(dtype) >= 16) || (IsInteger(dtype) && Bits(dtype) == 64);
}

std::vector<int64_t> PoisonedElements(const Tensor& tensor) {
  std::vector<int64_t> found;
  if (!HasTellingPoison(tensor.dtype())) return found;
  const std::span<const uint8_t> poison = PoisonOf(tensor.dtype());
  const auto* bytes = static_cast<const uint8_t*>(tensor.data());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::memcmp(bytes + i * poison.size(), poison.data(), poison.size()) == 0)
      found.push_back(i);
  }
  return found;
}

}  // namespace

GuardedTensor::GuardedTensor(DType dtype, const Dims& dims) {
  if (dtype == DType::kString) {
    tensor_ = Tensor(dtype, dims);
    return;
  }
  const int64_t count = NumElements(dims);
  const auto element_size = static_cast<int64_t>(ElementSize(dtype));
  with_guards_ = Tensor(dtype, {count + 2 * kGuardBytes / element_size});
  std::memset(with_guards_.mutable_data(), kGuardByte, with_guards_.byte_size());
  auto* start = static_cast<uint8_t*>(with_guards_.mutable_data()) + kGuardBytes;
  tensor_ = Tensor(dtype, dims, std::shared_ptr<void>(start, [owner = with_guards_](void*) {}));
  const std::span<const uint8_t> poison = PoisonOf(dtype);
  if (dtype == DType::kBool || Bits(dtype) < 8) {
    std::memset(start, 1, tensor_.byte_size());
    return;
  }
  for (size_t at = 0; at < tensor_.byte_size(); at += poison.size())
    std::memcpy(start + at, poison.data(), poison.size());
}

std::optional<std::string> GuardedTensor::FindStrayWrite() const {
  if (with_guards_.size() == 0) return std::nullopt;
  const auto* start = static_cast<const uint8_t*>(tensor_.data());
  for (int64_t distance = kGuardBytes; distance > 0; --distance) {
    if (start[tensor_.byte_size() + distance - 1] != kGuardByte)
      return Counted(distance, "byte") + " past the end";
    if (start[-distance] != kGuardByte) return Counted(distance, "byte") + " before the start";
  }
  return std::nullopt;
}

std::vector<int64_t> GuardedTensor::FindUnwritten() const { return PoisonedElements(tensor_); }

bool HoldsPoison(const Tensor& tensor) { return !PoisonedElements(tensor).empty(); }

}  // namespace assay::internal
