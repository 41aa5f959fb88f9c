// Structural equality, by numbering values: two get one number if they are made in the same way.
#include <algorithm>
#include <set>

#include "assay/checker/compare.h"
#include "assay/checker/graph_matchers.h"
#include "assay/gtest/make_matcher.h"
#include "assay/ir/annotations.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

using Numbers = std::map<std::string, size_t>;

struct Numbered {
  // In the graph's order.
  std::vector<size_t> nodes;
  std::vector<size_t> outputs;
  // Of the nodes again, by what reads them. Sorted.
  std::vector<size_t> wiring;
  Numbers values;
};

// Shared by both graphs.
class Numbering {
 public:
  Numbered Number(const Graph& graph, Numbers values = {}, int depth = 0) {
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      values[graph.inputs[i]] = Intern(StrCat("input ", depth, " ", i));
    for (const auto& [name, tensor] : graph.constants)
      values[name] = Intern("constant", {{"value", tensor}});
    Numbered numbered;
    Numbers named_nodes;
    for (const Node& node : graph.nodes) {
      const size_t number =
          numbered.nodes.emplace_back(NumberNode(node, values, named_nodes, depth));
      named_nodes[node.name] = number;
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.has_output(i))
          values[node.outputs[i]] = Intern(StrCat("output ", i, " of ", number));
      }
    }
    for (const std::string& output : graph.outputs)
      numbered.outputs.push_back(NumberOf(output, values));
    numbered.wiring = NumberWiring(graph, numbered.nodes);
    numbered.values = std::move(values);
    return numbered;
  }

 private:
  size_t Intern(const std::string& text, const Attributes& attributes = {}) {
    std::vector<std::pair<Attributes, size_t>>& candidates = known_[text];
    for (const auto& [earlier, number] : candidates) {
      if (SameAttributes(earlier, attributes)) return number;
    }
    return candidates.emplace_back(attributes, count_++).second;
  }

  // What neither graph defines can only go by its name.
  size_t NumberOf(const std::string& value, const Numbers& values) {
    return values.contains(value) ? values.at(value) : Intern("outer " + value);
  }

  // Twin nodes have one number, and yet reading each is not the same as reading one of them twice.
  std::vector<size_t> NumberWiring(const Graph& graph, const std::vector<size_t>& nodes) {
    std::map<std::string, std::multiset<std::string>> readers;
    for (size_t i = 0; i < graph.outputs.size(); ++i)
      readers[graph.outputs[i]].insert(StrCat("output ", i));
    std::vector<size_t> wiring;
    for (size_t i = nodes.size(); i-- > 0;) {
      const Node& node = graph.nodes[i];
      std::string text = StrCat(nodes[i], " feeds");
      for (size_t port = 0; port < node.outputs.size(); ++port) {
        if (node.has_output(port))
          text += StrCat(" ", port, "=", StrJoin(readers[node.outputs[port]], ","));
      }
      const size_t number = wiring.emplace_back(Intern(text));
      for (size_t port = 0; port < node.inputs.size(); ++port)
        readers[node.inputs[port]].insert(StrCat(number, ":", port));
      for (const std::string& value : CapturedValues(node)) readers[value].insert(StrCat(number));
    }
    std::ranges::sort(wiring);
    return wiring;
  }

  size_t NumberNode(Node node, const Numbers& values, const Numbers& named_nodes, int depth) {
    AddDefaultAttributes(node);
    for (std::vector<std::string>* ports : {&node.inputs, &node.outputs}) {
      while (!ports->empty() && ports->back().empty()) ports->pop_back();
    }
    std::string text = StrCat(node.qualified_op(), " ", SinceVersion(node).value_or(0), " gives ",
                              node.outputs.size(), " from");
    for (const std::string& input : node.inputs) text += StrCat(" ", NumberOf(input, values));
    std::multiset<size_t> after;
    for (const std::string& name : ControlInputs(node)) after.insert(NumberOf(name, named_nodes));
    text += " after " + StrJoin(after, " ");
    for (const auto& [key, content] : node.metadata) {
      if (IsPortAttributeKey(key)) node.attributes[key] = content;
    }
    for (auto& [key, attribute] : node.attributes) {
      if (!std::holds_alternative<Subgraph>(attribute)) continue;
      const Graph& body = *std::get<Subgraph>(attribute);
      const Numbered inner = Number(body, values, depth + 1);
      attribute = StrCat(body.inputs.size(), inner.wiring, inner.outputs);
    }
    return Intern(text, node.attributes);
  }

  std::map<std::string, std::vector<std::pair<Attributes, size_t>>> known_;
  size_t count_ = 0;
};

// The first one is where the graphs part: whatever reads it differs too.
const Node* FirstWithoutPartner(const Graph& graph, const Numbered& own, const Numbered& other) {
  std::multiset<size_t> partners(other.nodes.begin(), other.nodes.end());
  for (size_t i = 0; i < own.nodes.size(); ++i) {
    if (!partners.extract(own.nodes[i])) return &graph.nodes[i];
  }
  return nullptr;
}

std::string LineOfNode(const Node* node) {
  if (node == nullptr) return "no such node";
  const std::string text = ToString(Graph{.nodes = {*node}});
  const size_t start = text.find('\n') + 3;
  return text.substr(start, text.rfind("\n  return") - start);
}

// Returns what a node has besides its line, each under a heading.
std::map<std::string, std::string> UnprintedParts(const Node& node) {
  std::map<std::string, std::string> parts = {
      {"the version of its operator", StrCat(SinceVersion(node).value_or(0))},
      {"the list of nodes that it runs after", StrCat(ControlInputs(node))}};
  for (const auto& [key, text] : node.metadata) {
    if (IsPortAttributeKey(key)) parts[key.substr(key.find('.') + 1)] = text;
  }
  return parts;
}

std::string SourceOf(const std::string& value, const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.outputs, value) > 0) return "from " + LineOfNode(&node);
  }
  const auto input = std::ranges::find(graph.inputs, value);
  if (input != graph.inputs.end())
    return StrCat("input ", input - graph.inputs.begin(), " of the graph");
  return graph.constants.contains(value) ? "a constant" : "left out";
}

std::string TensorDifference(const Tensor& expected, const Tensor& actual) {
  return FindMismatch(expected, actual, [](const Tensor&) { return Tolerance{0, 0}; })
      .value_or("the sign of a zero, or the bits of a NaN");
}

// A graph with its numbers, and the node at which it parts from the other.
struct Side {
  const Graph& graph;
  const Numbered& numbered;
  const Node& node;

  std::optional<size_t> NumberOfInput(size_t port) const {
    const auto found = numbered.values.find(node.inputs[port]);
    return found == numbered.values.end() ? std::nullopt : std::optional(found->second);
  }
};

Objection Compare(const Graph& expected, const Graph& actual);

// Returns a line for each difference that two nodes of one operator may not show when printed.
std::string HiddenDifferences(const Side& expected, const Side& actual) {
  std::string lines;
  std::map<std::string, std::string> wanted = UnprintedParts(expected.node);
  std::map<std::string, std::string> got = UnprintedParts(actual.node);
  for (const auto& [heading, text] : got) wanted[heading];
  for (const auto& [heading, text] : wanted) {
    if (text != got[heading])
      lines += StrCat("\n  ", heading, " is ", got[heading].empty() ? "not set" : got[heading],
                      ", not ", text.empty() ? "unset" : text);
  }
  if (SinceVersion(expected.node) != SinceVersion(actual.node))
    lines += StrCat("\n  its opset is ", actual.node.opset, ", not ", expected.node.opset);
  for (size_t i = 0; i < std::min(expected.node.inputs.size(), actual.node.inputs.size()); ++i) {
    if (expected.NumberOfInput(i) == actual.NumberOfInput(i)) continue;
    const Tensor* theirs = expected.graph.FindConstant(expected.node.inputs[i]);
    const Tensor* ours = actual.graph.FindConstant(actual.node.inputs[i]);
    lines += theirs && ours
                 ? StrCat("\n  the constant at input ", i,
                          " differs: ", TensorDifference(*theirs, *ours))
                 : StrCat("\n  input ", i, " is ", SourceOf(actual.node.inputs[i], actual.graph),
                          ", not ", SourceOf(expected.node.inputs[i], expected.graph));
  }
  for (const auto& [key, theirs] : expected.node.attributes) {
    const auto ours = actual.node.attributes.find(key);
    if (ours == actual.node.attributes.end() || SameAttributes({{key, theirs}}, {*ours})) continue;
    Objection how;
    if (ours->second.index() != theirs.index()) {
      how = "it is of another type";
    } else if (const auto* tensor = std::get_if<Tensor>(&theirs)) {
      how = TensorDifference(*tensor, std::get<Tensor>(ours->second));
    } else if (const auto* body = std::get_if<Subgraph>(&theirs)) {
      how = Compare(**body, *std::get<Subgraph>(ours->second));
    }
    if (how) lines += StrCat("\n  attribute ", key, " differs: ", *how);
  }
  return lines;
}

// Symbols are names too, so each becomes the order in which it first appears.
std::vector<Type> InputTypes(const Graph& graph) {
  std::vector<Type> types;
  std::map<std::string, size_t> symbols;
  for (const std::string& input : graph.inputs) {
    Type& type = types.emplace_back(graph.TypeOf(input));
    for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
      std::string& symbol = (*type.shape)[axis].symbol;
      if (!symbol.empty())
        symbol = StrCat("s", symbols.emplace(symbol, symbols.size()).first->second);
    }
  }
  return types;
}

Objection Compare(const Graph& expected, const Graph& actual) {
  if (InputTypes(expected) != InputTypes(actual))
    return StrCat("whose inputs are ", InputTypes(actual), ", not ", InputTypes(expected));
  Numbering numbering;
  const Numbered wanted = numbering.Number(expected);
  const Numbered got = numbering.Number(actual);
  const Node* missing = FirstWithoutPartner(expected, wanted, got);
  const Node* extra = FirstWithoutPartner(actual, got, wanted);
  if (missing != nullptr || extra != nullptr) {
    const bool is_same_operator =
        missing && extra && missing->qualified_op() == extra->qualified_op();
    return StrCat("which first differs at:\n  expected: ", LineOfNode(missing),
                  "\n    actual: ", LineOfNode(extra),
                  is_same_operator
                      ? HiddenDifferences({expected, wanted, *missing}, {actual, got, *extra})
                      : "");
  }
  if (wanted.outputs != got.outputs)
    return StrCat("which has the same nodes, but other outputs: ", actual.outputs);
  if (wanted.wiring != got.wiring)
    return "which has the same nodes, but reads another of two twins, or has other unread outputs";
  return std::nullopt;
}

}  // namespace

GraphMatcher IsSameGraphAs(const GraphView& expected) {
  return MakeMatcher<GraphView>(
      StrCat("is, up to names, ", expected.graph()),
      [=](const GraphView& view) { return Compare(expected.graph(), view.graph()); });
}

}  // namespace assay
