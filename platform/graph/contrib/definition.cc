#include "assay/contrib/definition.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/contrib/declaration.h"
#include "assay/contrib/writer.h"

namespace assay::contrib {
namespace {

void RefuseWhatIsUnknown(const Definition& definition, const Node& node) {
  const std::string op = node.qualified_op();
  for (const auto& [key, attribute] : node.attributes) {
    if (!definition.attributes.contains(key)) throw Unsupported("attribute '", key, "' of ", op);
  }
  for (size_t i = definition.inputs.size(); i < node.inputs.size(); ++i) {
    if (node.has_input(i) && !definition.is_variadic) throw Unsupported("input ", i, " of ", op);
  }
  for (size_t i = definition.outputs.size(); i < node.outputs.size(); ++i) {
    if (node.has_output(i)) throw Unsupported("output ", i, " of ", op);
  }
}

void VerifyTypes(const Definition& definition, const Node& node, std::span<const Type> types) {
  std::map<std::string, size_t> first_of_variable;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    const InputRule& rule = definition.inputs[std::min(i, definition.inputs.size() - 1)];
    Expect(types[i].is_tensor() && std::ranges::count(rule.dtypes, types[i].dtype) > 0, "input '",
           rule.name, "' is ", types[i], ", but must be a tensor of ",
           StrJoin(rule.dtypes, " or "));
    if (rule.type_variable.empty()) continue;
    const size_t first = first_of_variable.emplace(rule.type_variable, i).first->second;
    Expect(types[i].dtype == types[first].dtype, "input '", rule.name, "' is ", types[i],
           ", but must have the element type of '", definition.inputs[first].name, "', ",
           types[first].dtype);
  }
}

}  // namespace

std::span<const Definition> AllDefinitions() {
  static const std::vector<Definition> kDefinitions = [] {
    std::vector<Definition> definitions;
    for (const auto family : {AttentionOperators, BlockQuantizedOperators, FusedOperators,
                              GroupQueryOperators, NormalizationOperators, QuantizedOperators}) {
      for (const Declaration& declaration : family())
        definitions.push_back(ReadDeclaration(declaration));
    }
    return definitions;
  }();
  return kDefinitions;
}

const Definition* FindDefinition(const Node& node) {
  // Its own domain has only one version.
  if (!node.domain.empty() && node.opset != 1) return nullptr;
  for (const Definition& definition : AllDefinitions()) {
    if (definition.op != node.op || definition.domain != node.domain) continue;
    const bool is_standard = definition.standard_from > 0 && node.opset >= definition.standard_from;
    return is_standard ? nullptr : &definition;
  }
  return nullptr;
}

void VerifyNode(const Definition& definition, const Node& node) {
  for (size_t i = 0; i < definition.inputs.size(); ++i) {
    const InputRule& rule = definition.inputs[i];
    Expect(rule.is_optional || node.has_input(i), "it lacks the input '", rule.name, "'");
  }
  Expect(node.has_output(0), "it lacks the output '", definition.outputs[0], "'");
  for (const auto& [key, rule] : definition.attributes) {
    if (node.Has(key)) {
      Expect(node.attributes.at(key).index() == rule.value.index(), "attribute '", key,
             "' has the wrong type");
    } else {
      Expect(rule.presence != AttributeRule::kRequired, "it lacks the attribute '", key, "'");
    }
  }
}

void AddDefaults(const Definition& definition, Node& node) {
  for (const auto& [key, rule] : definition.attributes) {
    if (rule.presence == AttributeRule::kHasDefault) node.attributes.emplace(key, rule.value);
  }
}

std::optional<Graph> WriteBody(const Definition& definition, const Node& node,
                               std::span<const Type> input_types) {
  RefuseWhatIsUnknown(definition, node);
  VerifyNode(definition, node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.has_input(i) && (i >= input_types.size() || !input_types[i].known()))
      return std::nullopt;
  }
  VerifyTypes(definition, node, input_types);
  Node call = node;
  AddDefaults(definition, call);
  Writer writer(definition, call, input_types);
  return writer.Finish(definition.body(writer));
}

}  // namespace assay::contrib
