#include "assay/onnx/body_writer.h"

#include <algorithm>

#include "assay/base/str_cat.h"

namespace assay {
namespace {

// Before this opset, arithmetic does not broadcast.
constexpr int kOldestBodyOpset = 7;

}  // namespace

BodyWriter::BodyWriter(const Node& call, std::span<const Type> input_types)
    : GraphWriter(std::max(call.opset, kOldestBodyOpset)), call_(call), input_types_(input_types) {
  const DType first = input_types[0].dtype;
  working_ = IsFloat(first) && first != DType::kFloat64 ? DType::kFloat32 : DType::kFloat64;
  for (size_t i = 0; i < call.inputs.size(); ++i) Input(StrCat("input", i), {});
}

std::string BodyWriter::Wide(size_t input) {
  return type(input).dtype == working_ ? In(input) : Cast(In(input), working_);
}

std::string BodyWriter::Narrow(const std::string& value, DType dtype) {
  return dtype == working_ ? value : Cast(value, dtype);
}

std::string BodyWriter::Cast(const std::string& value, DType dtype) {
  return Op("Cast", {value}, {{"to", static_cast<int64_t>(dtype)}});
}

std::string BodyWriter::Real(double number) {
  return Constant(Tensor::FromDoubles(working_, {}, {number}));
}

std::string BodyWriter::Int(int64_t number) {
  return Constant(Tensor::FromInts(DType::kInt64, {}, {number}));
}

std::string BodyWriter::Ints(const Dims& numbers) {
  return Constant(Tensor::FromInts(DType::kInt64, {std::ssize(numbers)}, numbers));
}

std::string BodyWriter::RealAttribute(const char* name) { return Real(call_.Get<float>(name)); }

std::string BodyWriter::Sizes(const std::string& value, int64_t start, int64_t end) {
  return Op("Shape", {value}, {{"start", start}, {"end", end}});
}

std::string BodyWriter::Reshape(const std::string& value, const std::vector<std::string>& sizes) {
  const std::string shape =
      sizes.size() == 1 ? sizes[0] : Op("Concat", sizes, {{"axis", int64_t{0}}});
  return Op("Reshape", {value, shape}, {{"allowzero", int64_t{1}}});
}

std::string BodyWriter::Reduce(const std::string& op, const std::string& value, const Dims& axes) {
  if (axes.empty()) return Op(op, {value});
  return call_.opset < 18 ? Op(op, {value}, {{"axes", axes}}) : Op(op, {value, Ints(axes)});
}

}  // namespace assay
