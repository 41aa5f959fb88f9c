// Public: short ways to write types and attributes in a test.
#ifndef ASSAY_DSL_TYPES_H_
#define ASSAY_DSL_TYPES_H_

#include <initializer_list>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "assay/base/error.h"
#include "assay/ir/graph.h"

namespace assay {

// A tensor type: F32({"batch", 3}), or F32({}) for a scalar.
Type F16(Shape shape);
Type BF16(Shape shape);
Type F32(Shape shape);
Type F64(Shape shape);
Type I8(Shape shape);
Type U8(Shape shape);
Type I32(Shape shape);
Type I64(Shape shape);
Type Boolean(Shape shape);

Type SequenceOf(Type element);

// TensorOf(F32({2}), {1, 2}).
Tensor TensorOf(const Type& type, const std::vector<double>& elements);
// An int64 vector, as shapes and axes are.
Tensor Ints(const std::vector<int64_t>& elements);

// An attribute from plain literals: {"axis", 1}, {"alpha", 0.5}, {"pads", {1, 1}}.
struct Attr {
  Attr(std::string name, int number);
  Attr(std::string name, int64_t number);
  Attr(std::string name, double number);
  Attr(std::string name, const char* text);
  Attr(std::string name, std::initializer_list<int> numbers);
  Attr(std::string name, std::initializer_list<int64_t> numbers);
  Attr(std::string name, std::initializer_list<double> numbers);
  Attr(std::string name, std::initializer_list<const char*> texts);
  // As its ONNX number, for Cast's `to`.
  Attr(std::string name, DType dtype);
  Attr(std::string name, Graph graph);
  Attr(std::string name, Attribute attribute);

  ~Attr();

  std::string key;
  Attribute value;
};

using Attrs = std::vector<Attr>;

// Throws if a key is there twice.
Attributes ToAttributes(const Attrs& attrs);

// As a last, defaulted argument, it is the caller's line.
using SourceLine = std::source_location;

}  // namespace assay

#endif  // ASSAY_DSL_TYPES_H_
