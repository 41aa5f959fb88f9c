#include "assay/ir/type.h"

#include <algorithm>
#include <ostream>

#include "assay/base/error.h"

namespace assay {

Type Type::Of(DType dtype, const Dims& dims) { return {dtype, Shape(dims.begin(), dims.end())}; }
Type Type::Of(const Tensor& tensor) { return Of(tensor.dtype(), tensor.dims()); }

bool Type::is_static() const {
  return is_tensor() && shape && std::ranges::all_of(*shape, &Dim::known);
}

Dims Type::dims() const {
  if (!is_static()) throw InvalidInput(*this, " is not a tensor of known shape");
  Dims sizes;
  for (const Dim& dim : *shape) sizes.push_back(dim.size);
  return sizes;
}

std::optional<Type> MergeTypes(const Type& a, const Type& b) {
  if (!a.known() || !b.known()) return a.known() ? a : b;
  if (a.dtype != b.dtype || a.sequence != b.sequence || a.optional != b.optional) {
    return std::nullopt;
  }
  if (!a.shape || !b.shape) return a.shape ? a : b;
  if (a.shape->size() != b.shape->size()) return std::nullopt;
  Type merged = a;
  for (size_t axis = 0; axis < a.shape->size(); ++axis) {
    Dim& dim = (*merged.shape)[axis];
    const Dim& other = (*b.shape)[axis];
    if (dim.known() && other.known() && dim.size != other.size) return std::nullopt;
    if (other.known() || dim == Dim()) dim = other;
  }
  return merged;
}

std::string ToString(const Dim& dim) {
  if (dim.known()) return StrCat(dim.size);
  return dim.symbol.empty() ? "?" : dim.symbol;
}

std::string ToString(const Type& type) {
  std::string text = "?";
  if (type.known()) text = StrCat(type.dtype, type.shape ? StrCat(*type.shape) : "[*]");
  if (type.sequence) text = StrCat("seq(", text, ")");
  return type.optional ? StrCat("optional(", text, ")") : text;
}

std::ostream& operator<<(std::ostream& stream, const Type& type) {
  return stream << ToString(type);
}

}  // namespace assay
