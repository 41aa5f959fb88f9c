#include "assay/dsl/types.h"

namespace assay {

Type F16(Shape shape) { return {DType::kFloat16, std::move(shape)}; }
Type BF16(Shape shape) { return {DType::kBFloat16, std::move(shape)}; }
Type F32(Shape shape) { return {DType::kFloat32, std::move(shape)}; }
Type F64(Shape shape) { return {DType::kFloat64, std::move(shape)}; }
Type I8(Shape shape) { return {DType::kInt8, std::move(shape)}; }
Type U8(Shape shape) { return {DType::kUint8, std::move(shape)}; }
Type I32(Shape shape) { return {DType::kInt32, std::move(shape)}; }
Type I64(Shape shape) { return {DType::kInt64, std::move(shape)}; }
Type Boolean(Shape shape) { return {DType::kBool, std::move(shape)}; }

Type SequenceOf(Type element) {
  if (element.sequence) throw InvalidInput("a sequence cannot hold ", element);
  element.sequence = true;
  return element;
}

Tensor TensorOf(const Type& type, const std::vector<double>& elements) {
  return Tensor::FromDoubles(type.dtype, type.dims(), elements);
}

Tensor Ints(const std::vector<int64_t>& elements) {
  return Tensor::FromInts(DType::kInt64, {std::ssize(elements)}, elements);
}

Attr::Attr(std::string name, Attribute attribute)
    : key(std::move(name)), value(std::move(attribute)) {}
Attr::Attr(std::string name, int number) : key(std::move(name)), value(int64_t{number}) {}
Attr::Attr(std::string name, int64_t number) : key(std::move(name)), value(number) {}
Attr::Attr(std::string name, double number)
    : key(std::move(name)), value(static_cast<float>(number)) {}
Attr::Attr(std::string name, const char* text) : key(std::move(name)), value(std::string(text)) {}
Attr::Attr(std::string name, DType dtype)
    : key(std::move(name)), value(static_cast<int64_t>(dtype)) {}
Attr::Attr(std::string name, Graph graph)
    : key(std::move(name)), value(Subgraph(std::move(graph))) {}

Attr::Attr(std::string name, std::initializer_list<int> numbers)
    : key(std::move(name)), value(std::vector<int64_t>(numbers.begin(), numbers.end())) {}
Attr::Attr(std::string name, std::initializer_list<int64_t> numbers)
    : key(std::move(name)), value(std::vector<int64_t>(numbers)) {}
Attr::Attr(std::string name, std::initializer_list<double> numbers)
    : key(std::move(name)), value(std::vector<float>(numbers.begin(), numbers.end())) {}
Attr::Attr(std::string name, std::initializer_list<const char*> texts)
    : key(std::move(name)), value(std::vector<std::string>(texts.begin(), texts.end())) {}

Attr::~Attr() = default;

Attributes ToAttributes(const Attrs& attrs) {
  Attributes attributes;
  for (const Attr& attr : attrs) {
    if (!attributes.emplace(attr.key, attr.value).second)
      throw InvalidInput("attribute '", attr.key, "' is given twice");
  }
  return attributes;
}

}  // namespace assay
