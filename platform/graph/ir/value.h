// Public: what flows along a graph's edges when it runs.
#ifndef ASSAY_IR_VALUE_H_
#define ASSAY_IR_VALUE_H_

#include <iosfwd>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "assay/ir/tensor.h"
#include "assay/ir/type.h"

namespace assay {

using TensorList = std::vector<Tensor>;

// A tensor, a sequence, or none. An optional is its content, or none.
class Value {
 public:
  Value();
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
  // NOLINTBEGIN(google-explicit-constructor): a tensor is a value.
  Value(Tensor tensor);
  Value(TensorList sequence);
  // NOLINTEND(google-explicit-constructor)

  bool is_none() const { return content_.index() == 0; }
  bool is_tensor() const { return content_.index() == 1; }
  bool is_sequence() const { return content_.index() == 2; }

  // Each throws if the value is something else.
  const Tensor& tensor() const;
  const TensorList& sequence() const;

  Value Clone() const;
  bool operator==(const Value& other) const;

 private:
  std::variant<std::monostate, Tensor, TensorList> content_;
};

std::vector<Value> Clones(std::span<const Value> values);

// The most exact type of the value. For none or an empty sequence, the element type is unknown.
Type TypeOf(const Value& value);
// Whether the value is one that the type allows.
bool Conforms(const Value& value, const Type& type);

std::string ToString(const Value& value);
std::ostream& operator<<(std::ostream& stream, const Value& value);

}  // namespace assay

#endif  // ASSAY_IR_VALUE_H_
