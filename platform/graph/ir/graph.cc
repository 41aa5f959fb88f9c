#include "assay/ir/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/base/error.h"

namespace assay {
namespace {

bool Same(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }

bool Same(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(a, b, [](float x, float y) { return Same(x, y); });
}

bool Same(const auto& a, const auto& b) { return a == b; }

}  // namespace

Attribute::Attribute() = default;
Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

bool SameAttributes(const Attributes& a, const Attributes& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    const auto same = [&]<typename T>(const T& content) {
      return Same(content, std::get<T>(y.second));
    };
    return x.first == y.first && x.second.index() == y.second.index() && std::visit(same, x.second);
  });
}

bool Node::operator==(const Node& other) const {
  return op == other.op && inputs == other.inputs && outputs == other.outputs &&
         name == other.name && domain == other.domain && opset == other.opset &&
         metadata == other.metadata && SameAttributes(attributes, other.attributes);
}

Subgraph::Subgraph(Graph graph) : graph_(std::make_shared<const Graph>(std::move(graph))) {}

bool Subgraph::operator==(const Subgraph& other) const {
  return graph_ == other.graph_ || *graph_ == *other.graph_;
}

std::string Node::qualified_op() const { return domain.empty() ? op : domain + "::" + op; }

void Node::ThrowBadAttribute(const std::string& key) const {
  throw InvalidInput("attribute '", key, "' of ", op,
                     Has(key) ? " has the wrong type" : " is missing");
}

bool Graph::operator==(const Graph& other) const = default;

Type Graph::TypeOf(const std::string& value) const {
  if (const Tensor* constant = FindConstant(value)) return Type::Of(*constant);
  const auto found = types.find(value);
  return found == types.end() ? Type() : found->second;
}

const Tensor* Graph::FindConstant(const std::string& value) const {
  const auto found = constants.find(value);
  return found == constants.end() ? nullptr : &found->second;
}

Node NodeFor(const std::string& qualified_op, Graph& graph) {
  Node node{.op = qualified_op};
  if (const size_t separator = qualified_op.rfind("::"); separator != std::string::npos) {
    node.domain = qualified_op.substr(0, separator);
    node.op = qualified_op.substr(separator + 2);
  }
  node.opset = graph.opsets.emplace(node.domain, 1).first->second;
  return node;
}

std::string Describe(const Node& node) {
  if (!node.name.empty()) return StrCat(node.qualified_op(), " '", node.name, "'");
  for (const std::string& output : node.outputs) {
    if (!output.empty()) return StrCat(node.qualified_op(), " -> '", output, "'");
  }
  return node.qualified_op();
}

}  // namespace assay
