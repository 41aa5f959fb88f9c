// Turns structs into bytes and back. A struct takes part through an overload of Fields(), and an
// enum through one of Largest().
#ifndef ASSAY_ENGINE_WORKERS_WIRE_H_
#define ASSAY_ENGINE_WORKERS_WIRE_H_

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "assay/base/error.h"
#include "assay/onnx/shared_weights.h"
#include "assay/plugin/registry.h"

namespace assay {

// Large texts and tensors travel apart from the rest of a message, so that neither side copies
// them. A tensor that lies in a region does not travel at all: the region's descriptor does.
struct OutgoingPart {
  enum Kind : uint32_t { kText, kTensor, kDescriptor };

  Kind kind;
  std::string_view bytes;
  int descriptor = -1;
};
// A tensor arrives as one of bytes.
using IncomingPart = std::variant<std::string, Tensor, Descriptor>;

// Anything smaller is quicker to copy than to send by itself.
inline constexpr size_t kSmallestPart = 1 << 16;
// This bit of a size says that the bytes are in the next part.
inline constexpr size_t kInPart = size_t{1} << 63;
// This bit says that they are in a region, whose number and an offset follow. At its first mention,
// a region's origin follows its number, and its descriptor is the next part.
inline constexpr size_t kInRegion = size_t{1} << 62;

enum class ValueKind { kNone, kTensor, kSequence };

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class WireWriter {
 public:
  WireWriter(std::vector<OutgoingPart>* parts, bool shares_regions)
      : parts_(parts), shares_regions_(parts != nullptr && shares_regions) {
    constexpr size_t kUsualSize = 1000;
    bytes.reserve(kUsualSize);
  }

  void operator()(const auto&... fields) { (Write(fields), ...); }

  std::string bytes;

 private:
  void WriteBytes(OutgoingPart part) {
    const bool apart = parts_ != nullptr && part.bytes.size() >= kSmallestPart;
    Write(part.bytes.size() | (apart ? kInPart : 0));
    if (apart) {
      parts_->push_back(part);
    } else {
      bytes += part.bytes;
    }
  }
  bool WritePlaceInRegion(const Tensor& tensor) {
    const Region* region = shares_regions_ ? Region::Holding(tensor) : nullptr;
    if (region == nullptr || region->OffsetOf(tensor) % Region::kAlignment != 0) return false;
    const size_t number = std::ranges::find(regions_, region) - regions_.begin();
    (*this)(tensor.byte_size() | kInRegion, number);
    if (number == regions_.size()) {
      regions_.push_back(region);
      const auto& [path, size, links, modified, changed] = region->origin();
      (*this)(path, size, links, modified, changed);
      parts_->push_back({OutgoingPart::kDescriptor, {}, region->descriptor()});
    }
    Write(region->OffsetOf(tensor));
    return true;
  }
  void Write(const std::string& text) { WriteBytes({OutgoingPart::kText, text}); }
  void Write(const Tensor& tensor) {
    (*this)(tensor.dtype(), tensor.dims());
    if (tensor.dtype() == DType::kString) {
      for (const std::string& text : tensor.elements<std::string>()) Write(text);
    } else if (!WritePlaceInRegion(tensor)) {
      WriteBytes(
          {OutgoingPart::kTensor, {static_cast<const char*>(tensor.data()), tensor.byte_size()}});
    }
  }
  void Write(const Value& value) {
    if (value.is_none()) Write(ValueKind::kNone);
    if (value.is_tensor()) (*this)(ValueKind::kTensor, value.tensor());
    if (value.is_sequence()) (*this)(ValueKind::kSequence, value.sequence());
  }
  void Write(const Model& model) { (*this)(model.bytes(), model.weights()); }
  template <typename T>
  void Write(const std::optional<T>& item) {
    Write(item.has_value());
    if (item) Write(*item);
  }
  template <typename T>
  void Write(const std::map<std::string, T>& pairs) {
    Write(pairs.size());
    for (const auto& [key, value] : pairs) (*this)(key, value);
  }
  template <typename T>
  void Write(const std::vector<T>& items) {
    Write(items.size());
    for (const T& item : items) Write(item);
  }
  template <typename T>
  void Write(const T& field) {
    if constexpr (Scalar<T>) {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof(field));
    } else {
      Fields(*this, field);
    }
  }

  std::vector<OutgoingPart>* parts_;
  bool shares_regions_;
  std::vector<const Region*> regions_;
};

// These give the largest value of each type that has fewer values than bit patterns.
inline int Largest(bool /*tag*/) { return 1; }
inline int Largest(DType /*tag*/) { return static_cast<int>(AllDTypes().size()); }
inline int Largest(ValueKind /*tag*/) { return static_cast<int>(ValueKind::kSequence); }

// A plugin can write anything to the channel, so nothing is taken on trust.
class WireReader {
 public:
  WireReader(std::string_view bytes, std::vector<IncomingPart> parts)
      : rest_(bytes), parts_(std::move(parts)) {}

  void operator()(auto&... fields) { (Read(fields), ...); }

  template <typename T>
  T Next() {
    T field{};
    Read(field);
    return field;
  }

  static void Require(bool condition) {
    if (!condition) throw InvalidInput("a garbled message");
  }
  bool finished() const { return rest_.empty() && parts_taken_ == parts_.size(); }

 private:
  std::string_view Take(size_t size) {
    Require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename T>
  T TakePart() {
    Require(parts_taken_ < parts_.size() && std::holds_alternative<T>(parts_[parts_taken_]));
    return std::get<T>(std::move(parts_[parts_taken_++]));
  }

  // Each message gets a new mapping, so what a backend writes is gone before its next cell.
  Region& NextRegion() {
    const auto number = Next<size_t>();
    Require(number <= regions_.size());
    if (number == regions_.size()) {
      Region::Origin origin;
      auto& [path, size, links, modified, changed] = origin;
      (*this)(path, size, links, modified, changed);
      regions_.push_back(std::make_shared<Region>(TakePart<Descriptor>(), std::move(origin)));
    }
    return *regions_[number];
  }

  void Read(std::string& text) {
    const auto size = Next<size_t>();
    text = size >= kInPart ? TakePart<std::string>() : std::string(Take(size));
  }
  void Read(Tensor& tensor) {
    const auto dtype = Next<DType>();
    const auto dims = Next<Dims>();
    const auto count = static_cast<size_t>(NumElements(dims));
    if (dtype == DType::kString) {
      Require(count <= rest_.size());
      tensor = Tensor(dtype, dims);
      for (std::string& text : tensor.mutable_elements<std::string>()) Read(text);
      return;
    }
    const size_t size = count * ElementSize(dtype);
    if (const auto stated = Next<size_t>(); stated == size) {
      const std::string_view bytes = Take(size);
      tensor = Tensor(dtype, dims);
      bytes.copy(static_cast<char*>(tensor.mutable_data()), size);
    } else if (stated == (size | kInRegion)) {
      Region& region = NextRegion();
      tensor = region.View(dtype, dims, Next<uint64_t>());
    } else {
      const auto part = std::make_shared<Tensor>(TakePart<Tensor>());
      Require(stated == (size | kInPart) && part->byte_size() == size);
      tensor = Tensor(dtype, dims, {part, part->mutable_data()});
    }
  }
  void Read(Value& value) {
    const auto kind = Next<ValueKind>();
    if (kind == ValueKind::kTensor) value = Next<Tensor>();
    if (kind == ValueKind::kSequence) value = Next<TensorList>();
  }
  void Read(std::optional<Model>& model) {
    if (!Next<bool>()) return;
    auto bytes = Next<std::string>();
    model = Model::FromBytes(std::move(bytes), Next<Model::Weights>());
  }
  template <typename T>
  void Read(std::optional<T>& item) {
    if (Next<bool>()) Read(item.emplace());
  }
  template <typename T>
  void Read(std::map<std::string, T>& pairs) {
    for (auto count = Next<size_t>(); count > 0; --count) Read(pairs[Next<std::string>()]);
  }
  template <typename T>
  void Read(std::vector<T>& items) {
    for (auto count = Next<size_t>(); count > 0; --count) Read(items.emplace_back());
  }
  template <typename T>
  void Read(T& field) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      int number = 0;
      Take(sizeof(T)).copy(reinterpret_cast<char*>(&number), sizeof(T));
      constexpr int kSmallest = std::is_same_v<T, ComponentKind> || std::is_same_v<T, ErrorKind> ||
                                        std::is_same_v<T, DType>
                                    ? 1
                                    : 0;
      Require(number >= kSmallest && number <= Largest(static_cast<T>(1)));
      field = static_cast<T>(number);
    } else if constexpr (Scalar<T>) {
      Take(sizeof(T)).copy(reinterpret_cast<char*>(&field), sizeof(T));
    } else {
      Fields(*this, field);
    }
  }

  std::string_view rest_;
  std::vector<IncomingPart> parts_;
  size_t parts_taken_ = 0;
  std::vector<std::shared_ptr<Region>> regions_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_WIRE_H_
