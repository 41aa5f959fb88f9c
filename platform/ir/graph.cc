#include "assay/ir/graph.h"

#include <utility>

#include "assay/base/error.h"

namespace assay {

Subgraph::Subgraph(Graph graph) : graph_(std::make_shared<const Graph>(std::move(graph))) {}

bool Subgraph::operator==(const Subgraph& other) const {
  return graph_ == other.graph_ || *graph_ == *other.graph_;
}

std::string Node::qualified_op() const { return domain.empty() ? op : domain + "::" + op; }

void Node::ThrowBadAttribute(const std::string& key) const {
  throw InvalidInput("attribute '", key, "' of ", op,
                     Has(key) ? " has the wrong type" : " is missing");
}

Type Graph::TypeOf(const std::string& value) const {
  if (const Tensor* constant = FindConstant(value)) return Type::Of(*constant);
  const auto found = types.find(value);
  return found == types.end() ? Type() : found->second;
}

const Tensor* Graph::FindConstant(const std::string& value) const {
  const auto found = constants.find(value);
  return found == constants.end() ? nullptr : &found->second;
}

std::string Describe(const Node& node) {
  if (!node.name.empty()) return StrCat(node.qualified_op(), " '", node.name, "'");
  for (const std::string& output : node.outputs) {
    if (!output.empty()) return StrCat(node.qualified_op(), " -> '", output, "'");
  }
  return node.qualified_op();
}

}  // namespace assay
