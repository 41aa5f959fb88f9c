#include "assay/contrib/declaration.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::contrib {
namespace {

// The second part is empty if the text has no separator.
std::pair<std::string, std::string> SplitOnce(const std::string& text, char separator) {
  const size_t place = text.find(separator);
  return {text.substr(0, place), place == std::string::npos ? "" : text.substr(place + 1)};
}

bool RemoveSuffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

std::vector<DType> ReadDTypes(const std::string& list) {
  const std::vector<std::string> names = Split(list, ',');
  std::vector<DType> dtypes;
  for (const DType dtype : AllDTypes()) {
    if (std::ranges::count(names, ToString(dtype)) > 0) dtypes.push_back(dtype);
  }
  if (dtypes.size() != names.size()) throw InternalError("'", list, "' is no list of types");
  std::ranges::sort(dtypes);
  return dtypes;
}

Attribute ReadAttributeValue(const std::string& type, const std::string& text) {
  if (type == "int") return text.empty() ? 0 : ParseNumber<int64_t>(text).value();
  if (type == "float") return text.empty() ? 0 : ParseNumber<float>(text).value();
  if (type == "string") return text;
  if (type == "ints") return std::vector<int64_t>();
  if (type == "floats") return std::vector<float>();
  throw InternalError("'", type, "' is no type of an attribute");
}

}  // namespace

Definition ReadDeclaration(const Declaration& declaration) {
  Definition definition{.domain = std::string(declaration.domain),
                        .op = std::string(declaration.op),
                        .standard_from = declaration.standard_from,
                        .outputs = Split(declaration.outputs, ' '),
                        .body = declaration.body};
  std::map<std::string, std::string> variables;
  for (const std::string& item : Split(declaration.types, ' '))
    variables.insert(SplitOnce(item, '='));
  for (std::string item : Split(declaration.inputs, ' ')) {
    const bool is_optional = RemoveSuffix(item, "?");
    definition.is_variadic = RemoveSuffix(item, "...");
    const auto [name, type] = SplitOnce(item, ':');
    definition.inputs.push_back({name, definition.is_variadic ? "" : type,
                                 ReadDTypes(variables.contains(type) ? variables.at(type) : type),
                                 is_optional});
  }
  for (std::string item : Split(declaration.attributes, ' ')) {
    const bool is_optional = RemoveSuffix(item, "?");
    const auto [head, text] = SplitOnce(item, '=');
    const auto [name, type] = SplitOnce(head, ':');
    definition.attributes[name] = {is_optional    ? AttributeRule::kOptional
                                   : text.empty() ? AttributeRule::kRequired
                                                  : AttributeRule::kHasDefault,
                                   ReadAttributeValue(type, text)};
  }
  return definition;
}

}  // namespace assay::contrib
