// The matchers for what nodes hold, and for patterns.
#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "assay/base/text.h"
#include "assay/checker/graph_matchers.h"
#include "assay/checker/spelling.h"
#include "assay/gtest/make_matcher.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/pass/outer_constants.h"
#include "assay/pass/pattern_state.h"

namespace assay {
namespace {

std::string ToString(const Attribute& attribute) {
  const auto print = []<typename T>(const T& content) {
    if constexpr (std::is_same_v<T, Subgraph>) {
      return StrCat(*content);
    } else {
      return StrCat(content);
    }
  };
  return std::visit(print, attribute);
}

std::optional<Tensor> ConstantNamed(const std::string& value, const Graph& graph) {
  if (const Tensor* constant = graph.FindConstant(value)) return *constant;
  for (const Node& node : graph.nodes) {
    if (node.qualified_op() == "Constant" && node.outputs == std::vector{value})
      return ConstantValue(node);
  }
  return std::nullopt;
}

NodeMatcher FormatMatcher(Port port, Format format) {
  const std::string place = StrCat(port.side == Port::kInput ? "input " : "output ", port.index);
  return MakeMatcher<NodeView>(
      StrCat("has ", place, " in ", format), [=](const NodeView& view) -> Objection {
        const Node& node = *view.node;
        if (!(port.side == Port::kInput ? node.has_input(port.index) : node.has_output(port.index)))
          return "which has no " + place;
        const Format actual = FormatOf(node, port);
        return actual == format ? Objection() : StrCat("which has it in ", actual);
      });
}

// `object` may reject a match in the graph that it is given.
Objection FindMatch(const Pattern& pattern, const Graph& whole,
                    const std::function<Objection(const Match&, const Graph&)>& object) {
  constexpr int kMostShown = 10;
  // A pattern may ask for types that nothing has inferred yet.
  Graph typed = whole;
  try {
    InferTypes(typed, CurrentHost());
  } catch (const Error&) {
    typed = whole;
  }
  for (const std::string& op : internal::OperatorsOf(pattern)) {
    if (op.find("::") != std::string::npos) CheckPeerSpelling(op, whole);
  }
  std::string misses;
  int shown = 0;
  const bool matches = RewriteWithOuterConstants(typed, [&](Graph& copy) {
    // The editor takes the nodes out of its graph.
    const Graph scope = copy;
    const GraphEditor editor(copy);
    for (const Node* node : editor.nodes()) {
      std::string why;
      Objection rejection;
      const auto accept = [&](const Match& match) { return !(rejection = object(match, scope)); };
      if (MatchAt(pattern, *node, editor, accept, &why)) return true;
      why = rejection.value_or(why);
      if (!why.empty() && shown++ < kMostShown)
        misses += StrCat("\n  at ", Describe(*node), ": ", why);
    }
    return false;
  });
  if (matches) return std::nullopt;
  return misses.empty() ? "which has no node of the pattern's outermost operator"
                        : "where it does not match" + misses;
}

}  // namespace

NodeMatcher HasAttrs(const Attrs& attrs) {
  const Attributes expected = ToAttributes(attrs);
  std::vector<std::string> parts;
  for (const auto& [key, attribute] : expected) parts.push_back(key + "=" + ToString(attribute));
  return MakeMatcher<NodeView>(
      "has " + StrJoin(parts, ", "), [=](const NodeView& view) -> Objection {
        Node node = *view.node;
        AddDefaultAttributes(node);
        for (const auto& [key, attribute] : expected) {
          if (view.is_named) CheckAttribute(key, attribute, node);
          CheckNearMissOfAttribute(key, node, *view.graph);
        }
        for (const auto& [key, attribute] : expected) {
          if (IsImpliedAttribute(node, key, attribute)) continue;
          if (!node.Has(key)) return StrCat("which has no attribute ", key);
          const Attribute& actual = node.attributes.at(key);
          if (SameAttributes({{key, actual}}, {{key, attribute}})) continue;
          return StrCat("which has ", key, "=", ToString(actual),
                        actual.index() == attribute.index() ? "" : ", of another type");
        }
        return std::nullopt;
      });
}

NodeMatcher ReadsConstant(int input, const ::testing::Matcher<Value>& value) {
  return MakeMatcher<NodeView>(
      StrCat("reads at input ", input, " a constant that ",
             ::testing::DescribeMatcher<Value>(value)),
      [=](const NodeView& view) -> Objection {
        const Node& node = *view.node;
        std::optional<Tensor> constant;
        for (const Graph* graph : WithSubgraphs(view.whole ? *view.whole : *view.graph)) {
          if (!node.has_input(input)) break;
          // A value that is not of the node's own graph may be of one around it.
          if (std::ranges::count(WithSubgraphs(*graph), view.graph) > 0 && !constant)
            constant = ConstantNamed(node.inputs[input], *graph);
        }
        if (!constant) return "which reads no constant there";
        const Objection objection = ObjectionOf(value, Value(*constant));
        return objection ? StrCat("which reads ", *constant, *objection) : objection;
      });
}

NodeMatcher HasInputFormat(int input, Format format) {
  return FormatMatcher({Port::kInput, input}, format);
}
NodeMatcher HasOutputFormat(int output, Format format) {
  return FormatMatcher({Port::kOutput, output}, format);
}

GraphMatcher HasConstant(const std::string& name, const ::testing::Matcher<Value>& value) {
  return MakeMatcher<GraphView>(
      StrCat("has a constant ", name, " that ", ::testing::DescribeMatcher<Value>(value)),
      [=](const GraphView& view) -> Objection {
        std::vector<std::string> names;
        for (const Graph* graph : WithSubgraphs(view.graph())) {
          for (const auto& [other, tensor] : graph->constants) names.push_back(other);
          const std::optional<Tensor> constant = ConstantNamed(name, *graph);
          if (!constant) continue;
          const Objection objection = ObjectionOf(value, Value(*constant));
          return objection ? StrCat("in which it is ", *constant, *objection) : objection;
        }
        // A pass may have removed it. Any other name is a mistake, which would pass under Not().
        if (!WasInAGraph(name)) throw InvalidInput(UnknownName("constant", name, names));
        return "which has no such constant";
      });
}

GraphMatcher HasMatch(const Pattern& pattern) {
  return MakeMatcher<GraphView>("has a match of " + ToString(pattern), [=](const GraphView& view) {
    return FindMatch(pattern, view.graph(), [](const Match&, const Graph&) { return Objection(); });
  });
}

GraphMatcher HasMatch(const Pattern& pattern, const std::string& capture,
                      const NodeMatcher& matcher) {
  RequireCapture(pattern, capture);
  const auto object = [=](const Match& match, const Graph& graph) -> Objection {
    // The match has the editor's copy of the node.
    const Node& node = *std::ranges::find(graph.nodes, match.node(capture).outputs, &Node::outputs);
    const Objection objection = ObjectionOf(matcher, NodeView{&graph, &node, true});
    return objection ? StrCat(capture, " is ", Describe(node), *objection) : objection;
  };
  return MakeMatcher<GraphView>(
      StrCat("has a match of ", pattern, " whose ", capture, " ",
             ::testing::DescribeMatcher<NodeView>(matcher)),
      [=](const GraphView& view) { return FindMatch(pattern, view.graph(), object); });
}

}  // namespace assay
