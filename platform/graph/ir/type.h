// Public: what is known of a value before the graph runs.
#ifndef ASSAY_IR_TYPE_H_
#define ASSAY_IR_TYPE_H_

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/ir/dtype.h"
#include "assay/ir/tensor.h"

namespace assay {

// A size, a symbol such as "batch", or unknown.
struct Dim {
  Dim() = default;
  // NOLINTBEGIN(google-explicit-constructor): so that a shape reads {"batch", 3}.
  Dim(int64_t known_size) : size(known_size) {}
  Dim(int known_size) : size(known_size) {}
  Dim(const char* name) : symbol(name) {}
  Dim(std::string name) : symbol(std::move(name)) {}
  // NOLINTEND(google-explicit-constructor)

  bool known() const { return size >= 0; }
  bool operator==(const Dim&) const = default;

  int64_t size = -1;
  std::string symbol;
};

using Shape = std::vector<Dim>;

// A tensor or a sequence of tensors, either of which may be optional. Type() says nothing.
struct Type {
  DType dtype = DType::kUndefined;
  // Absent if the rank is unknown. In a sequence, what all its tensors share.
  std::optional<Shape> shape;
  bool sequence = false;
  bool optional = false;

  static Type Of(DType dtype, const Dims& dims);
  static Type Of(const Tensor& tensor);

  bool known() const { return dtype != DType::kUndefined; }
  bool is_tensor() const { return known() && !sequence && !optional; }
  // Whether this is a tensor whose sizes are all known.
  bool is_static() const;
  // Throws unless is_static().
  Dims dims() const;

  bool operator==(const Type&) const = default;
};

// All that the two say together, or nothing if they contradict each other.
std::optional<Type> MergeTypes(const Type& a, const Type& b);

std::string ToString(const Dim& dim);
// "float32[batch,3,?]", "int64[]" for a scalar, "bool[*]" for any rank, "seq(float32[2])".
std::string ToString(const Type& type);
std::ostream& operator<<(std::ostream& stream, const Type& type);

}  // namespace assay

#endif  // ASSAY_IR_TYPE_H_
