#include "assay/onnx/signature.h"

#include <algorithm>

#include "assay/contrib/definition.h"
#include "assay/onnx/schema_registry.h"

namespace assay {
namespace {

Attribute EmptyAttribute(onnx::AttributeProto::AttributeType type) {
  switch (type) {
    case onnx::AttributeProto::INT:
      return int64_t{0};
    case onnx::AttributeProto::FLOAT:
      return 0.0F;
    case onnx::AttributeProto::STRING:
      return std::string();
    case onnx::AttributeProto::INTS:
      return std::vector<int64_t>();
    case onnx::AttributeProto::FLOATS:
      return std::vector<float>();
    case onnx::AttributeProto::STRINGS:
      return std::vector<std::string>();
    case onnx::AttributeProto::GRAPH:
      return Subgraph(Graph());
    case onnx::AttributeProto::TYPE_PROTO:
      return Type();
    default:
      return Tensor();
  }
}

std::map<std::string, DType> DTypesBySchemaName() {
  std::map<std::string, DType> dtypes = {{"tensor(float)", DType::kFloat32},
                                         {"tensor(double)", DType::kFloat64}};
  for (const DType dtype : AllDTypes()) dtypes["tensor(" + ToString(dtype) + ")"] = dtype;
  return dtypes;
}

Signature ContribSignature(const contrib::Definition& definition) {
  Signature signature;
  for (const contrib::InputRule& rule : definition.inputs)
    signature.inputs.push_back({rule.name, rule.type_variable, rule.dtypes});
  for (const auto& [key, rule] : definition.attributes) signature.attributes[key] = rule.value;
  return signature;
}

}  // namespace

std::optional<Signature> SignatureOf(const Node& node) {
  // An operator that ONNX took over later is to be made only at ONNX's opsets.
  if (const contrib::Definition* definition = contrib::FindDefinition(node);
      definition && definition->standard_from == 0)
    return ContribSignature(*definition);
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr || schema->Deprecated()) return std::nullopt;
  static const std::map<std::string, DType> dtypes = DTypesBySchemaName();
  Signature signature;
  for (const onnx::OpSchema::FormalParameter& formal : schema->inputs()) {
    Signature::Input input{formal.GetName(), formal.GetTypeStr()};
    for (const std::string* name : formal.GetTypes()) {
      if (const auto found = dtypes.find(*name); found != dtypes.end())
        input.dtypes.push_back(found->second);
    }
    std::ranges::sort(input.dtypes);
    input.is_optional = formal.GetOption() == onnx::OpSchema::Optional;
    signature.inputs.push_back(std::move(input));
  }
  for (const onnx::OpSchema::FormalParameter& formal : schema->outputs()) {
    const bool is_optional = formal.GetOption() == onnx::OpSchema::Optional;
    signature.optional_outputs.push_back(is_optional ? formal.GetName() : "");
  }
  for (const auto& [key, attribute] : schema->attributes())
    signature.attributes[key] = EmptyAttribute(attribute.type);
  return signature;
}

}  // namespace assay
