// The operators that ONNX Runtime adds to ONNX's, which it calls contrib operators. Each has a
// schema and a function body of standard operators, as ONNX's own functions do.
#ifndef ASSAY_CONTRIB_DEFINITION_H_
#define ASSAY_CONTRIB_DEFINITION_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay::contrib {

class Writer;

// It writes a body, and returns the operator's outputs in order.
using BodyFunction = std::vector<std::string> (*)(Writer& g);

struct InputRule {
  std::string name;
  // Inputs that share it have one element type. It is empty if each may have its own.
  std::string type_variable;
  // These are in rising order.
  std::vector<DType> dtypes;
  bool is_optional = false;
};

struct AttributeRule {
  enum Presence { kRequired, kOptional, kHasDefault };

  Presence presence;
  // This is the default, or else an empty value of the attribute's type.
  Attribute value;
};

struct Definition {
  std::string domain;
  std::string op;
  // ONNX has an operator of this name from this opset on. It is 0 if ONNX has none.
  int standard_from = 0;
  std::vector<InputRule> inputs;
  // The last input stands for any further ones.
  bool is_variadic = false;
  std::vector<std::string> outputs;
  std::map<std::string, AttributeRule> attributes;
  BodyFunction body = nullptr;
};

std::span<const Definition> AllDefinitions();

// Returns null unless the node is of one of these operators.
const Definition* FindDefinition(const Node& node);

// Throws InvalidInput if the node lacks a required port or attribute, or has an attribute of the
// wrong type. It lets further ones pass, since ONNX Runtime adds them without a new version.
void VerifyNode(const Definition& definition, const Node& node);

void AddDefaults(const Definition& definition, Node& node);

// Returns nothing while the element type of an input is unknown. Throws InvalidInput for a
// malformed node, and Unsupported for a port, an attribute or a value that the body lacks.
std::optional<Graph> WriteBody(const Definition& definition, const Node& node,
                               std::span<const Type> input_types);

}  // namespace assay::contrib

#endif  // ASSAY_CONTRIB_DEFINITION_H_
