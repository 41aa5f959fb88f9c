#include "assay/onnx/operators.h"

#include <algorithm>
#include <climits>
#include <set>

#include "assay/contrib/definition.h"
#include "assay/onnx/schema_registry.h"

namespace assay {

std::vector<std::string> OperatorNames(int opset) {
  std::set<std::string> names;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas_with_history()) {
    if (schema.domain().empty() && schema.since_version() <= opset) names.insert(schema.Name());
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> AttributeNames(const Node& node, bool at_any_opset) {
  std::set<std::string> names;
  if (const contrib::Definition* definition = contrib::FindDefinition(node)) {
    for (const auto& [key, rule] : definition->attributes) names.insert(key);
  }
  for (Node each{.op = node.op, .domain = node.domain, .opset = node.opset}; each.opset > 0;
       each.opset = at_any_opset ? each.opset - 1 : 0) {
    const onnx::OpSchema* schema = FindSchema(each);
    if (schema == nullptr) break;
    for (const auto& [key, attribute] : schema->attributes()) names.insert(key);
  }
  return {names.begin(), names.end()};
}

int MostInputs(const std::string& op) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op);
  return schema ? schema->max_input() : INT_MAX;
}

bool IsImpliedAttribute(const Node& node, const std::string& key, const Attribute& attribute) {
  const auto* list = std::get_if<std::vector<int64_t>>(&attribute);
  const bool is_unpadded =
      key == "pads" && !node.Get<std::string>("auto_pad", "").starts_with("SAME");
  if (list == nullptr || node.Has(key) || !(is_unpadded || key == "strides" || key == "dilations"))
    return false;
  return std::ranges::count(AttributeNames(node), key) > 0 &&
         std::ranges::count(*list, is_unpadded ? 0 : 1) == std::ssize(*list);
}

bool HasFixedInputType(const Node& node, size_t input) {
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr || schema->inputs().empty()) return false;
  return schema->inputs()[std::min(input, schema->inputs().size() - 1)].GetTypes().size() == 1;
}

}  // namespace assay
