#include <ostream>

#include "assay/base/str_cat.h"
#include "assay/ir/graph.h"

namespace assay {
namespace {

std::string Print(const Graph& graph, const std::string& indent);

std::string Declarations(const Graph& graph, const std::vector<std::string>& values) {
  std::vector<std::string> declarations;
  for (const std::string& value : values) {
    const Type type = graph.TypeOf(value);
    declarations.push_back(type.known() ? StrCat(value, ": ", type) : value.empty() ? "_" : value);
  }
  return StrJoin(declarations, ", ");
}

struct AttributePrinter {
  std::string indent;

  std::string operator()(const Subgraph& graph) const { return Print(*graph, indent); }
  std::string operator()(const std::string& text) const { return StrCat('"', text, '"'); }
  std::string operator()(const auto& other) const { return StrCat(other); }
};

std::string Print(const Graph& graph, const std::string& indent) {
  const std::string inner = indent + "  ";
  std::string text = StrCat(graph.name.empty() ? "graph" : graph.name, "(",
                            Declarations(graph, graph.inputs), ") {\n");
  for (const auto& [name, tensor] : graph.constants)
    text += StrCat(inner, name, " = ", tensor, "\n");
  for (const Node& node : graph.nodes) {
    std::vector<std::string> arguments;
    for (const std::string& input : node.inputs) arguments.push_back(input.empty() ? "_" : input);
    for (const auto& [key, attribute] : node.attributes) {
      arguments.push_back(key + "=" + std::visit(AttributePrinter{inner}, attribute));
    }
    text += StrCat(inner, Declarations(graph, node.outputs), " = ", node.qualified_op(), "(",
                   StrJoin(arguments, ", "), ")\n");
  }
  return StrCat(text, inner, "return ", StrJoin(graph.outputs, ", "), "\n", indent, "}");
}

}  // namespace

std::string ToString(const Graph& graph) { return Print(graph, ""); }

std::ostream& operator<<(std::ostream& stream, const Graph& graph) {
  return stream << ToString(graph);
}

}  // namespace assay
