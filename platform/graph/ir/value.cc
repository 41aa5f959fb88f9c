#include "assay/ir/value.h"

#include <algorithm>
#include <ostream>

#include "assay/base/error.h"

namespace assay {

Value::Value() = default;
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(Tensor tensor) : content_(std::move(tensor)) {}
Value::Value(TensorList sequence) : content_(std::move(sequence)) {}

bool Value::operator==(const Value& other) const = default;

const Tensor& Value::tensor() const {
  if (!is_tensor())
    throw InvalidInput("expected a tensor, not ", is_none() ? "none" : "a sequence");
  return std::get<Tensor>(content_);
}

const TensorList& Value::sequence() const {
  if (!is_sequence())
    throw InvalidInput("expected a sequence, not ", is_none() ? "none" : "a tensor");
  return std::get<TensorList>(content_);
}

Value Value::Clone() const {
  if (is_none()) return {};
  if (is_tensor()) return tensor().Clone();
  TensorList clones;
  for (const Tensor& item : sequence()) clones.push_back(item.Clone());
  return clones;
}

std::vector<Value> Clones(std::span<const Value> values) {
  std::vector<Value> clones;
  for (const Value& value : values) clones.push_back(value.Clone());
  return clones;
}

Type TypeOf(const Value& value) {
  if (value.is_none()) return {.optional = true};
  if (value.is_tensor()) return Type::Of(value.tensor());
  Type type = value.sequence().empty() ? Type() : Type::Of(value.sequence().front());
  type.sequence = true;
  for (const Tensor& item : value.sequence()) {
    if (type.shape && std::ssize(*type.shape) != item.rank()) type.shape.reset();
    for (int axis = 0; type.shape && axis < item.rank(); ++axis) {
      if ((*type.shape)[axis].size != item.dims()[axis]) (*type.shape)[axis] = Dim();
    }
  }
  return type;
}

bool Conforms(const Value& value, const Type& type) {
  if (!type.known()) return true;
  if (value.is_none()) return type.optional;
  if (value.is_sequence() != type.sequence) return false;
  const auto fits = [&](const Tensor& tensor) {
    return MergeTypes(Type::Of(tensor), {type.dtype, type.shape}).has_value();
  };
  return value.is_tensor() ? fits(value.tensor()) : std::ranges::all_of(value.sequence(), fits);
}

std::string ToString(const Value& value) {
  if (value.is_none()) return "none";
  return value.is_tensor() ? ToString(value.tensor()) : StrCat("seq", value.sequence());
}

std::ostream& operator<<(std::ostream& stream, const Value& value) {
  return stream << ToString(value);
}

}  // namespace assay
