#include "assay/contrib/writer.h"

#include <algorithm>
#include <utility>

namespace assay::contrib {
namespace {

// This is the first opset with Attention, RMSNormalization and RotaryEmbedding.
constexpr int kBodyOpset = 23;

}  // namespace

int64_t Operand::Rank() const {
  if (!type.shape) throw Unsupported("an input '", port, "' of unknown rank");
  return std::ssize(*type.shape);
}

int64_t Operand::Size(int64_t axis) const {
  if (!type.shape || axis < -Rank() || axis >= Rank()) return kUnknown;
  return (*type.shape)[axis < 0 ? axis + Rank() : axis].size;
}

int64_t Operand::Count() const { return type.is_static() ? NumElements(type.dims()) : kUnknown; }

void Operand::ExpectShape(const Dims& dims) const {
  const Type wanted{type.dtype, Shape(dims.begin(), dims.end())};
  Expect(!present() || MergeTypes(type, wanted), "input '", port, "' is ", type, ", but must be ",
         wanted);
}

void Operand::ExpectCount(int64_t count) const {
  Expect(count == kUnknown || Count() == kUnknown || Count() == count, "input '", port, "' is ",
         type, ", but its number of elements must be ", count);
}

void Operand::ExpectRank(int64_t least, int64_t most) const {
  Expect(!type.shape || (least <= Rank() && Rank() <= most), "input '", port, "' is ", type,
         ", but must have from ", least, " to ", most, " axes");
}

Writer::Writer(const Definition& definition, const Node& call, std::span<const Type> input_types)
    : GraphWriter(kBodyOpset), definition_(definition), call_(call) {
  for (size_t i = 0; i < std::max(definition.inputs.size(), call.inputs.size()); ++i) {
    Operand& operand = operands_.emplace_back();
    operand.port = definition.inputs[std::min(i, definition.inputs.size() - 1)].name;
    if (i >= call.inputs.size()) continue;
    const std::string value = Input(StrCat("input", i, "_", operand.port), {});
    if (call.has_input(i)) operand = {operand.port, value, input_types[i]};
  }
}

const Operand& Writer::operator[](std::string_view port) const {
  const auto found = std::ranges::find(operands_, port, &Operand::port);
  if (found == operands_.end()) throw InternalError(call_.op, " has no input '", port, "'");
  return *found;
}

bool Writer::Wants(std::string_view output) const {
  const auto found = std::ranges::find(definition_.outputs, output);
  if (found == definition_.outputs.end())
    throw InternalError(call_.op, " has no output '", output, "'");
  return call_.has_output(found - definition_.outputs.begin());
}

int64_t Writer::Positive(const char* key) const {
  Expect(Int(key) > 0 && Int(key) <= INT32_MAX, "attribute '", key, "' is ", Int(key),
         ", but must be a positive size");
  return Int(key);
}

bool Writer::Flag(const char* key) const {
  Expect(Int(key) == 0 || Int(key) == 1, "attribute '", key, "' is ", Int(key),
         ", but must be 0 or 1");
  return Int(key) == 1;
}

Attributes Writer::Pick(std::initializer_list<const char*> keys) const {
  Attributes picked;
  for (const char* key : keys) {
    if (call_.Has(key)) picked[key] = call_.attributes.at(key);
  }
  return picked;
}

void Writer::Refuse(const std::string& what) const {
  throw Unsupported(what, " of ", call_.qualified_op());
}

void Writer::RefuseInput(std::string_view port) const {
  if ((*this)[port].present()) Refuse(StrCat("input '", port, "'"));
}

void Writer::RefuseOutput(std::string_view output) const {
  if (Wants(output)) Refuse(StrCat("output '", output, "'"));
}

void Writer::RefuseUnlessDefault(const char* key) const {
  if (!SameAttributes(Pick({key}), {{key, definition_.attributes.at(key).value}}))
    Refuse(StrCat("attribute '", key, "'"));
}

std::string Writer::Number(DType dtype, double number) {
  return Constant(Tensor::FromDoubles(dtype, {}, {number}));
}

std::string Writer::Index(int64_t number) {
  return Constant(Tensor::FromInts(DType::kInt64, {}, {number}));
}

std::string Writer::Indices(const Dims& numbers) {
  return Constant(Tensor::FromInts(DType::kInt64, {std::ssize(numbers)}, numbers));
}

std::string Writer::Scalar(const Operand& operand) {
  operand.ExpectCount(1);
  return !operand.present() || operand.HasRank(0) ? operand.value : Reshape(operand.value, {});
}

std::string Writer::Cast(const std::string& value, DType dtype) {
  return Op("Cast", {value}, {{"to", static_cast<int64_t>(dtype)}});
}

std::string Writer::Convert(const std::string& value, DType from, DType to) {
  return from == to ? value : Cast(value, to);
}

std::string Writer::Plus(const std::string& value, const Operand& operand) {
  return operand.present() ? Op("Add", {value, operand.value}) : value;
}

std::string Writer::Reshape(const std::string& value, const Dims& dims) {
  return Op("Reshape", {value, Indices(dims)});
}

std::string Writer::Unsqueeze(const std::string& value, const Dims& axes) {
  return Op("Unsqueeze", {value, Indices(axes)});
}

std::string Writer::Transpose(const std::string& value, const Dims& order) {
  return Op("Transpose", {value}, {{"perm", order}});
}

std::string Writer::Slice(const std::string& value, int64_t axis, int64_t start, int64_t end) {
  return Op("Slice", {value, Indices({start}), Indices({end}), Indices({axis})});
}

std::string Writer::Concat(const Names& values, int64_t axis) {
  return Op("Concat", values, {{"axis", axis}});
}

std::string Writer::SizeOf(const std::string& value, int64_t axis) {
  return Op("Gather", {Op("Shape", {value}), Index(axis)});
}

std::string Writer::CountTo(const std::string& end) {
  return Op("Range", {Index(0), end, Index(1)});
}

// ONNX has no assertion, but an index that is out of range is an error.
std::string Writer::Checked(const std::string& numbers, const std::string& end,
                            const std::string& check) {
  const std::string indices = Op("Where", {Op("Less", {numbers, Index(0)}), end, numbers});
  std::string checked = Op("Gather", {CountTo(end), indices});
  node_names_[checked] = check;
  return checked;
}

Graph Writer::Finish(Names outputs) const {
  Graph body = graph();
  body.name = call_.op;
  body.outputs = std::move(outputs);
  body.outputs.resize(call_.outputs.size());
  for (Node& node : body.nodes) {
    while (node.inputs.back().empty()) node.inputs.pop_back();
    if (node_names_.contains(node.outputs[0])) node.name = node_names_.at(node.outputs[0]);
    if (opsets_.contains(node.outputs[0])) node.opset = opsets_.at(node.outputs[0]);
  }
  return body;
}

}  // namespace assay::contrib
