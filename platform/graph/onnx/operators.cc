#include "assay/onnx/operators.h"

#include <algorithm>
#include <set>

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
  for (Node each{.op = node.op, .domain = node.domain, .opset = node.opset}; each.opset > 0;
       each.opset = at_any_opset ? each.opset - 1 : 0) {
    const onnx::OpSchema* schema = FindSchema(each);
    if (schema == nullptr) break;
    for (const auto& [key, attribute] : schema->attributes()) names.insert(key);
  }
  return {names.begin(), names.end()};
}

bool HasFixedInputType(const Node& node, size_t input) {
  const onnx::OpSchema* schema = FindSchema(node);
  if (schema == nullptr || schema->inputs().empty()) return false;
  return schema->inputs()[std::min(input, schema->inputs().size() - 1)].GetTypes().size() == 1;
}

}  // namespace assay
